"""Where gradient descent moves: among weight vectors, or among kernel expansions.

A model f(x) = w·φ(x) + b is one flat array, with b last, and adding or scaling arrays adds or
scales the models. Both spaces measure φ from the centre of the data. The unpenalised intercept
absorbs that shift, so the optimum stays put and descent no longer cares where the origin is.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from svmlib.arrays import Floats, Samples
from svmlib.kernels.gram import Gram

Batch = Any  # an index array or a slice
ALL = slice(None)


class Space(ABC):
    """The models that are linear in some features of the training rows."""

    size: int
    squared_lengths: Floats  # of each row's centred features

    @abstractmethod
    def combine(self, beta: Floats, rows: Batch = ALL) -> Floats:
        """Return the model with w = Σ β_i φ(x_i) over ``rows``, and b = 0."""

    @abstractmethod
    def scores(self, model: Floats, rows: Batch = ALL) -> Floats:
        """Return f(x_i) for ``rows``."""

    @abstractmethod
    def dot(self, first: Floats, second: Floats) -> float:
        """Return the inner product of two models' w."""

    @abstractmethod
    def coefficients(self, model: Floats) -> tuple[Floats, float]:
        """Return the coefficients and the intercept that apply to uncentred rows."""

    def refreshed(self, model: Floats) -> Floats:
        """Return the model, with whatever it caches computed afresh."""
        return model


class WeightSpace(Space):
    """Linear models, held as [w, b]. ``shares`` weigh the rows of X and sum to one."""

    def __init__(self, X: Samples, shares: Floats) -> None:
        self.size = X.shape[1] + 1
        self.centre = shares @ X
        # Subtracting the centre would fill a sparse matrix, so there it is left for each product.
        self.X = X if sparse.issparse(X) else X - self.centre
        self.shift = shift = shares @ self.X
        lengths = row_norms(self.X, squared=True) - 2 * (self.X @ shift) + shift @ shift
        self.squared_lengths = np.maximum(lengths, 0)

    def combine(self, beta: Floats, rows: Batch = ALL) -> Floats:
        return np.append(beta @ self._take(rows) - beta.sum() * self.shift, 0)

    def scores(self, model: Floats, rows: Batch = ALL) -> Floats:
        return self._take(rows) @ model[:-1] + (model[-1] - self.shift @ model[:-1])

    def dot(self, first: Floats, second: Floats) -> float:
        return float(first[:-1] @ second[:-1])

    def coefficients(self, model: Floats) -> tuple[Floats, float]:
        return model[:-1], model[-1] - self.centre @ model[:-1]

    def _take(self, rows: Batch) -> Any:
        return self.X if rows is ALL else self.X[rows]  # even X[:] copies a sparse matrix


class KernelSpace(Space):
    """Expansions Σ β_i k(x_i, ·) + b, held as [β, Kβ, b] so that scores cost nothing.

    The Gram matrix is kept if it fits in ``room`` bytes, and otherwise evaluated at each step.
    """

    def __init__(self, gram: Gram, shares: Floats, room: float) -> None:
        self.gram, self.shares = gram, shares
        self.n = len(shares)
        self.size = 2 * self.n + 1
        self.everyone = np.arange(self.n)
        self.K = gram.block(self.everyone, self.everyone) if 8 * self.n**2 <= room else None
        self.centre = self._apply(shares, ALL)
        diagonal = gram.diagonal()
        self.squared_lengths = np.maximum(diagonal - 2 * self.centre + shares @ self.centre, 0)
        self.noise = 1e-5 * np.abs(diagonal).max()  # generous enough for a matrix made in float32

    def combine(self, beta: Floats, rows: Batch = ALL) -> Floats:
        expansion = -beta.sum() * self.shares
        expansion[rows] += beta
        scores = self._apply(beta, rows) - beta.sum() * self.centre
        return np.concatenate([expansion, scores - self.shares @ scores, [0]])

    def scores(self, model: Floats, rows: Batch = ALL) -> Floats:
        return model[self.n : -1][rows] + model[-1]

    def dot(self, first: Floats, second: Floats) -> float:
        beta = first[: self.n]
        product = float(beta @ second[self.n : -1])
        return self._squared_length(beta) if first is second and product < 0 else product

    def _squared_length(self, beta: Floats) -> float:
        """β·Kβ from K itself, since a model's own Kβ gathers rounding error as it moves."""
        product = float(beta @ self._apply(beta, ALL))
        if product < -self.noise * (1e-12 + beta @ beta):
            raise ValueError(
                "The kernel is not positive semidefinite on these samples, so the objective has "
                "no minimum to descend to. Choose another kernel."
            )
        return max(product, 0.0)

    def coefficients(self, model: Floats) -> tuple[Floats, float]:
        return model[: self.n], model[-1] - self.centre @ model[: self.n]

    def refreshed(self, model: Floats) -> Floats:
        return np.append(self.combine(model[: self.n])[:-1], model[-1])

    def _apply(self, beta: Floats, rows: Batch) -> Floats:
        if self.K is None:
            return self.gram.apply(beta, self.everyone[rows], self.everyone)
        return beta @ self.K[rows]
