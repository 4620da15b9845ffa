"""Who runs what: a pool of threads on this machine, or the joblib backend that the user chose.

Work is cut into pieces whose bounds never depend on the number of threads, and BLAS runs on one
thread inside each piece. So every ``n_jobs`` gives the same numbers.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib
from joblib.parallel import SequentialBackend, ThreadingBackend, get_active_backend

from svmlib import blas

Item = TypeVar("Item")
Result = TypeVar("Result")

# Nanoseconds of work in one piece: enough to repay waking a thread, few enough to heed Ctrl-C.
SHORTEST_PIECE, LONGEST_PIECE = 1e5, 4e7


class _Process:
    """What the threads of one process share. A forked child starts afresh."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(max_workers=256, thread_name_prefix="svmlib")


class _Thread(threading.local):
    busy = False
    n_jobs: int | None = 1
    blas_threads: Sequence[int] = ()
    failures: Sequence[BaseException] = ()


_process, _thread = _Process(), _Thread()
if os.name == "posix":
    os.register_at_fork(after_in_child=lambda: _Process.__init__(_process))
cores = functools.cache(joblib.cpu_count)


@contextmanager
def threads(n_jobs: int | None = None) -> Iterator[None]:
    """Let the work inside use ``n_jobs`` threads, and hold BLAS to one. The outermost call wins."""
    if _thread.busy:
        yield
        return
    with blas.HeldToOne() as _thread.blas_threads:
        try:
            _thread.busy, _thread.n_jobs = True, n_jobs
            yield
        finally:
            _thread.busy, _thread.n_jobs = False, 1


def thread_count() -> int:
    """Threads at the caller's disposal. By default BLAS's share, and one in a joblib worker."""
    n_jobs = _thread.n_jobs
    if n_jobs is None:
        nested = get_active_backend(prefer="threads")[0].nesting_level
        n_jobs = _thread.n_jobs = 1 if nested else min([cores(), *_thread.blas_threads])
    return n_jobs if n_jobs > 0 else max(1, cores() + 1 + n_jobs)


def checkpoint() -> None:
    """Stop this thread's work if a sibling has failed or was interrupted."""
    if _thread.failures:
        raise CancelledError


def share(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """``[task(item) for item in items]``, on the caller's thread and its helpers."""
    helpers = min(thread_count(), len(items)) - 1 if len(items) > 1 else 0
    results: list[Any] = [None] * len(items)
    queue = enumerate(items)

    def drain() -> None:
        for place, item in queue:
            checkpoint()
            results[place] = task(item)

    if not helpers:
        drain()
        return results
    failures: list[BaseException] = []

    def work() -> None:
        before = _thread.busy, _thread.n_jobs, _thread.failures
        try:
            _thread.busy, _thread.n_jobs, _thread.failures = True, 1, failures
            drain()
        except BaseException as failure:
            failures.append(failure)
        finally:
            _thread.busy, _thread.n_jobs, _thread.failures = before

    def help_out() -> None:
        with blas.HeldToOne():
            work()

    try:
        futures = [_process.pool.submit(help_out) for _ in range(helpers)]
        work()
        wait([future for future in futures if not future.cancel()])
    except BaseException as interrupt:
        failures.insert(0, interrupt)
    if failures:
        raise failures[0]
    return results


def spans(size: int, grain: int, cost: float) -> list[tuple[int, int]]:
    """Cut ``range(size)`` into pieces of whole grains, given an item's nanoseconds."""
    piece = min(max(size * cost / (4 * cores()), SHORTEST_PIECE), LONGEST_PIECE)
    length = grain * max(1, round(piece / max(grain * cost, 1)))
    return [(first, min(first + length, size)) for first in range(0, size, length)]


def split(task: Callable[[int, int], object], size: int, grain: int, cost: float) -> None:
    """Call ``task(first, last)`` on the :func:`spans` of ``range(size)``, in threads if it pays."""
    if size * cost < LONGEST_PIECE and (size * cost < 3 * SHORTEST_PIECE or thread_count() == 1):
        task(0, size)
    else:
        share(lambda span: task(*span), spans(size, grain, cost))


def elsewhere() -> bool:
    """Whether the user chose a joblib backend that runs tasks in other processes."""
    return type(get_active_backend(prefer="threads")[0]) not in (
        ThreadingBackend,
        SequentialBackend,
    )


def worker_count() -> int:
    """How many tasks :func:`fan_out` runs at once."""
    return joblib.effective_n_jobs(None) if elsewhere() else thread_count()


def fan_out(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Run independent fits: on the active joblib backend, such as Dask's, or else on threads."""
    if not elsewhere():
        return share(task, items)
    # Each batch carries the data once.
    count = min(len(items), 4 * worker_count())
    results: list[Any] = [None] * len(items)
    batches = joblib.Parallel()(
        joblib.delayed(_run_batch)(task, items[first::count]) for first in range(count)
    )
    for first, batch in enumerate(batches):
        results[first::count] = batch
    return results


def _run_batch(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with threads():
        return [task(item) for item in items]
