"""Gram matrices of kernels that are a function of an inner product or of a distance."""

import functools
import math
from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import sparse

from svmlib import parallel
from svmlib.arrays import EPSILON, FLOAT32_EPSILON, Floats, Indices, Samples
from svmlib.compiling import compiled
from svmlib.kernels.gram import TILE, Gram
from svmlib.kernels.points import LIST_COST, Layout, Points
from svmlib.kernels.rows import as_rows
from svmlib.kernels.tiles import EXPONENTIAL, SQUASHED, WIDTH, lists_for, sweep
from svmlib.kernels.views import RoughBlocks
from svmlib.vectorising import plus

_NO_SUMS = np.empty(0)
_NO_WEIGHTS = {real: np.empty(0, real) for real in (np.float32, np.float64)}
#: With fewer rows, a weighted sum gains too little from the symmetry of the matrix.
LEAST_SQUARE = 3 * WIDTH


def _same(rows: Indices, columns: Indices) -> bool:
    return len(rows) == len(columns) and rows.tobytes() == columns.tobytes()


class ProductGram(Gram):
    """Entries ``(scale * x·z + shift) ** degree``."""

    mirrors = True
    centred = False
    norm_weight = 0.0

    def __init__(self, X: Samples, scale: float = 1, shift: float = 0, degree: int = 1) -> None:
        rows = as_rows(X)
        self.layout = Layout(rows, self.centred)
        self.sources = self.targets = self.layout.pack(rows)
        self.scale, self.shift, self.degree = float(scale), float(shift), int(degree)
        n = len(self.sources.dense)
        self.shape = n, n
        self.form = np.array([scale, self.norm_weight * scale, shift], float)
        depth = self.layout.filled + LIST_COST * len(self.sources.values) / max(n, 1)
        self.cost = 1.2 + depth / 22
        self.nbytes = self.sources.dense.nbytes + self.sources.values.nbytes
        self.rounding = EPSILON * (3 + abs(degree))

    def against(self, Z: Samples) -> Self:
        targets = self.layout.pack(as_rows(Z))
        return self._but(targets=targets, shape=(self.shape[0], len(targets.dense)))

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        return self.block(rows, columns)

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        block = np.empty((len(rows), len(columns)), self.dtype) if out is None else out
        if len(rows):
            square = self.sources is self.targets and _same(rows, columns)
            evaluate = self._sweeper(rows, columns, square)
            results = _NO_WEIGHTS[self.dtype], _NO_SUMS, block
            cost = len(rows) * self.cost / (1 + square)
            parallel.split(lambda *span: evaluate(*span, *results), len(columns), WIDTH, cost)
        return block

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        if not len(rows):
            return np.zeros(len(columns))
        weights = weights.astype(self.dtype)
        if self.sources is self.targets and LEAST_SQUARE + len(columns) / 8 < len(rows):
            places = np.full(self.shape[0], -1)
            places[rows] = np.arange(len(rows))
            others = (places := places[columns]) < 0
            if 4 * (len(columns) - np.count_nonzero(others)) > 3 * len(rows):
                sums = self._apply_square(weights, rows)[places]
                sums[others] = self._apply_rectangle(weights, rows, columns[others])
                return sums
        return self._apply_rectangle(weights, rows, columns)

    def _apply_rectangle(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        sums, evaluate = np.zeros(len(columns)), self._sweeper(rows, columns, square=False)
        results, cost = (weights, sums, weights[None]), len(rows) * self.cost
        parallel.split(lambda *span: evaluate(*span, *results), len(columns), WIDTH, cost)
        return sums

    def _apply_square(self, weights: Floats, rows: Indices) -> Floats:
        evaluate = self._sweeper(rows, rows, square=True)

        def piece(span: tuple[int, int]) -> Floats:
            own = np.zeros(len(rows))  # a mirror image reaches beyond the piece's columns
            evaluate(*span, weights, own, weights[None])
            return own

        spans = parallel.spans(len(rows), WIDTH, len(rows) * self.cost / 2)
        sums, batch = np.zeros(len(rows)), 8 * parallel.cores()
        for first in range(0, len(spans), batch):
            sums = sum(parallel.share(piece, spans[first : first + batch]), sums)
        return sums

    def _sweeper(self, rows: Indices, columns: Indices, square: bool) -> Callable[..., None]:
        """:func:`sweep` of these rows, as a function of a span of the columns and the results."""
        run = int(rows[0]), int(rows[0]) + len(rows)
        dense = self.sources.dense[slice(*run)]  # consecutive rows need no copy
        if not (len(dense) == len(rows) and _same(rows, np.arange(*run))):
            dense = self.sources.dense.take(rows, 0)
        ends = dense, self.targets.dense, columns

        def evaluate(first: int, last: int, *results: Floats) -> None:
            lists = lists_for(self.sources, rows, self.targets, last - first)
            sweep(*ends, first, last, square, self.form, self.degree, lists, *results)

        return evaluate

    def diagonal(self) -> Floats:
        return self._diagonal

    @functools.cached_property
    def _diagonal(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return (self.scale * self.sources.norms + self.shift) ** self.degree

    @property
    def rank(self) -> int:
        d = self.layout.filled + self.layout.listed + (self.shift != 0)
        monomials = math.comb(max(d + self.degree - 1, 0), self.degree)
        return min(monomials, self.shape[0]) if self.shift >= 0 else self.shape[0]

    @functools.cached_property
    def rough(self) -> Gram:
        return self._in_float32() if self.shift >= 0 and self.suits_float32() else self

    def _in_float32(self) -> Gram:
        points = self.sources.in_float32(math.sqrt(self.scale))
        rough = self._but(sources=points, targets=points, scale=1.0, dtype=np.float32)
        rough.form = np.array([1, self.norm_weight, self.shift], np.float32)
        rough.cost, rough.rounding = self.cost / 2.2, self.rounding * FLOAT32_EPSILON / EPSILON
        vars(rough)["rough"] = rough
        return rough


class LinearGram(ProductGram):
    """Entries ``x·z``. Weighted sums go through ``w``, in time linear in the data."""

    cacheable = False

    def __init__(self, X: Samples, centred: bool = False) -> None:
        self.centred = centred
        super().__init__(X)

    def apply(self, weights: Floats, rows: Indices, columns: Indices) -> Floats:
        w, sums = np.zeros(self.layout.filled + self.layout.listed), np.empty(len(columns))
        _combine(self.sources, rows, np.ascontiguousarray(weights), w)
        _project(self.targets, columns, w, sums)
        return sums

    def _in_float32(self) -> Gram:
        return RoughBlocks(self, super()._in_float32())

    @property
    def origin(self) -> Floats | None:
        return self.sources.dense[:, :-2] @ self.layout.origin if self.centred else None

    def features(self, rows: Indices) -> Floats:
        dense, values, columns, starts, _, listed, _ = self.sources
        lists = sparse.csr_array((values, columns, starts), shape=(len(dense), listed))
        return np.hstack([dense[rows, :-2], lists[rows].toarray()])


@compiled
def _combine(points: Points, rows: Indices, weights: Floats, w: Floats) -> None:
    filled = points.dense.shape[1] - 2
    for r in range(len(rows)):
        point, weight = rows[r], weights[r]
        for k in range(filled):
            w[k] += weight * points.dense[point, k]
        for k in range(points.starts[point], points.starts[point + 1]):
            w[filled + points.columns[k]] += weight * points.values[k]


@compiled
def _project(points: Points, columns: Indices, w: Floats, sums: Floats) -> None:
    filled = points.dense.shape[1] - 2
    for c in range(len(columns)):
        point, total = columns[c], 0.0
        for k in range(filled):
            total = plus(total, w[k] * points.dense[point, k])
        for k in range(points.starts[point], points.starts[point + 1]):
            total += w[filled + points.columns[k]] * points.values[k]
        sums[c] = total


class GaussianGram(ProductGram):
    """Entries ``exp(-gamma * |x - z|²)``, with the distance taken from the product."""

    centred = True
    norm_weight = -0.5

    def __init__(self, X: Samples, gamma: float) -> None:
        super().__init__(X, scale=2 * gamma / math.log(2), degree=EXPONENTIAL)
        #: How large the terms are that cancel in the exponent.
        self.reach = gamma * float(self.sources.norms.max(initial=0))
        self.rounding = EPSILON * (4 + 2 * self.reach)

    def diagonal(self) -> Floats:
        return np.ones(self.shape[0])

    @property
    def rank(self) -> int:
        return self.shape[0]


class SigmoidGram(ProductGram):
    """Entries ``tanh(gamma * x·z + shift)``."""

    def __init__(self, X: Samples, gamma: float, shift: float) -> None:
        super().__init__(X, gamma, shift, SQUASHED)

    @functools.cached_property
    def _diagonal(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.tanh(self.scale * self.sources.norms + self.shift)

    @property
    def rank(self) -> int:
        return self.shape[0]

    def _in_float32(self) -> Gram:
        # A long product's error is not shortened with it, as the diagonal is.
        reach = self.scale * float(self.sources.norms.max()) + self.shift
        if not reach < 1e4:
            return self
        rough = super()._in_float32()
        rough.rounding *= 1 + reach
        return rough


class MappedGram(Gram):
    """``function`` of each entry of another matrix. It may overwrite the tile that it is given."""

    def __init__(self, inner: Gram, function: Callable[[Floats], Floats]) -> None:
        self.inner, self.function, self.shape = inner, function, inner.shape
        self.cost, self.rounding = inner.cost + 3, inner.rounding

    def tile(self, rows: Indices, columns: Indices) -> Floats:
        return self.function(self.inner.tile(rows, columns))

    def block(self, rows: Indices, columns: Indices, out: Floats | None = None) -> Floats:
        if out is None and len(rows) * len(columns) <= 4 * TILE**2:
            return self.function(self.inner.block(rows, columns))  # which may use its symmetry
        return super().block(rows, columns, out)

    def diagonal(self) -> Floats:
        return self.function(self.inner.diagonal().copy())

    def against(self, Z: Samples) -> Gram:
        return MappedGram(self.inner.against(Z), self.function)
