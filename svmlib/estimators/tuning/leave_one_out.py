"""Exact leave-one-out: a point that is no support vector can go without changing the machine."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from svmlib import parallel
from svmlib.arrays import Floats, Indices
from svmlib.estimators.inputs import check_labels, check_targets
from svmlib.estimators.svc import SVC
from svmlib.estimators.svr import SVR
from svmlib.estimators.tuning.held_out import answering
from svmlib.estimators.tuning.path import unfitted
from svmlib.kernels.gram import Gram
from svmlib.kernels.views import Submatrix
from svmlib.solvers.start import Start
from svmlib.solvers.store import stored


@dataclass(frozen=True)
class HeldOut:
    """What :func:`leave_one_out` found for each row, from the model trained without that row.

    Derived in :ref:`chapter-tuning`.

    Attributes
    ----------
    predictions : ndarray
        The labels or values that ``predict`` gives.
    decision_values : ndarray
        What ``decision_function`` gives. In regression, the predictions.
    refits : int
        How many binary machines had to be trained again.
    model : SVC or SVR
        The model trained on all the rows.

    Examples
    --------
    >>> from svmlib import SVC, leave_one_out
    >>> X, y = [[0], [1], [4], [5]], [0, 0, 1, 1]
    >>> leave_one_out(SVC(kernel="linear"), X, y).refits
    2
    """

    predictions: Any
    decision_values: Floats
    refits: int
    model: Any


def leave_one_out(model: SVC | SVR, X: Any, y: Any, sample_weight: Any = None) -> HeldOut:
    r"""Predict each row from all the others, training again only where that can matter.

    .. math:: \alpha_i = 0 \quad \Rightarrow \quad f^{(-i)} = f

    So only support vectors are refitted, each from a warm start. If none of them is free, ``b`` is
    the middle of an interval, and the two points that may hold its ends are refitted as well.

    ``gamma="scale"`` and ``class_weight="balanced"`` are settled once, from all the rows.

    Derived in :ref:`chapter-tuning`.

    Parameters
    ----------
    model : SVC or SVR
        Supplies the parameters, and is not modified. ``probability=True`` is refused.
    X, y, sample_weight
        As for ``model.fit``. A row leaves with all its weight, and its duplicates stay.

    Returns
    -------
    HeldOut

    Examples
    --------
    >>> from svmlib import SVC, leave_one_out
    >>> X, y = [[0], [1], [2], [3], [7], [8]], [0, 0, 0, 1, 1, 1]
    >>> leave_one_out(SVC(kernel="linear", C=100), X, y).predictions
    array([0, 0, 0, 0, 1, 1])
    """
    fitted = unfitted(model)
    if getattr(fitted, "probability", False):
        raise ValueError("leave_one_out works on margins. Set probability=False.")
    samples, row_weights = fitted._check(X, sample_weight)
    if classifies := isinstance(fitted, SVC):
        classes, targets, factors = check_labels(y, row_weights, fitted.class_weight)
        row_weights = row_weights * (targets >= 0)
        counts = np.bincount(targets[row_weights > 0])
        if counts.min() < 2:
            lone = classes.tolist()[counts.argmin()]
            raise ValueError(f"Class {lone!r} has only one row, so that row cannot be left out.")
    else:
        targets = check_targets(y, len(row_weights))
        if np.count_nonzero(row_weights) < 2:
            raise ValueError("leave_one_out needs at least two rows with a weight above zero.")
    values = fitted.fit(X, y, sample_weight)._evaluate(X, np.array)
    converged: list[bool] = []
    with parallel.threads(fitted.n_jobs):
        data, _, gram = fitted._prepare(samples, targets, row_weights)
        seeds = copy.copy(fitted).set_params(warm_start=True)._seeds(data)
        scale = factors[data.y] if classifies else np.ones(len(data.y))
        for m in range(values.shape[1]):
            points, labels, rows = np.arange(len(data.y)), data.y, 0
            if classifies:
                edges = data.y.searchsorted(np.arange(len(classes) + 1))
                points, labels, rows, _ = fitted._fitted_scheme.members(range(m, m + 1), edges)
            weights, beta = (data.weights * scale)[points], seeds[rows, points]
            machine = _Refits(fitted, Submatrix(gram, points), labels, weights, beta)
            places = machine.influential(values[data.first[points], m])
            leaving = np.isin(data.point, points[places]).nonzero()[0]
            owners = data.point[leaving]
            cases = np.c_[points.searchsorted(owners), row_weights[leaving] * scale[owners]]
            cases, case_of = np.unique(cases, axis=0, return_inverse=True)
            found = parallel.share(machine.without, cases.tolist())
            values[leaving, m] = np.array([value for value, _ in found])[case_of.ravel()]
            converged += [done for _, done in found]
    if not all(converged):
        warnings.warn(
            f"{converged.count(False)} of the {len(converged)} refits stopped short of the "
            "optimum. Scale the features, lower C, or raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=2,
        )
    with answering(fitted, X, values):
        predictions = fitted.predict(X)
        decision_values = fitted.decision_function(X) if classifies else predictions
    return HeldOut(predictions, decision_values, len(converged), fitted)


class _Refits:
    """One binary machine with the coefficients ``beta``, ready to lose one row at a time."""

    def __init__(self, model: Any, gram: Gram, y: Floats, weights: Floats, beta: Floats) -> None:
        self.formulation, self.settings = model._formulation(), model._settings()
        store = stored(gram, self.settings.room)
        self.gram = store.gram if store else gram
        self.settings.room /= parallel.cores()
        self.y, self.weights, self.beta = y, weights, beta
        self.classifies = isinstance(model, SVC)

    def influential(self, values: Floats) -> Indices:
        """The points whose leaving can change the machine, given its ``values`` at all of them."""
        support, caps = self.beta.nonzero()[0], self.formulation.C * self.weights
        sizes = abs(self.beta)
        # One that only rounding keeps from a bound does not count as free.
        if ((1e-12 * sizes.sum() < sizes) & (sizes < caps * (1 - 1e-6))).any():
            return support
        # Nothing pins b. Of the idle points, the nearest to violating on each side may bound it.
        ends = []
        for side in 1, -1:
            idle = ((self.beta == 0) & ((self.y == side) | (not self.classifies))).nonzero()[0]
            if len(idle):
                ends.append(idle[(side * (self.y - values))[idle].argmax()])
        return np.append(support, ends).astype(np.intp)

    def without(self, case: list[float]) -> tuple[float, bool]:
        """The value at a point once it has lost some weight, and whether that fit converged."""
        point, weights = int(case[0]), self.weights.copy()
        weights[point] -= case[1]
        kept = weights.nonzero()[0]
        seed = np.clip(self.beta[kept], *np.outer([-1, 1], self.formulation.C * weights[kept]))
        machine = self.formulation.fit(
            Submatrix(self.gram, kept), self.y[kept], weights[kept], self.settings, Start(seed)
        )
        value = self.gram.apply(machine.coefficients, kept, np.array([point]))[0]
        return value + machine.intercept, machine.certificate.converged
