"""A regressor on one feature: its curve and, for an SVM, its tube and support vectors."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.utils import check_X_y
from sklearn.utils.validation import check_is_fitted

from svmlib.arrays import as_dense
from svmlib.plot.fitted import final_step, is_svm_regressor, with_feature_names
from svmlib.plot.scatter import rings
from svmlib.plot.style import BLUE, INK, plain


def tube(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    epsilon: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw points, a regressor's curve, and the tube :math:`|y - f(x)| \\le \\varepsilon`.

    The curve spans the view if that is fixed, and otherwise the points.

    Derived in :ref:`chapter-regression`.

    Parameters
    ----------
    model : fitted estimator
        Any regressor on one feature, or a pipeline or search that ends in one.
    X : array-like or sparse matrix of shape (n, 1)
        The inputs. Support vectors are ringed when these are the training points.
    y : array-like of shape (n,)
        Their targets.
    epsilon : float, optional
        The tube's half-width. By default it is an SVM's own, which a ``NuSVR`` shows only through
        its training points. Other models get no tube.
    ax : Axes, optional
        Where to draw; the current axes by default.

    Examples
    --------
    >>> from svmlib import SVR, datasets
    >>> from svmlib.plot import tube
    >>> X, y = datasets.noisy_curve()
    >>> tube(SVR(epsilon=0.2).fit(X, y), X, y).get_legend_handles_labels()[1]
    ['prediction', 'tube', 'support vector']
    """
    check_is_fitted(model)
    if not is_regressor(model):
        raise ValueError(f"{type(model).__name__} is not a regressor. Draw it with plot.decision.")
    if epsilon is not None and not 0 <= epsilon < np.inf:
        raise ValueError(f"epsilon must be finite and not negative, but is {epsilon}.")
    inputs, targets = check_X_y(X, y, accept_sparse=True, dtype=float, y_numeric=True)
    if inputs.shape[1] != 1:
        raise ValueError(f"Only one feature can be drawn, but X has {inputs.shape[1]}.")
    x = as_dense(inputs).ravel()

    def predict(at: np.ndarray) -> np.ndarray:
        return np.ravel(model.predict(with_feature_names(model, at[:, None])))

    machine = final_step(model)
    errors = abs(targets - predict(x))
    support = _support(machine, errors)
    if epsilon is None:
        epsilon = _half_width(machine, errors[support])

    ax = ax or plt.gca()
    left, right = (x.min(), x.max()) if ax.get_autoscalex_on() else ax.get_xlim()
    grid = np.linspace(left, right, 400)
    curve = predict(grid)
    ax.plot(grid, curve, color=INK, label="prediction")
    if epsilon > 0:
        edges = curve - epsilon, curve + epsilon
        ax.fill_between(grid, *edges, color=INK, alpha=0.09, linewidth=0, label="tube")
        ax.plot(grid, np.transpose(edges), color=INK, linestyle="--", linewidth=1)
    ax.scatter(x, targets, s=26, color=BLUE, edgecolor="white", linewidth=0.5, zorder=3)
    if len(support):
        rings(np.c_[x, targets][support], ax=ax, s=75, linewidth=0.8, label="support vector")
    names = getattr(X, "columns", [None])[0], getattr(y, "name", None)
    for axis, name, default in zip((ax.xaxis, ax.yaxis), names, ("$x$", "$y$"), strict=True):
        axis.set_label_text(axis.get_label_text() or (plain(name) if name else default))
    return ax


def _support(machine: Any, errors: np.ndarray) -> np.ndarray:
    """The support vectors' rows if these are the training points, where they err the most."""
    if getattr(machine, "shape_fit_", (0,))[0] == len(errors):
        chosen = np.isin(np.arange(len(errors)), machine.support_)
        slack = 2 * machine.tol + 1e-3 * errors.max()
        if errors[~chosen].max(initial=0) <= errors[chosen].min(initial=np.inf) + slack:
            return machine.support_
    return np.empty(0, int)


def _half_width(machine: Any, support_errors: np.ndarray) -> float:
    """The machine's ε, or NaN. Other regressors' parameters of that name mean other things."""
    if not is_svm_regressor(machine):
        return np.nan
    return float(getattr(machine, "epsilon", min(support_errors, default=np.nan)))
