"""Evaluating fitted machines on new samples, from their support vectors alone."""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from svmlib import parallel
from svmlib.arrays import Floats, Indices, Samples
from svmlib.kernels.base import Kernel
from svmlib.kernels.given import CalledGram, StoredColumns
from svmlib.kernels.gram import Gram
from svmlib.kernels.rows import as_rows, column_centres
from svmlib.kernels.screen import Screen, screen_for
from svmlib.kernels.standard import Linear
from svmlib.kernels.tiles import WIDTH

#: The most numbers that one thread holds at a time.
MOST_HELD = 2**20
#: BLAS keeps a product of fewer terms on one thread, and telling it to would cost more.
MOST_UNTHREADED = 2**18
#: The nanoseconds of such a product that repay a thread of ours.
LEAST_SHARED = 5e5
#: The nanoseconds of a prediction that repay a first look in float32.
LEAST_SCREENED = 2e6
#: The share of the samples that this look must settle, to go on with it.
LEAST_SURE = 0.6

#: For each sample's values and its choice, how far they could all move without changing it.
Lead = Callable[[Floats, Indices], Floats]


def normals(weights: Any, vectors: Samples, balanced: bool) -> Any:
    """``w`` of each linear machine: ``weights @ vectors``, sparse if the vectors are.

    If each row of weights sums to zero, the vectors can be centred first, which keeps far-off
    data from cancelling.
    """
    centres = column_centres(as_rows(vectors))[0] if balanced and vectors.shape[0] else 0
    if not sparse.issparse(vectors):
        return weights @ (vectors - centres)
    if np.any(centres):
        ones = sparse.csr_array(np.ones((vectors.shape[0], 1)))
        vectors = vectors - ones @ sparse.csr_array(np.atleast_2d(centres))
    return (sparse.csr_array(weights) if isinstance(weights, np.ndarray) else weights) @ vectors


def projections(X: Samples, w: Any, n_jobs: int | None) -> Floats:
    """``X @ w.T``, with no more threads than ``n_jobs``."""
    if not (isinstance(X, np.ndarray) and isinstance(w, np.ndarray)):
        return safe_sparse_dot(X, w.T, dense_output=True)
    if len(X) * w.size < MOST_UNTHREADED:
        return X @ w.T
    with parallel.threads(n_jobs):
        cost = 0.4 * X.shape[1] + w.size / 10
        spans = parallel.spans(len(X), int(LEAST_SHARED / cost) + 1, cost)
        return np.concatenate(parallel.share(lambda span: X[slice(*span)] @ w.T, spans))


