"""The Gram matrix of all the rows, computed once for every fold to train and predict from."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from svmlib.arrays import FLOAT32_EPSILON, Floats, Indices, Samples, order_of
from svmlib.estimators.inputs import resolve_kernel
from svmlib.estimators.training_set import TrainingSet
from svmlib.estimators.tuning.held_out import ByClass
from svmlib.kernels.given import StoredGram
from svmlib.kernels.gram import Gram
from svmlib.kernels.streams import PICK_COST
from svmlib.kernels.views import Submatrix
from svmlib.solvers.pairs import Pairs
from svmlib.solvers.settings import SMALL
from svmlib.solvers.state import noise_per_length
from svmlib.solvers.store import Store, stored

#: The matrices that a search holds at one time may take this many times ``cache_size``.
CACHES = 2
_NO_MATRIX = np.empty((0, 0), np.float32)


@dataclasses.dataclass
class Sharer:
    """Makes the shared matrix of each γ, for the ``splits`` of rows whose classes are ``codes``."""

    samples: Samples
    codes: Indices
    splits: Sequence[tuple[Indices, Indices]]
    #: The error in a stored entry past which folds must finish on the kernel itself.
    error: float
    #: Whether the samples are their own matrix.
    precomputed: bool

    @functools.cached_property
    def _everyone(self) -> TrainingSet:
        n, vectors = len(self.codes), self.samples.ndim == 2 and not self.precomputed
        return TrainingSet(self.samples, np.zeros(n), np.ones(n), vectors)

    @functools.cached_property
    def _order(self) -> Indices:
        """The points by class, and then by the split that holds them out, for short reads."""
        holder = np.zeros(len(self.codes), np.intp)
        for s, (_, test) in enumerate(self.splits):
            holder[test] = s
        return order_of(((self.codes + 1) * len(self.splits) + holder)[self._everyone.first])

    @functools.cached_property
    def _sizes(self) -> Indices:
        """The size of each class in the largest fold."""
        largest = max((train for train, _ in self.splits), key=len)
        return np.unique(self.codes[largest], return_counts=True)[1]

    def share(self, model: Any, spares: list[Floats]) -> "SharedGram | None":
        """The matrix, unless it is too large, would not help, or differs from fold to fold.

        It may be written over one of the ``spares``.
        """
        named = isinstance(model.kernel, str) and not self.precomputed
        if named and (model.kernel == "linear" or model.gamma == "scale"):
            return None
        everyone, order, n = self._everyone, self._order, len(self.codes)
        gram = everyone.gram(resolve_kernel(model, everyone.rows, everyone.weights), centred=True)
        if isinstance(gram, StoredGram):
            return SharedGram(Store(gram, _NO_MATRIX), everyone.point)
        if self.precomputed:  # and not symmetric, so that held-out rows must be read as given
            return None
        gram, points = Submatrix(gram, order), order.argsort()[everyone.point]
        smallest = min(len(train) for train, _ in self.splits) / n * len(order)
        polished = smallest <= SMALL or model.solver == "interior-point"
        error, room = 0.0 if polished else self.error, model._settings().room
        # Stored or not, its size is what bounds the blocks of held-out rows.
        if 4 * n**2 <= CACHES * room and self._would_go_unread(model, gram, error):
            return SharedGram(Store(gram, _NO_MATRIX), points)
        # If no second matrix could be held beside it, it may have all the room.
        store = stored(gram, room, error, spares) or stored(gram, CACHES * room, error, spares)
        return SharedGram(store, points) if store else None

    def _would_go_unread(self, model: Any, gram: Gram, error: float) -> bool:
        """Small pairs ask only for blocks, and those of few features are quicker to compute."""
        sizes = self._sizes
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
