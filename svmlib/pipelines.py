"""numba's compiler, without the work that makes the first fit wait and no loop faster."""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.targetconfig import ConfigStack


class _Library(JITCodeLibrary):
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
        super().__init__(typing, target, library, *rest)  # type: ignore[no-untyped-call]

    def define_pipelines(self) -> Any:
        # A callee is compiled anew for each set of flags among its callers, so all show the same.
        shown: Any = ConfigStack.top_or_none()  # a copy: this function's own flags stay
        shown.release_gil, shown.no_cpython_wrapper, shown.forceinline = False, True, True
        return super().define_pipelines()  # type: ignore[no-untyped-call]


class ForInlining(Thrifty):
    _library = _Unfinished