class Expansion:
    """``k(X, vectors) @ weights.T + intercepts``, with one row of ``weights`` for each machine."""

    def __init__(
        self,
        kernel: Any,
        vectors: Samples,
        support: Indices,
        weights: Any,
        intercepts: Floats,
        balanced: bool,
    ) -> None:
        self.weights, self.intercepts = weights, intercepts
        self.everyone, self.w = np.arange(len(support)), None
        self.gram: Gram | None = None
        machines = len(intercepts)
        if type(kernel) is Linear and (machines - 1) * vectors.shape[1] <= 16 * MOST_HELD:
            w = normals(weights, vectors, balanced)
            self.w = np.ascontiguousarray((w.toarray() if sparse.issparse(w) else w).T)
        elif not len(support):
            pass
        elif isinstance(kernel, str):
            self.gram = StoredColumns(support.astype(np.intp))
        else:
            self.gram = (
                kernel.gram(vectors) if isinstance(kernel, Kernel) else CalledGram(kernel, vectors)
            )

    def __call__(self, X: Samples, then: Callable[[Floats], Any] = lambda values: values) -> Any:
        """``then`` of the machines' values."""
        return self._in_batches(X, lambda batch: then(self._values(batch)))

    def decide(self, X: Samples, choose: Callable[[Floats], Indices], lead: Lead) -> Indices:
        """``self(X, choose)``, in float32 wherever its rounding cannot change the choice."""
        n, gram = X.shape[0], self.gram
        worthwhile = gram and n >= WIDTH and n * gram.shape[0] * gram.cost > LEAST_SCREENED
        if not (worthwhile and (screen := self._screen)):
            return self(X, choose)

        pays = True

        @np.errstate(all="ignore")  # what overflows is in doubt, and is left to float64
        def sure_choices(batch: Samples) -> Indices:
            nonlocal pays
            if not pays:
                return np.full(batch.shape[0], -1)
            rough, errors = screen.against(batch)
            values = self._sums(rough, screen.weights, len(errors)) + self.intercepts
            choices = choose(values)
            sure = (lead(values, choices) > errors) & np.isfinite(values).all(axis=1)
            pays &= sure.mean() > LEAST_SURE
            return np.where(sure, choices, -1)

        choices = self._in_batches(X, sure_choices)
        if len(doubtful := (choices < 0).nonzero()[0]):
            choices[doubtful] = self(X[doubtful] if len(doubtful) < n else X, choose)
        return choices

    @functools.cached_property
    def _screen(self) -> Screen | None:
        screen = screen_for(self.gram, self.weights)
        return screen if screen and screen.floor < 1 else None  # the size of a margin

    @np.errstate(under="ignore")
    def _in_batches(self, X: Samples, task: Callable[[Samples], Any]) -> Any:
        """``task`` of a few samples at a time, so that memory is bounded."""
        n, machines = X.shape[0], len(self.intercepts)
        if n == 1:
            return task(X)
        entries = X.size / n
        held = 4 * machines + entries * (self.gram is not None)
        most = MOST_HELD / held
        if machines > 1 and self.gram:  # several machines read one stored block
            most = min(most, max(32, MOST_HELD / len(self.everyone)))
        most = max(int(most), 1)
        cost = len(self.everyone) * self.gram.cost if self.gram else entries * machines
        batches = [
            slice(first, min(first + most, last))
            for start, last in parallel.spans(n, min(most, WIDTH), cost + 30 * machines)
            for first in range(start, last, most)
        ]
        if len(batches) == 1:
            return task(X)
        return np.concatenate(parallel.share(lambda rows: task(X[rows]), batches))

    def _values(self, X: Samples) -> Floats:
        if self.w is not None:
            values = X @ self.w
        elif self.gram is None:
            values = np.zeros((X.shape[0], 1))
        else:
            values = self._sums(self.gram.against(X), self.weights, X.shape[0])
        if not np.isfinite(values).all():
            raise ValueError("The kernel's values overflow on X. Scale it as the training data.")
        return values + self.intercepts

    def _sums(self, gram: Gram, weights: Any, samples: int) -> Floats:
        columns = np.arange(samples)
        if len(self.intercepts) == 1:
            return gram.apply(weights[0], self.everyone, columns)[:, None]
        return (weights @ gram.block(self.everyone, columns)).T


# Kept beside each model and not in it, so that its pickle stays plain. They are found by its id,
# for a subclass that defines == cannot be hashed.
_remembered: dict[int, tuple[Sequence[Any], Expansion]] = {}


def remembered(model: Any, parts: Sequence[Any], pack: Callable[[], Expansion]) -> Expansion:
    """The model's expansion, packed again only if one of its ``parts`` has been replaced."""
    made_from, expansion = _remembered.get(id(model), ((), None))
    if expansion is None:
        weakref.finalize(model, _remembered.pop, id(model), None)
    if expansion is None or any(a is not b for a, b in zip(parts, made_from, strict=True)):
        expansion = pack()
        _remembered[id(model)] = parts, expansion
    return expansion


def widened(vectors: Any, width: int) -> Any:
    """A model file does not say how many features there are. Those that it omits are zero."""
    n, used = vectors.shape
    if width < used:
        raise ValueError(
            f"X has {width} features, but the model uses {used}. If X came from "
            f"load_svmlight_file, pass it n_features={used}."
        )
    return type(vectors)((vectors.data, vectors.indices, vectors.indptr), (n, width))
