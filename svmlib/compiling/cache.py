"""Compiled code on disk, for the next process: quick to open, and never out of date."""

import contextlib
import hashlib
import inspect
import pickle
from pathlib import Path
from typing import Any

import numba.extending
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from svmlib import elementary, vectorising

#: The files that shape every compiled function.
_ALWAYS_BEHIND = {*map(str, Path(__file__).parent.glob("*.py"))}
_ALWAYS_BEHIND |= {elementary.__file__, vectorising.__file__}


class _Entry(CompileResultCacheImpl):
    def reduce(self, result: Any) -> Any:
        # A callee's environment holds the Python objects that it needs. Even an empty one would
        # have its module imported, and those behind np.empty take a twentieth of a second.
        *rest, environments = super().reduce(result)  # type: ignore[no-untyped-call]
        return *rest, tuple(each for each in environments if each.consts)


class _Files(IndexDataCacheFile):
    """A file for each signature and processor, which begins with a digest of its sources.

    numba numbers them in an index, so two processes that save at once can swap their code.
    """

    def save(self, key: tuple[int, bytes], data: Any) -> None:
        number, digest = key
        with self._open_for_write(self._data_path(self._data_name(number))) as file:
            file.write(digest + self._dump(data))

    def load(self, key: tuple[int, bytes]) -> Any:
        number, digest = key
        saved = Path(self._data_path(self._data_name(number))).read_bytes()
        return pickle.loads(saved[len(digest) :]) if saved.startswith(digest) else None


class Cache(FunctionCache):
    """A file that cannot be read or written costs a compilation, and never a fit."""

    _impl_class = _Entry

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load its whole compiler, which takes a quarter of a second.
        rtsys.initialize(context)
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):
            self._save_overload(signature, result)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[int, bytes]:
        checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        variant = signature, codegen.magic_tuple(), checked
        name = hashlib.sha256(repr(variant).encode()).digest()
        # numba watches only the function's own file, and not those of the functions compiled in.
        files = sorted(_files_behind(self._py_func) | _ALWAYS_BEHIND)
        sources = [numba.__version__.encode(), *(Path(file).read_bytes() for file in files)]
        return int.from_bytes(name[:8]), hashlib.sha256(b"".join(sources)).digest()


def _files_behind(function: Any) -> set[str]:
    """The files of ``function`` and of all that it calls."""
    files = {function.__code__.co_filename}
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        callee = callee.py_func if numba.extending.is_jitted(callee) else callee
        if inspect.isfunction(callee):
            files |= _files_behind(callee)
    return files
