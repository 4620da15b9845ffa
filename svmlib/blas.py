"""Holding BLAS to one thread while ours run, and giving it back its own afterwards."""

import functools
import itertools
import os
import threading
from collections.abc import Iterable
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


class _Shared:
    """Limits that are process-wide: the first in sets them, and the last out restores them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders: set[int] = set()
        self.counts: list[int] = []  # kept until they are restored


_shared = _Shared()
if os.name == "posix":
    os.register_at_fork(after_in_child=lambda: _Shared.__init__(_shared))


@functools.cache
def _libraries() -> tuple[list[Any], list[Any]]:
    """Those with one limit for the whole process, and those with one for each thread."""
    found = ThreadpoolController().select(user_api="blas")
    own = found.select(internal_api="mkl", threading_layer="openmp").lib_controllers  # either
    return [each for each in found.lib_controllers if each not in own], own


def _limit(libraries: list[Any], counts: Iterable[int]) -> None:
    if libraries:
        # threadpoolctl ignores every thread but the first to set a limit, until that is cleared.
        OpenBLASController.clear_controlling_thread(force=True)
        for library, count in zip(libraries, counts, strict=False):
            library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread(force=True)


class HeldToOne:
    """For every thread that calls BLAS to enter, once. It gets each library's usual count."""

    def __init__(self) -> None:
        self.common, self.own = _libraries()
        self.counts = [library.get_num_threads() for library in self.own]

    def __enter__(self) -> list[int]:
        try:
            with _shared.lock:
                if not _shared.counts:
                    _shared.counts = [library.get_num_threads() for library in self.common]
                _shared.holders.add(threading.get_ident())
                _limit(self.common + self.own, itertools.repeat(1))
                return _shared.counts + self.counts
        except KeyboardInterrupt:
            self._leave()
            raise

    def __exit__(self, *error: object) -> None:
        try:
            self._leave()
        except KeyboardInterrupt:
            self._leave()
            raise

    def _leave(self) -> None:
        """It can be done over from any point at which it was cut off."""
        with _shared.lock:
            _limit(self.own, self.counts)
            _shared.holders.discard(threading.get_ident())
            if not _shared.holders:
                _limit(self.common, _shared.counts)
                _shared.counts = []
