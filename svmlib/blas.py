"""Holding BLAS to one thread while ours run, and giving it back its own afterwards."""

import functools
import os
import threading
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


class _Shared:
    """Limits that are process-wide: the first in sets them, and the last out restores them."""

    def __init__(self) -> None:
        self.lock, self.holders = threading.Lock(), 0
        self.counts: list[int] = []


_shared = _Shared()
if os.name == "posix":
    os.register_at_fork(after_in_child=lambda: _Shared.__init__(_shared))


@functools.cache
def _libraries() -> tuple[list[Any], list[Any]]:
    """Those with one limit for the whole process, and those with one for each thread."""
    found = ThreadpoolController().select(user_api="blas")
    own = found.select(internal_api="mkl", threading_layer="openmp").lib_controllers  # either
    return [each for each in found.lib_controllers if each not in own], own


def _swap(libraries: list[Any], counts: list[int] | None = None) -> list[int]:
    """Give them these ``counts`` of threads, or else one each. Returns those that they had."""
    if not libraries:
        return []
    before = [library.get_num_threads() for library in libraries]
    # threadpoolctl ignores every thread but the first to set a limit, until that is cleared.
    OpenBLASController.clear_controlling_thread(force=True)
    for k, library in enumerate(libraries):
        library.set_num_threads(counts[k] if counts else 1)
    OpenBLASController.clear_controlling_thread(force=True)
    return before


class HeldToOne:
    """For every thread that calls BLAS to enter. It gets each library's usual count."""

    def __enter__(self) -> list[int]:
        with _shared.lock:
            self.common, self.own = _libraries()
            if not _shared.holders:
                _shared.counts = _swap(self.common)
            _shared.holders += 1
            self.counts = _swap(self.own)
        return _shared.counts + self.counts

    def __exit__(self, *error: object) -> None:
        with _shared.lock:
            _swap(self.own, self.counts)
            _shared.holders -= 1
            if not _shared.holders:
                _swap(self.common, _shared.counts)
