"""Predicting a fold's held-out rows: for the models of every C at once, from one kernel block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Indices
from svmlib.estimators.draft import Draft


def stacked(path: Sequence[Draft]) -> tuple[Indices, Any, Floats]:
    """The rows that support any of the drafts, and every machine's weights and intercept."""
    rows, bounds = path[0].rows, path[0].bounds
    coefficients = np.array([draft.coefficients for draft in path])
    intercepts = np.concatenate([draft.model.intercept_ for draft in path])
    used = coefficients.any(axis=0)
    if len(bounds) == 2:
        return rows[used], coefficients[:, used], intercepts
    supports = np.bincount(rows, used) > 0
    places = np.tile((supports.cumsum() - 1).clip(0)[rows], len(path))
    ends = (bounds[1:] + len(rows) * np.arange(len(path))[:, None]).ravel()
    shape = len(intercepts), np.count_nonzero(supports)
    weights = sparse.csr_array((coefficients.ravel(), places, np.append(0, ends)), shape)
    weights.eliminate_zeros()
    return supports.nonzero()[0], weights, intercepts


@contextmanager
def answering(model: Any, X: Any, values: Floats | None) -> Iterator[None]:
    """Let ``model`` take ``values``, if there are any, for its machines' at this very ``X``.

    It stays an ordinary model for any other samples, so any scorer can be handed it.
    """
    usual = model._evaluate

    def evaluate(Z: Any, then: Callable[[Floats], Any]) -> Any:
        return then(values.copy()) if Z is X and values is not None else usual(Z, then)

    model._evaluate = evaluate
    try:
        yield
    finally:
        del model._evaluate
