"""Keeping rows of the Gram matrix, where reading one back is cheaper than computing it again."""

import functools

import numpy as np

from svmlib import parallel
from svmlib.arrays import Floats, Indices
from svmlib.kernels.gram import Gram
from svmlib.kernels.streams import PICK_COST, RUN, STREAM_COST, pick, runs_of, stream
from svmlib.kernels.views import View, WithRough
from svmlib.solvers.settings import LARGEST_WHOLE, SMALL


def cached(gram: Gram, room: float, shared: bool = False) -> Gram:
    """``gram`` with up to ``room`` bytes of rows kept as they are needed, if that pays.

    ``shared`` says that several problems will be solved on it, so that even cheap rows are worth
    keeping. It is for one thread at a time.
    """
    n = gram.shape[0]
    if shared and not gram.cacheable and n <= LARGEST_WHOLE:
        return gram if isinstance(gram, _Remembering) else _Remembering(gram)
    if not gram.cacheable or (n <= SMALL and not shared):
        return gram
    rough = gram if n <= SMALL else gram.rough
    cost_per_byte = rough.cost / np.dtype(rough.dtype).itemsize
    if cost_per_byte * min(1, 4 * room / _bytes(rough)) < (0.125 if shared else 0.625):
        return gram
    cache = RowCache(rough, room, shared)
    return cache if rough is gram else WithRough(gram, cache, gram.diagonal())


def _bytes(gram: Gram) -> int:
    return np.dtype(gram.dtype).itemsize * gram.shape[0] ** 2


class _Remembering(View):
    """Keeps the block of all its points, which each solve on a small matrix asks for again."""

    def __init__(self, whole: Gram) -> None:
        super().__init__(whole)
        self.asked, self.answer = b"", np.empty(0)

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        if len(rows) < self.shape[0] or out is not None:
            return self.whole.block(rows, columns, out)
        if (asked := rows.tobytes() + columns.tobytes()) != self.asked:
            self.asked, self.answer = asked, self.whole.block(rows, columns)
        return self.answer

    @functools.cached_property
    def rough(self) -> Gram:
        return self if self.whole.rough is self.whole else _Remembering(self.whole.rough)


class RowCache(View):
    """Whole rows, stored as they are first needed until the room is used up."""

    def __init__(self, gram: Gram, room: float, shared: bool) -> None:
        super().__init__(gram)
        n = gram.shape[0]
        self.capacity = min(n, int(room / (np.dtype(gram.dtype).itemsize * n)))
        self.slots, self.used, self.shared = np.full(n, -1), 0, shared
        self.cacheable = False

    @functools.cached_property
    def store(self) -> Floats:
        return np.empty((self.capacity, self.shape[1]), self.dtype)

    def _admit(self, rows: Indices) -> None:
        if self.used < self.capacity:
            missing = np.unique(rows[self.slots[rows] < 0])[: self.capacity - self.used]
            first, last = self.used, self.used + len(missing)
            self.whole.block(missing, np.arange(self.shape[1]), self.store[first:last])
            self.slots[missing], self.used = np.arange(first, last), last

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        runs, run_cost = runs_of(columns, self.shape[1]), RUN * STREAM_COST * self.store.itemsize
        if len(columns) * self.cost <= len(runs) * run_cost:
            return self.whole.apply(weights, rows, columns)
        if self.shared or 3 * len(columns) > self.shape[1]:
            self._admit(rows)
        slots, sums = self.slots[rows], np.zeros(self.shape[1])
        if (missing := slots < 0).any():
            sums[columns] = self.whole.apply(weights[missing], rows[missing], columns)
            slots, weights = slots[~missing], weights[~missing]
        held = self.store, slots, np.ascontiguousarray(weights)
        parallel.split(
            lambda first, last: stream(*held, runs[first:last], sums),
            len(runs),
            grain=16,
            cost=len(slots) * run_cost,
        )
        return sums[columns]

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        if self.cost < PICK_COST and (out is None or out.dtype == self.dtype):
            return self.whole.block(rows, columns, out)
        block = np.empty((len(rows), len(columns)), self.dtype) if out is None else out
        if 3 * len(columns) > self.shape[1]:
            self._admit(rows)
        slots = self.slots[rows]
        missing = slots < 0
        if 2 * np.count_nonzero(missing) > len(rows):  # symmetry saves more than the cache
            return self.whole.block(rows, columns, block)
        pick(self.store, slots, columns, block)
        if missing.any():
            block[missing] = self.whole.block(rows[missing], columns)
        return block
