"""Gram matrices that only pass requests on: to some of another's points, or to a rougher twin."""

import numpy as np

from svmlib.arrays import FLOAT32_EPSILON, Floats, Indices
from svmlib.kernels.gram import Gram, Held


class View(Gram):
    """The same matrix as ``whole``. A subclass changes what it needs to."""

    def __init__(self, whole: Gram) -> None:
        self.whole, self.shape, self.dtype = whole, whole.shape, whole.dtype
        self.cost, self.rounding = whole.cost, whole.rounding
        self.nbytes, self.cacheable = whole.nbytes, whole.cacheable

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        return self.whole.block(rows, columns, out)

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        return self.whole.apply(weights, rows, columns)

    def diagonal(self) -> Floats:
        return self.whole.diagonal()

    @property
    def block_rounding(self) -> float:
        return self.whole.block_rounding

    @property
    def held(self) -> Held | None:
        return self.whole.held

    @property
    def rank(self) -> int:
        return min(self.whole.rank, self.shape[0])

    def features(self, rows: Indices) -> Floats | None:
        return self.whole.features(rows)


class WithRough(View):
    """``whole``, with the ``rough`` twin that a cache gives it."""

    def __init__(self, whole: Gram, rough: Gram, diagonal: Floats) -> None:
        super().__init__(whole)
        self._rough, self._diagonal, self.cacheable = rough, diagonal, False

    def diagonal(self) -> Floats:
        return self._diagonal

    @property
    def rough(self) -> Gram:
        return self._rough


class RoughBlocks(View):
    """Blocks in float32, on which SMO is twice as fast, and weighted sums as exact as ever."""

    def __init__(self, whole: Gram, blocks: Gram) -> None:
        super().__init__(whole)
        self.blocks, self.dtype = blocks, np.float32

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        block = np.empty((len(rows), len(columns)), np.float32) if out is None else out
        return self.blocks.block(rows, columns, block)

    @property
    def block_rounding(self) -> float:
        return max(self.blocks.block_rounding, FLOAT32_EPSILON)


class Submatrix(View):
    """The Gram matrix of some of another's points: a pair of classes, or a fold."""

    def __init__(self, whole: Gram, points: Indices) -> None:
        super().__init__(whole)
        self.points, self.shape, self.mirrors = points, (len(points), len(points)), whole.mirrors

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        return self.whole.block(self.points[rows], self.points[columns], out)

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        return self.whole.apply(weights, self.points[rows], self.points[columns])

    def diagonal(self) -> Floats:
        return self.whole.diagonal()[self.points]

    @property
    def rough(self) -> Gram:
        rough = self.whole.rough
        return self if rough is self.whole else type(self)(rough, self.points)

    @property
    def held(self) -> Held | None:
        held = self.whole.held
        return held and Held(held.matrix, held.points[self.points])

    @property
    def origin(self) -> Floats | None:
        origin = self.whole.origin
        return None if origin is None else origin[self.points]

    def features(self, rows: Indices) -> Floats | None:
        return self.whole.features(self.points[rows])


class Repeated(Submatrix):
    """A submatrix in which points recur, as in regression. Each is still evaluated once."""

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        n, columns = self.whole.shape[0], self.points[columns]
        weights, asked = np.bincount(self.points[rows], weights, n), np.zeros(n, bool)
        asked[columns] = True
        rows, wanted = (weights != 0).nonzero()[0], asked.nonzero()[0]
        sums = np.empty(n)
        sums[wanted] = self.whole.apply(weights[rows], rows, wanted)
        return sums[columns]
