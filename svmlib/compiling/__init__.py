"""How loops are compiled, and kept on disk for the next process."""

import contextlib
import gc
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba.extending

from svmlib.compiling import pipelines
from svmlib.compiling.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Fusing a multiply with an add is the only liberty taken: full fastmath breaks infinite bounds.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,  # shortens compilation
    "forceinline": False,  # or it would be inherited from the flags that Thrifty shows
    "pipeline_class": pipelines.Thrifty,
}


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
        dispatcher._cache = Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile ``function`` into its compiled callers. From Python it stays plain Python.

    Given one that is :func:`compiled`, this spares a caller the time of compiling it on its own.
    """
    options = _OPTIONS | {"forceinline": True, "pipeline_class": pipelines.ForInlining}
    return cast(Function, numba.extending.register_jitable(**options)(inspect.unwrap(function)))
