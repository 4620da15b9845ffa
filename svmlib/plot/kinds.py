"""The five kinds of training point that a soft margin makes, found and drawn."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from svmlib.arrays import as_dense
from svmlib.plot.fitted import final_step
from svmlib.plot.geometry import as_points, view_of
from svmlib.plot.models import boundary, margins
from svmlib.plot.scatter import points, rings
from svmlib.plot.style import GREEN, GREY, INK, PURPLE, RED

#: Each kind's entry in a legend, and the colour and shape of the outline around its points.
KINDS = {
    "outside": (r"$\alpha = 0$", GREY, "."),
    "free": (r"$0 < \alpha < C$", INK, "o"),
    "inside": (r"$\alpha = C,\ \xi < 1$", GREEN, "D"),
    "on boundary": (r"$\alpha = C,\ \xi = 1$", PURPLE, "p"),
    "misclassified": (r"$\alpha = C,\ \xi > 1$", RED, "s"),
}


def point_kinds(
    model: Any, X: ArrayLike, y: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> np.ndarray:
    r"""Name the kind of each training point, by its multiplier and its slack.

    ===================  ==========================================================
    ``"outside"``        :math:`\alpha = 0`: outside the band, or idle on its edge
    ``"free"``           :math:`0 < \alpha < C`: on the edge of the band
    ``"inside"``         :math:`\alpha = C`, :math:`\xi < 1`: in the band, correct
    ``"on boundary"``    :math:`\alpha = C`, :math:`\xi = 1` within the model's tol
    ``"misclassified"``  :math:`\alpha = C`, :math:`\xi > 1`
    ===================  ==========================================================

    Derived in :ref:`chapter-soft-margin`.

    Parameters
    ----------
    model : fitted estimator
        A two-class ``SVC`` with any kernel, scikit-learn's included, or a pipeline or search that
        ends in one. Its class weights scale each point's :math:`C`.
    X, y : array-like
        What it was trained on, in the same order, with any number of features.
    sample_weight : array-like of shape (n,), optional
        The weights that it was trained with.

    Examples
    --------
    >>> from svmlib import SVC
    >>> from svmlib.plot import point_kinds
    >>> X, y = [[-3], [-1], [-0.2], [0.2], [1]], [-1, -1, -1, 1, 1]
    >>> point_kinds(SVC(kernel="linear").fit(X, y), X, y).tolist()
    ['outside', 'free', 'inside', 'inside', 'free']
    """
    check_is_fitted(model)
    machine = final_step(model)
    labels = column_or_1d(y)
    check_consistent_length(X, labels, sample_weight)
    price = getattr(machine, "C", 0)
    binary = len(getattr(machine, "classes_", ())) == 2
    if not (price and binary and hasattr(machine, "dual_coef_")):
        raise ValueError(f"Kinds of point need an SVC fitted on two classes, not {machine}.")
    if not np.isin(labels, machine.classes_).all():
        raise ValueError(f"y has labels besides the model's, {machine.classes_.tolist()}.")
    positive = labels == machine.classes_[1]
    signed, support = as_dense(machine.dual_coef_).ravel(), machine.support_
    if np.any(support >= len(labels)) or np.any((signed > 0) != positive[support]):
        raise ValueError("X and y must be what the model was trained on, in the same order.")

    alpha = np.zeros(len(labels))
    alpha[support] = np.abs(signed)
    weights = machine.class_weight_[positive.astype(int)]
    if sample_weight is not None:
        weights = weights * column_or_1d(sample_weight)
    margin = np.where(positive, 1, -1) * model.decision_function(X)
    free = alpha / price < weights * (1 - 1e-9)
    tests = [alpha == 0, free, margin > machine.tol, margin >= -machine.tol]
    return np.select(tests, list(KINDS)[:-1], default="misclassified")


def points_by_kind(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    ax: Axes | None = None,
    sample_weight: ArrayLike | None = None,
) -> Axes:
    """Draw an SVC's boundary, margins and training points, each outlined to show its kind.

    Points that are not support vectors are faded. :func:`legend` lists the kinds that occur.

    Derived in :ref:`chapter-soft-margin`.

    Parameters
    ----------
    model, X, y, sample_weight
        As in :func:`point_kinds`, with two features.
    ax : Axes, optional
        Where to draw; the current axes by default.

    Examples
    --------
    >>> from svmlib import SVC, datasets
    >>> from svmlib.plot import points_by_kind
    >>> X, y = datasets.forty_points()
    >>> ax = points_by_kind(SVC(kernel="linear").fit(X, y), X, y)
    >>> len(ax.get_legend_handles_labels()[1])
    2
    """
    xy, labels = as_points(X), column_or_1d(y)
    kinds = point_kinds(model, X, y, sample_weight=sample_weight)
    ax = margins(model, ax=boundary(model, ax=view_of(X, ax)))
    size = float(np.clip(300 / np.sqrt(len(xy)) - 8, 6, 55))
    for idle in True, False:
        chosen = (kinds == "outside") == idle
        look: dict[str, Any] = {"s": size, "alpha": 0.4 if idle else 1.0, "label": None}
        points(xy[chosen], labels[chosen], ax=ax, classes=labels, **look)
    for kind, (name, colour, marker) in KINDS.items():
        chosen = kinds == kind
        if kind == "outside" and chosen.any():
            ax.scatter([], [], s=size, color=colour, alpha=0.4, linewidths=0, label=name)
        elif chosen.any():
            area = size * {"D": 2.9, "s": 3.1}.get(marker, 4)
            rings(xy[chosen], ax=ax, marker=marker, edgecolors=colour, s=area, label=name)
    return ax
