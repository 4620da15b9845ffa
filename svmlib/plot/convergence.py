"""How the duality gap closes as a solver works."""

import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from svmlib.arrays import EPSILON
from svmlib.estimators.kernel_machine import KernelMachine
from svmlib.estimators.trace import Step
from svmlib.plot.fitted import final_step
from svmlib.plot.style import plain


def convergence(
    run: Any,
    X: Any = None,
    y: Any = None,
    *,
    ax: Axes | None = None,
    sample_weight: Any = None,
    label: str | None = None,
    **style: Any,
) -> Axes:
    r"""Draw the duality gap against the solver's steps, both on logarithmic scales.

    .. math:: \text{gap} = P - D

    A trace gives every step. A model is copied and stopped by ``max_iter`` after 1, 2, 3, 4, 6, 8,
    11, … steps, which takes up to about ten times as long as one fit. With several machines, the
    curve is the sum of their gaps against the most steps that any took. A gap below rounding error
    is drawn at that level. The infinite gap of a hard margin that does not yet separate is omitted.

    Derived in :ref:`chapter-fast`.

    Parameters
    ----------
    run : iterable of Step, or estimator
        What :func:`svmlib.trace` yields; or an ``SVC``, ``NuSVC``, ``SVR``, ``NuSVR`` or
        ``OneClassSVM``, fitted or not; or a pipeline or fitted search that ends in one. It is not
        changed.
    X, y : array-like, optional
        The data to train a model on.
    ax : Axes, optional
        Where to draw; the current axes by default.
    sample_weight : array-like, optional
        Weights for the model's ``fit``.
    label : str, optional
        What :func:`legend` calls the curve, as plain text.
    **style
        Passed to :meth:`~matplotlib.axes.Axes.plot`.

    Examples
    --------
    >>> from svmlib import SVC, datasets, trace
    >>> from svmlib.plot import convergence
    >>> X, y = datasets.rings()
    >>> ax = convergence(trace(SVC(), X, y), label="pair by pair")
    >>> ax = convergence(SVC(solver="interior-point"), X, y, label="Newton")
    >>> [bool(curve.get_ydata()[-1] < 0.01) for curve in ax.lines]
    [True, True]
    """
    if hasattr(run, "fit"):
        states = _stopped_early(run, X, y, sample_weight)
        style = {"marker": "o", "markersize": 3.5, **normalize_kwargs(style, Line2D)}
    else:
        states = dict(enumerate(run, start=1)) if isinstance(run, Iterable) else {}
        if not states or not all(isinstance(state, Step) for state in states.values()):
            raise ValueError("convergence needs a model, or a trace that has steps left to give.")
    gaps = np.array([max(s.gap, EPSILON * (abs(s.dual) or 1)) for s in states.values()])
    finite = np.isfinite(gaps)
    ax = ax or plt.gca()
    ax.loglog(np.array(list(states))[finite], gaps[finite], label=label and plain(label), **style)
    ax.set(xlabel="steps", ylabel="duality gap $P - D$")
    return ax


def _stopped_early(model: Any, X: Any, y: Any, sample_weight: Any) -> dict[int, Any]:
    """The certificate of a fresh fit at each of a rising series of step counts."""
    machine = final_step(model)
    if not isinstance(machine, KernelMachine):
        kind = f"{type(machine).__module__}.{type(machine).__name__}"
        raise ValueError(f"convergence needs one of svmlib's kernel machines, not {kind}.")
    if X is None:
        raise ValueError("convergence trains the model again, so it needs the data: pass X and y.")
    while model is not machine:
        if isinstance(model, Pipeline) and len(model) > 1:
            X = clone(model[:-1]).fit_transform(X, y)
        model = model[-1] if isinstance(model, Pipeline) else model.best_estimator_
    machine = clone(machine)
    idle = {"probability", "verbose", "warm_start"} & set(machine.get_params())
    machine.set_params(**dict.fromkeys(idle, False))

    def fit() -> tuple[int, Any]:
        machine.fit(X, y, sample_weight=sample_weight)
        return max(int(np.max(machine.n_iter_)), 1), machine.certificate_

    last, final = fit()
    budgets = np.unique(np.round(2 ** np.arange(0, np.log2(last), 0.5)).astype(int))
    states = {}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for budget in budgets.tolist():
            machine.set_params(max_iter=budget)
            states[budget] = fit()[1]
    return states | {last: final}
