"""The Gram matrix of all the rows, computed once for every fold to train and predict from."""

from typing import Any

import numpy as np

from svmlib.arrays import Floats, Indices, Samples
from svmlib.estimators.inputs import resolve_kernel
from svmlib.estimators.training_set import TrainingSet
from svmlib.kernels.gram import Gram
from svmlib.kernels.views import Submatrix
from svmlib.solvers.cache import Store, stored

#: The matrices that a search holds at one time may take this many times ``cache_size``.
CACHES = 2


def share_gram(model: Any, X: Samples, groups: Indices) -> "SharedGram | None":
    """The stored matrix, unless it is too large, would not help, or differs from fold to fold.

    Rows of one group lie side by side in it, so that a request for them reads short runs.
    """
    named = isinstance(model.kernel, str)
    if named and (model.kernel in ("linear", "precomputed") or model.gamma == "scale"):
        return None
    n = len(groups)
    everyone = TrainingSet(X, np.zeros(n), np.ones(n), vectors=X.ndim == 2)
    gram = everyone.gram(resolve_kernel(model, everyone.rows, everyone.weights), centred=True)
    order = groups[everyone.first].argsort(kind="stable")
    room = model._settings().room
    alone = 4 * len(order) ** 2 > room  # then no second matrix could be held beside it
    store = stored(Submatrix(gram, order), CACHES * room if alone else room)
    return SharedGram(store, order.argsort()[everyone.point]) if store else None


class SharedGram:
    """Row ``i`` of the samples is point ``points[i]`` of ``gram``."""

    def __init__(self, store: Store, points: Indices) -> None:
        self.gram, self.nbytes, self.exact = store
        self.points = points

    def lend(self, train: Indices, data: TrainingSet) -> Gram:
        """The matrix of ``data``, which was made from the rows ``train``."""
        return Submatrix(self.gram, self.points[train[data.first]])

    def evaluate(self, support: Indices, weights: Any, intercepts: Floats, rows: Indices) -> Floats:
        """Machines' values at ``rows`` of the samples, whose ``support`` is other rows of them."""
        support, columns = self.points[support], self.points[rows]
        if not isinstance(weights, np.ndarray):  # many machines, which share their support vectors
            return (weights @ self.gram.block(support, columns)).T + intercepts
        outputs = [self.gram.apply(own[own != 0], support[own != 0], columns) for own in weights]
        return np.transpose(outputs) + intercepts
