"""Predicting a fold's held-out rows: for the models of every C at once, from one kernel block."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from svmlib.arrays import Floats, Indices, order_of
from svmlib.compiling import compiled
from svmlib.estimators.draft import Draft


def stacked(path: Sequence[Draft], codes: Indices) -> tuple[Indices, Any, Floats]:
    """The rows that support any of the drafts, and every machine's weights and intercept.

    ``codes`` has the class of each row.
    """
    rows, bounds = path[0].rows, path[0].bounds
    coefficients = np.array([draft.coefficients for draft in path])
    intercepts = np.concatenate([draft.model.intercept_ for draft in path])
    if len(bounds) == 2:
        used = coefficients.any(axis=0)
        return rows[used], coefficients.compress(used, 1), intercepts
    weights = ByClass(coefficients, rows, bounds, codes[rows])
    return weights.support, weights, intercepts


def originals(path: Sequence[Draft]) -> list[int]:
    """For each draft, the place of the first that is the same model.

    A product rounds equal rows differently, which would break the ties where a path has ended.
    """
    places = [0]
    for k, (before, draft) in enumerate(itertools.pairwise(path), 1):
        same = before.model.intercept_.tobytes() == draft.model.intercept_.tobytes()
        same = same and np.array_equal(before.coefficients, draft.coefficients)
        places.append(places[-1] if same else k)
    return places


class ByClass:
    """The weights of many machines, as a dense block for each class and the machines that use it.

    Multiplying by it is several times quicker than by a sparse matrix.
    """

    def __init__(
        self, coefficients: Floats, rows: Indices, bounds: Indices, codes: Indices
    ) -> None:
        self._drafts, self._starts = coefficients, bounds[:-1]
        self.machines = len(coefficients) * (len(bounds) - 1)
        firsts = np.arange(0, self.machines, len(bounds) - 1)[:, None]
        owners = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
        self.blocks, support = [], []
        for places in np.split(order_of(codes), np.bincount(codes).cumsum()[:-1]):
            if len(places):
                size = owners[places].searchsorted(owners[places[0]], "right")
                block = coefficients.take(places, axis=1).reshape(-1, size)
                used = block.any(axis=0)
                machines = (firsts + owners[places[::size]]).ravel()
                self.blocks.append((machines, block.compress(used, 1)))
                support.append(rows[places[:size]][used])
        self.support = np.concatenate(support)

    def largest_sums(self, term: Callable[[Floats], Floats]) -> Floats:
        """For each draft, the largest sum over one machine of a ``term`` of each weight."""
        return np.array([np.add.reduceat(term(row), self._starts).max() for row in self._drafts])

    def __matmul__(self, matrix: Floats) -> Floats:
        return self.times(matrix.__getitem__, np.zeros((self.machines, matrix.shape[1])))

    def times(self, rows_of: Callable[[slice], Floats], sums: Floats, rough: int = 0) -> Floats:
        """Add to ``sums`` the product with a matrix, taken a class's rows at a time.

        The first ``rough`` drafts may work in float32.
        """
        first = 0
        for machines, block in self.blocks:
            entries = rows_of(slice(first, first + block.shape[1]))
            cut = len(block) // len(self._drafts) * rough
            for some, real in (slice(cut), np.float32), (slice(cut, None), np.float64):
                if len(weights := block[some].astype(real, copy=False)):
                    _add_rows(sums, machines[some], weights @ entries.astype(real, copy=False))
            first += block.shape[1]
        return sums


@compiled
def _add_rows(sums: Floats, rows: Indices, part: Floats) -> None:
    """``sums[rows] += part``, without numpy's two copies."""
    for r in range(len(rows)):
        for c in range(part.shape[1]):
            sums[rows[r], c] += part[r, c]


@contextmanager
def answering(model: Any, X: Any, values: Floats | None) -> Iterator[None]:
    """Let ``model`` take ``values``, if there are any, for its machines' at this very ``X``.

    For any other samples it predicts as usual, which needs its support vectors.
    """
    usual = model._evaluate

    def evaluate(Z: Any, then: Callable[[Floats], Any], *lead: Any) -> Any:
        return then(values.copy("K")) if Z is X and values is not None else usual(Z, then, *lead)

    model._evaluate = evaluate
    try:
        yield
    finally:
        del model._evaluate
