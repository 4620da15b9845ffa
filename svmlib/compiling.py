"""How loops are compiled, and kept on disk for the next process."""

import contextlib
import gc
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba.extending
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

from svmlib import elementary, lowering, pipelines, vectorising

Function = TypeVar("Function", bound=Callable[..., Any])

# Fusing a multiply with an add is the only liberty taken: full fastmath breaks infinite bounds.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,  # shortens compilation
    "forceinline": False,  # or it would be inherited from the flags that Thrifty shows
    "pipeline_class": pipelines.Thrifty,
}


class _Entry(CompileResultCacheImpl):
    def reduce(self, result: Any) -> Any:
        # A callee's environment holds the Python objects that it needs. Even an empty one would
        # have its module imported, and those behind np.empty take a twentieth of a second.
        *rest, environments = super().reduce(result)  # type: ignore[no-untyped-call]
        return *rest, tuple(each for each in environments if each.consts)


class _Cache(FunctionCache):
    """numba's cache on disk, quicker to open and never out of date."""

    _impl_class = _Entry

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load its whole compiler, which takes a quarter of a second.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # numba watches only the function's own file, and not those of the functions compiled in.
        sources = (Path(file).read_bytes() for file in sorted(_files_behind(self._py_func)))
        return super()._index_key(signature, codegen), hashlib.sha256(b"".join(sources)).digest()


def _files_behind(function: Any) -> set[str]:
    """The files of ``function`` and of all that it calls."""
    files = {__file__, function.__code__.co_filename}
    files |= {str(each.__file__) for each in (elementary, lowering, pipelines, vectorising)}
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        callee = callee.py_func if numba.extending.is_jitted(callee) else callee
        if inspect.isfunction(callee):
            files |= _files_behind(callee)
    return files


def _hastened(compile_: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Spare the compiler two chores of the interpreter's, which add a twentieth each."""

    def hastened(signature: Any) -> Any:
        was_on = gc.isenabled()
        gc.disable()  # it makes a great many objects, and little garbage
        try:
            return compile_(signature)
        finally:
            if was_on:
                gc.enable()

    # CPython maps and unmaps its stack in small chunks, whose edges a deep recursion keeps
    # crossing. A huge frame gets a huge chunk, with as much again to spare for those above it.
    hastened.__code__ = hastened.__code__.replace(co_stacksize=2**14)
    return hastened


def compiled(function: Function) -> Function:
    """Compile ``function`` on first use, keep it on disk, and run it without the GIL."""
    return _dispatcher(function, nogil=True)


def brief(function: Function) -> Function:
    """:func:`compiled`, for a call so short that handing over the GIL would cost more."""
    return _dispatcher(function, nogil=False)


def _dispatcher(function: Function, nogil: bool) -> Function:
    dispatcher: Any = numba.njit(function, nogil=nogil, **_OPTIONS)
    dispatcher.compile = _hastened(dispatcher.compile)
    with contextlib.suppress(RuntimeError):  # neither the install nor the home folder is writable
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile ``function`` into its compiled callers. From Python it stays plain Python.

    Given one that is :func:`compiled`, this spares a caller the time of compiling it on its own.
    """
    options = _OPTIONS | {"forceinline": True, "pipeline_class": pipelines.ForInlining}
    return cast(Function, numba.extending.register_jitable(**options)(inspect.unwrap(function)))
