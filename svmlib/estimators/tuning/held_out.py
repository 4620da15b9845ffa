"""Predicting a fold's held-out rows: for the models of every C at once, from one kernel block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Indices


def stacked(models: Sequence[Any]) -> tuple[Indices, Any, Floats]:
    """All the models' support vectors, and the weights on them and intercept of every machine."""
    support = np.unique(np.concatenate([model.support_ for model in models]))
    parts = []
    for model in models:
        own, places = model._weights(), support.searchsorted(model.support_)
        shape = own.shape[0], len(support)
        if sparse.issparse(own):
            parts.append(sparse.csr_array((own.data, places[own.indices], own.indptr), shape))
        else:
            parts.append(np.zeros(shape))
            parts[-1][:, places] = own
    weights = sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    return support, weights, np.concatenate([model.intercept_ for model in models])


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
