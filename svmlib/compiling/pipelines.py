"""numba's compiler, without the work that makes the first fit wait and no loop faster."""

import copy
import functools
from typing import Any

from numba.core import ir, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import AnalysisPass, register_pass
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import InlineOverloads, NativeLowering, NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

from svmlib.compiling.lowering import LeanLowering

#: They search for arithmetic on whole arrays and for closures, which plain loops do not have.
_NEEDLESS = NopythonRewrites, InlineClosureLikes
#: The operations that, in a plain loop, yield a view of an array and never a new one.
_VIEWS = {"getattr", "getitem", "static_getitem", "build_tuple", "exhaust_iter"}
_VIEWS |= {"getiter", "iternext", "pair_first"}


@register_pass(mutates_CFG=False, analysis_only=True)  # type: ignore[no-untyped-call]
class _Borrowing(AnalysisPass):
    """A function that neither makes nor returns an array need not count references to any."""

    _name = "svmlib_borrowing"

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]

    def run_pass(self, state: Any) -> bool:
        models = state.targetctx.data_model_manager
        if not any(
            models[state.typemap[line.target.name]].contains_nrt_meminfo()
            for block in state.func_ir.blocks.values()
            for line in block.find_insts(ir.Assign)
            if isinstance(line.value, ir.Expr) and line.value.op not in _VIEWS
        ):
            state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        return False


@functools.cache
def _remembering(typing: Any) -> Any:
    """Type inference asks what ``int + int`` is thousands of times. This twin asks only once."""
    twin, known = copy.copy(typing), {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not all(isinstance(each, types.Type) for each in arguments):
            return typing.resolve_function_type(function, arguments, keywords)
        if (call := (function, *arguments)) not in known:
            known[call] = typing.resolve_function_type(function, arguments, keywords)
        return known[call]

    twin.resolve_function_type = resolve
    return twin


class _Library(JITCodeLibrary):
    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # it only unpacks Python's arguments
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.update(("noinline", "optnone"))
        super().add_ir_module(module)  # type: ignore[no-untyped-call]

    def _optimize_functions(self, module: Any) -> None:
        """A light tidying, since the whole is optimised once its callees are linked in."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager(opt=1)
                passes.run(function, builder)


class _Unfinished(_Library):
    """Leaves optimising and machine code to the caller, which would otherwise do both again."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class Thrifty(Compiler):
    _library: type[_Library] = _Library

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        library = self._library(target.codegen(), "svmlib")
        library.enable_object_caching()
        typing = _remembering(typing)
        super().__init__(typing, target, library, *rest)  # type: ignore[no-untyped-call]

    def compile_extra(self, function: Any) -> Any:
        # numba's own helpers, such as the one behind np.empty, are only ever inlined too.
        codegen = self.state.targetctx.codegen()
        usual, codegen._library_class = codegen._library_class, _Unfinished
        try:
            return super().compile_extra(function)  # type: ignore[no-untyped-call]
        finally:
            codegen._library_class = usual

    def define_pipelines(self) -> Any:
        # A callee is compiled anew for each set of flags among its callers, so all show the same.
        shown: Any = ConfigStack.top_or_none()  # a copy: this function's own flags stay
        shown.release_gil, shown.no_cpython_wrapper, shown.forceinline = False, True, True
        (pipeline,) = super().define_pipelines()  # type: ignore[no-untyped-call]
        pipeline.add_pass_after(_Borrowing, InlineOverloads)
        pipeline.add_pass_after(LeanLowering, NativeLowering)
        dropped = *_NEEDLESS, NativeLowering
        pipeline.passes = [each for each in pipeline.passes if each[0] not in dropped]
        pipeline.finalize()
        return [pipeline]


class ForInlining(Thrifty):
    _library = _Unfinished
