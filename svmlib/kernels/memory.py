"""A Gram matrix that is held whole in memory, for many solves and threads to read."""

import numpy as np

from svmlib import parallel
from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled
from svmlib.kernels.gram import Gram, Held
from svmlib.kernels.streams import PICK_COST, pick, weighted_rows
from svmlib.kernels.tiles import store_tile
from svmlib.kernels.views import View

#: A tile is computed, rounded and mirrored within the processor's cache.
HEIGHT, WIDTH = 512, 256

_store_tile = compiled(store_tile)


class InMemory(View):
    """``whole``, written out in ``matrix``. Each entry is rounded once to that precision."""

    def __init__(self, whole: Gram, matrix: Floats) -> None:
        super().__init__(whole)
        self.matrix, self.dtype = matrix, matrix.dtype.type
        self.everyone, self.cost, self.cacheable = np.arange(len(matrix)), 0.5, False
        self.rounding = max(whole.block_rounding, float(np.finfo(self.dtype).eps))
        if whole.mirrors and whole.dtype == self.dtype:
            whole.block(self.everyone, self.everyone, matrix)
        else:
            parallel.share(self._write_band, range(0, len(matrix), WIDTH))

    def _write_band(self, left: int) -> None:
        """Some columns from the diagonal down, and their mirror image."""
        columns = self.everyone[left : left + WIDTH]
        for top in range(left, len(self.matrix), HEIGHT):
            parallel.checkpoint()
            tile = self.whole.block(self.everyone[top : top + HEIGHT], columns)
            _store_tile(tile, WIDTH if top == left else 0, self.matrix, top, left)

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        if self.whole.cost < PICK_COST and self.whole.dtype == self.dtype and out is None:
            return self.whole.block(rows, columns)  # few features are quicker to compute with
        block = np.empty((len(rows), len(columns)), self.dtype) if out is None else out
        pick(self.matrix, rows, columns, block)
        return block

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        return weighted_rows(self.matrix, rows, np.ascontiguousarray(weights), columns)

    def diagonal(self) -> Floats:
        return self.matrix.diagonal().astype(float)

    @property
    def block_rounding(self) -> float:
        return self.rounding

    @property
    def held(self) -> Held:
        return Held(self.matrix, self.everyone)
