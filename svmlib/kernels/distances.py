"""Squared distances that stay accurate for points that are close together and far from the rest."""

import numpy as np

from svmlib.arrays import EPSILON, Floats, Indices, Samples
from svmlib.compiling import compiled
from svmlib.kernels.gram import Gram
from svmlib.kernels.points import Points
from svmlib.kernels.products import ProductGram

#: |x|² + |z|² - 2 x·z is trusted while its terms are at most this many times its value.
MOST_CANCELLATION = 1e3


class _FromProducts(ProductGram):
    centred = True
    norm_weight = -0.5


class SquaredDistances(Gram):
    """Entries ``|x - z|²``: from a product, and again from the differences where that cancels."""

    rounding = 16 * EPSILON

    def __init__(self, X: Samples) -> None:
        self.products: Gram = _FromProducts(X, scale=-2)
        self.shape, self.cost = self.products.shape, self.products.cost + 1

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        products = self.products
        assert isinstance(products, ProductGram)
        tile = products.block(rows, columns)
        _mend(tile, products.sources, rows, products.targets, columns)
        return tile

    def diagonal(self) -> Floats:
        return np.zeros(self.shape[0])

    def against(self, Z: Samples) -> Gram:
        products = self.products.against(Z)
        return self._but(products=products, shape=products.shape)


@compiled
def _mend(tile: Floats, sources: Points, rows: Indices, targets: Points, columns: Indices) -> None:
    for r in range(len(rows)):
        # Points that nearly coincide have nearly the same norm.
        least = 2 * sources.dense[rows[r], -1] / MOST_CANCELLATION
        close = 0
        for c in range(len(columns)):  # counting fills the vector lanes, and most rows have none
            close += not tile[r, c] > least
        for c in range(len(columns) if close else 0):
            if not tile[r, c] > least:
                tile[r, c] = _squared_distance(sources, rows[r], targets, columns[c])


@compiled
def _squared_distance(sources: Points, i: int, targets: Points, j: int) -> float:
    total = 0.0
    for k in range(sources.dense.shape[1] - 2):
        total += (sources.dense[i, k] - targets.dense[j, k]) ** 2
    a, a_stop = sources.starts[i], sources.starts[i + 1]
    b, b_stop = targets.starts[j], targets.starts[j + 1]
    while a < a_stop or b < b_stop:
        left = sources.columns[a] if a < a_stop else sources.listed
        right = targets.columns[b] if b < b_stop else sources.listed
        x = sources.values[a] if left <= right else 0.0
        z = targets.values[b] if right <= left else 0.0
        total += (x - z) ** 2
        a += left <= right
        b += right <= left
    return total + targets.unplaced[j]
