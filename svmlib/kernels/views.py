"""Gram matrices that only pass requests on: to some of another's points, or to a rougher twin."""

import numpy as np

from svmlib.arrays import FLOAT32_EPSILON, Floats, Indices
from svmlib.kernels.gram import Gram, Held
from svmlib.kernels.streams import PICK_COST, pick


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
    """A submatrix in which points recur, as in regression. A dear entry is evaluated once."""

    def _distinct(self, members: Indices) -> tuple[Indices, Indices]:
        """The members' points, and the place of each member among them."""
        points, asked = self.points[members], np.zeros(self.whole.shape[0], np.intp)
        asked[points] = 1
        return asked.nonzero()[0], asked.cumsum()[points] - 1

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        if self.cost > 2 * PICK_COST:
            (down, rows_at), (across, columns_at) = self._distinct(rows), self._distinct(columns)
            spared = 1 - len(down) * len(across) / (len(rows) * len(columns) or 1)
            if spared * self.cost > 2 * PICK_COST:
                block = np.empty((len(rows), len(columns)), self.dtype) if out is None else out
                pick(self.whole.block(down, across), rows_at, columns_at, block)
                return block
        return super().block(rows, columns, out)

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        weights = np.bincount(self.points[rows], weights, self.whole.shape[0])
        rows, (wanted, places) = (weights != 0).nonzero()[0], self._distinct(columns)
        return self.whole.apply(weights[rows], rows, wanted)[places]
