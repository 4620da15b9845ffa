"""The Gram matrix of all the rows, computed once for every fold to train and predict from."""

import dataclasses
from typing import Any

import numpy as np

from svmlib.arrays import FLOAT32_EPSILON, Floats, Indices, Samples, order_of
from svmlib.estimators.inputs import resolve_kernel
from svmlib.estimators.training_set import TrainingSet
from svmlib.estimators.tuning.held_out import ByClass
from svmlib.kernels.gram import Gram
from svmlib.kernels.streams import PICK_COST
from svmlib.kernels.views import Submatrix
from svmlib.solvers.pairs import Pairs
from svmlib.solvers.route import MODEST
from svmlib.solvers.state import noise_per_length
from svmlib.solvers.store import Store, stored

#: The matrices that a search holds at one time may take this many times ``cache_size``.
CACHES = 2


def share_gram(
    model: Any,
    X: Samples,
    groups: Indices,
    least_share: float,
    sizes: Indices,
    error: float,
    spares: list[Floats],
) -> "SharedGram | None":
    """The shared matrix, unless it is too large, would not help, or differs from fold to fold.

    Rows of one group lie side by side in it, so that a request for them reads short runs.
    Each fold trains on at least the ``least_share`` of the rows, and the largest has classes of
    these ``sizes``. The last two arguments go to :func:`stored`.
    """
    named = isinstance(model.kernel, str)
    if named and (model.kernel in ("linear", "precomputed") or model.gamma == "scale"):
        return None
    n = len(groups)
    everyone = TrainingSet(X, np.zeros(n), np.ones(n), vectors=X.ndim == 2)
    gram = everyone.gram(resolve_kernel(model, everyone.rows, everyone.weights), centred=True)
    order = order_of(groups[everyone.first])
    gram, room = Submatrix(gram, order), model._settings().room
    points = order.argsort()[everyone.point]
    if least_share * len(order) < MODEST or model.solver == "interior-point":
        error = 0.0  # such folds go on to the exact optimum
    # Stored or not, its size is what bounds the blocks of held-out rows.
    if 4 * n**2 <= CACHES * room and _would_go_unread(model, gram, sizes, error):
        return SharedGram(Store(gram, np.empty((0, 0), np.float32)), points)
    # If no second matrix could be held beside it, it may have all the room.
    store = stored(gram, room, error, spares) or stored(gram, CACHES * room, error, spares)
    return SharedGram(store, points) if store else None


def _would_go_unread(model: Any, gram: Gram, sizes: Indices, error: float) -> bool:
    """Small pairs ask only for blocks, and those of few features are quicker to compute."""
    if len(sizes) < 3 or model.multi_class != "ovo" or not (error and gram.cacheable):
        return False
    settings = dataclasses.replace(model._settings(trial=True), polish=False)
    if not Pairs.plan(gram, np.append(0, sizes.cumsum()), settings):
        return False
    rough = gram.rough
    cheap = rough is not gram and rough.cost < PICK_COST
    return cheap and bool(rough.block_rounding * abs(gram.diagonal()).max() <= error)


class SharedGram:
    """Row ``i`` of the samples is point ``points[i]`` of ``gram``; ``matrix`` may be empty."""

    def __init__(self, store: Store, points: Indices) -> None:
        self.gram, self.matrix = store
        self.points, self.largest = points, float(abs(self.gram.diagonal()).max())

    def lend(self, train: Indices, data: TrainingSet) -> Gram:
        """The matrix of ``data``, which was made from the rows ``train``."""
        return Submatrix(self.gram, self.points[train[data.first]])

    def evaluate(
        self, support: Indices, weights: Any, intercepts: Floats, rows: Indices, tol: float
    ) -> Floats:
        """Machines' values within ``tol`` at ``rows`` of the samples, supported by other rows."""
        support, columns = self.points[support], self.points[rows]
        outputs = intercepts[:, None].repeat(len(rows), axis=1)
        if isinstance(weights, ByClass):
            gram = self._within(tol, weights.largest_sums(np.square).max())
            # A class's weights have one sign, so their sum can be too large for float32.
            errors = FLOAT32_EPSILON * self.largest * weights.largest_sums(np.abs)
            rough = np.logical_and.accumulate(8 * errors <= tol).sum() * (gram is not self.gram)
            weights.times(lambda part: gram.block(support[part], columns), outputs, rough)
        else:
            for m, own in enumerate(weights):
                gram, used = self._within(tol, own @ own), own.nonzero()[0]
                outputs[m] += gram.apply(own[used], support[used], columns)
        return outputs.T

    def _within(self, tol: float, squared_pull: float) -> Gram:
        """The stored entries, unless their rounding could show in a sum with such weights."""
        rough = self.gram.rough
        noise = self.largest * noise_per_length(rough.block_rounding, 0, squared_pull)
        return rough if self.matrix.dtype == np.float32 and noise <= tol else self.gram
