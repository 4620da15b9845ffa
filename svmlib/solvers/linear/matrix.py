"""The training rows, packed as the kernels pack them, behind the products that the solvers need.

A vector ``theta`` holds the weights of the dense columns, those of the listed ones, and last
that of a constant feature, the *lift*, which times the lift is b.
Indices are unsigned because numba checks every signed one for wrapping round.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numba import uintp
from scipy.linalg.lapack import dpstrf

from svmlib.arrays import Floats, Indices, Samples
from svmlib.compiling import compiled, inlined
from svmlib.kernels.products import LinearGram
from svmlib.vectorising import plus, prefetch

BLOCK = 256  # rows in one BLAS product
#: Entries read between two chances to interrupt: about a tenth of a second.
SLICE = 1e8
#: BLAS does about this many multiplications in the time that a pass takes over one entry.
BLAS_SPEED = 20


class Matrix(NamedTuple):
    """The rows ``members`` of packed points, each with one more feature of value ``lift``.

    The last two columns of ``dense`` are the packing's own, and are not features.
    """

    dense: Floats
    values: Floats
    columns: Indices
    starts: Indices
    members: Indices
    lift: float

    def take(self, index: Indices | slice) -> "Matrix":
        return self._replace(members=self.members[index])


class Design:
    """The caller's matrix as the solvers see it, and the way there and back for a model.

    With an intercept, well-filled columns are centred. That changes b alone, and it keeps the
    digits that a large common offset would take.
    """

    def __init__(self, X: Samples, fit_intercept: bool, total_cost: float) -> None:
        self.gram = LinearGram(X, centred=fit_intercept)
        layout, points = self.gram.layout, self.gram.sources
        self.features = layout.filled + layout.listed
        self.used = (layout.places < self.features).nonzero()[0]
        self.places = layout.places[self.used]
        self.centres = layout.centres
        self.squared_norms = points.norms.copy()
        self.total_cost = float(total_cost)
        self.radius = math.sqrt(self.squared_norms.max())
        self.entries = len(points.dense) * (layout.filled + 1) + len(points.values)
        # The lift changes no optimum, only how eagerly b moves: about as w does, and never so
        # little that all the multipliers together could not shift it by a margin.
        lift = math.sqrt(0.03 * self.squared_norms.sum() / len(points.dense) + 1 / self.total_cost)
        self.matrix = Matrix(
            points.dense,
            points.values,
            points.columns.view(np.uint32),
            points.starts.view(np.uintp),
            np.arange(len(points.dense), dtype=np.uintp),
            lift if fit_intercept else 0.0,
        )

    @functools.cached_property
    def factor(self) -> tuple[Floats, Indices]:
        """L with LLᵀ = XXᵀ, in as few columns as will do, and the rows that are its triangle."""
        everyone = np.arange(self.gram.shape[0])
        products = self.gram.block(everyone, everyone)
        lower, order, rank, _ = dpstrf(products.T, lower=True, overwrite_a=True)
        return np.tril(lower[:, :rank])[order.argsort()], order[:rank] - 1

    def rows_in_a_slice(self, features: int) -> int:
        """How many rows' outer products, over so many features, make one slice of work."""
        length = min(features + 1, self.entries / len(self.squared_norms))
        dense = min(length, self.matrix.dense.shape[1])
        return math.ceil(SLICE / (dense * dense / BLAS_SPEED + length * (length - dense + 1)))

    def model(self, theta: Floats) -> tuple[Floats, float]:
        """w and b for the caller's columns."""
        w = np.zeros(len(self.centres))
        w[self.used] = theta[self.places]
        return w, theta[-1] * self.matrix.lift - w @ self.centres

    def theta(self, w: Floats, b: float) -> Floats:
        """The inverse of :meth:`model`."""
        theta = np.empty(self.features + 1)
        theta[self.places] = w[self.used]
        theta[-1] = (b + w @ self.centres) / self.matrix.lift if self.matrix.lift else 0.0
        return theta


