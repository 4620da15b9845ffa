"""Gram matrices that the user gives, whole or as a function. They are checked, not trusted."""

import itertools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Indices, Samples
from svmlib.kernels.gram import TILE, Gram


class SymmetricPart(Gram):
    """``(K + K.T) / 2``, which gives the dual the same values as ``K``, and its true gradient."""

    def __init__(self, whole: Gram) -> None:
        self.whole, self.shape, self.cost = whole, whole.shape, 2 * whole.cost

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        return (self.whole.tile(rows, columns) + self.whole.tile(columns, rows).T) / 2


def _asymmetry(K: Floats) -> float:
    runs = [slice(first, first + TILE) for first in range(0, len(K), TILE)]
    difference = largest = 0.0
    for down, across in itertools.combinations_with_replacement(runs, 2):
        difference = max(difference, float(abs(K[down, across] - K[across, down].T).max()))
        largest = max(largest, float(abs(K[down, across]).max()))
    return difference and difference / max(largest, difference)


class StoredGram(Gram):
    """A precomputed matrix, given with one row for each *column* sample, as scikit-learn does."""

    cost = 3.0

    def __init__(self, matrix: Floats, sources: Indices) -> None:
        self.matrix, self.sources, self.targets = matrix, sources, sources
        self.shape = len(sources), len(sources)

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        return self.matrix[np.ix_(self.targets[columns], self.sources[rows])].T.astype(
            np.float64, order="C"
        )

    def diagonal(self) -> Floats:
        return self.matrix[self.targets, self.sources].astype(np.float64)

    def asymmetry(self) -> float:
        return _asymmetry(self.matrix)

    def against(self, Z: Samples) -> Gram:
        return self._but(matrix=Z, targets=np.arange(len(Z)), shape=(self.shape[0], len(Z)))


# A user's function need not be safe to call from two threads at once.
one_at_a_time = threading.RLock()


class CalledGram(Gram):
    """The matrix of any function ``kernel(X, Z)``, whose answers are checked."""

    def __init__(self, kernel: Callable[[Samples, Samples], Any], X: Samples) -> None:
        self.kernel, self.X, self.Z, self.shape = kernel, X, X, (X.shape[0], X.shape[0])

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        X, Z = self.X[rows], self.Z[columns]
        try:
            with one_at_a_time:
                values = self.kernel(X, Z)
        except Exception as error:
            error.add_note(
                f"The kernel was given blocks of samples as {X.dtype} arrays, of shapes {X.shape} "
                f"and {Z.shape}. It never sees a data frame, and integers arrive as floats."
            )
            raise
        tile = np.array(values.toarray() if sparse.issparse(values) else values, float, order="C")
        if tile.shape != (len(rows), len(columns)):
            raise ValueError(
                f"The kernel returned shape {tile.shape} for {len(rows)} and {len(columns)} "
                f"samples. It must return one value for each pair: {(len(rows), len(columns))}."
            )
        if not np.isfinite(tile).all():
            raise ValueError("The kernel returned NaN or infinity.")
        return tile

    def asymmetry(self) -> float:
        some = np.arange(0, self.shape[0], self.shape[0] // 16 + 1)  # all pairs would cost a fit
        return _asymmetry(self.tile(some, some))

    def against(self, Z: Samples) -> Gram:
        return self._but(Z=Z, shape=(self.shape[0], Z.shape[0]))