@inlined
def dot(matrix: Matrix, i: np.uintp, theta: Floats) -> float:
    """The model's value on row ``i``."""
    dense, values, columns, starts, members, lift = matrix
    row, filled, total = members[i], uintp(dense.shape[1] - 2), 0.0
    for j in range(filled):
        total = plus(total, dense[row, j] * theta[j])
    for k in range(starts[row], starts[row + uintp(1)]):
        total = plus(total, values[k] * theta[filled + columns[k]])
    return total + lift * theta[-1]


@inlined
def add(matrix: Matrix, i: np.uintp, amount: float, theta: Floats) -> None:
    """Add a multiple of row ``i`` to ``theta``."""
    dense, values, columns, starts, members, lift = matrix
    row, filled = members[i], uintp(dense.shape[1] - 2)
    for j in range(filled):
        theta[j] += amount * dense[row, j]
    for k in range(starts[row], starts[row + uintp(1)]):
        theta[filled + columns[k]] += amount * values[k]
    theta[-1] += amount * lift


@inlined
def foresee(matrix: Matrix, i: np.uintp) -> None:
    """Start fetching row ``i``, which the processor cannot guess when rows come at random."""
    dense, values, columns, starts, members, _ = matrix
    row = members[i]
    prefetch(dense, (row, uintp(0)))
    for ahead in range(0, 48, 8):
        prefetch(values, (starts[row] + uintp(ahead),))
    for ahead in range(0, 48, 16):
        prefetch(columns, (starts[row] + uintp(ahead),))


@compiled
def times(matrix: Matrix, theta: Floats) -> Floats:
    """The model's value on every row."""
    values = np.empty(len(matrix.members))
    for i in range(len(values)):
        values[i] = dot(matrix, uintp(i), theta)
    return values


@compiled
def accumulate(matrix: Matrix, amounts: Floats, theta: Floats) -> None:
    """Add a combination of the rows to ``theta``, reading only those that take part."""
    for i in range(len(amounts)):
        if amounts[i] != 0:
            add(matrix, uintp(i), amounts[i], theta)


def combination(matrix: Matrix, amounts: Floats, size: int) -> Floats:
    """A combination of the rows, such as Xᵀβ, as a new vector of ``size`` entries."""
    total = np.zeros(size)
    accumulate(matrix, amounts, total)
    return total


@compiled
def accumulate_outer(matrix: Matrix, amounts: Floats, slots: Indices, total: Floats) -> None:
    """Add each row's outer product, times its amount, to the lower triangle of ``total``.

    ``slots`` rises with the feature: it is the feature's place in ``total``, or -1 for none.
    The lift takes the last place.
    """
    dense, values, columns, starts, members, lift = matrix
    filled, last = dense.shape[1] - 2, len(total) - 1
    sources, width = np.empty(filled, np.uintp), 0
    for j in range(filled):
        sources[width] = j
        width += slots[j] >= 0
    plain, scaled = np.empty((BLOCK, width)), np.empty((BLOCK, width))
    places, entries = np.empty(last + 1, np.uintp), np.empty(last + 1)
    waiting = 0
    for i in range(len(amounts)):
        if amounts[i] != 0:
            row, count = members[i], 0
            for j in range(width):
                plain[waiting, j] = dense[row, sources[j]]
            for j in range(width):
                scaled[waiting, j] = amounts[i] * plain[waiting, j]
            for k in range(starts[row], starts[row + uintp(1)]):
                slot = slots[uintp(filled) + columns[k]]
                places[uintp(count)], entries[uintp(count)] = slot, values[k]
                count += slot >= 0
            places[count], entries[count] = last, lift
            for k in range(count + 1):
                place, entry, amount = places[k], entries[k], amounts[i] * entries[k]
                for j in range(width):
                    total[place, j] += entry * scaled[waiting, j]
                for m in range(k + 1):
                    total[place, places[m]] += amount * entries[m]
            waiting += 1
        if waiting == BLOCK or (waiting and i == len(amounts) - 1):
            product = np.dot(scaled[:waiting].T, plain[:waiting])
            for j in range(width):
                for m in range(j + 1):
                    total[j, m] += product[j, m]
            waiting = 0
