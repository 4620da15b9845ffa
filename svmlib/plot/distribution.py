"""The distribution of margins: a picture of a model that works in any number of dimensions."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from svmlib.plot.kinds import KINDS, point_kinds
from svmlib.plot.style import INK, class_styles, plain


def margin_histogram(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    ax: Axes | None = None,
    by: str = "kind",
    bins: int = 30,
    sample_weight: ArrayLike | None = None,
) -> Axes:
    r"""Draw a histogram of the margins, with the boundary at 0 and the edge of the band at 1.

    .. math:: m_i = y_i f(\mathbf{x}_i)

    Free support vectors all have a margin of 1, so they are counted by a stem and not a bar.

    Derived in :ref:`chapter-tuning`.

    Parameters
    ----------
    model : fitted estimator
        A two-class classifier, or a pipeline or search that ends in one.
    X, y : array-like
        The points and their labels.
    ax : Axes, optional
        Where to draw; the current axes by default.
    by : {"kind", "class"}
        What the colours show. ``"kind"`` is :func:`point_kinds`, which needs an ``SVC`` and its
        training set. ``"class"`` takes any points, and any model with a ``decision_function``.
    bins : int
        About how many bars to draw.
    sample_weight : array-like, optional
        The weights that the model was trained with. They decide the kinds, and not the heights.

    Examples
    --------
    >>> from svmlib import SVC, datasets
    >>> from svmlib.plot import margin_histogram
    >>> X, y = datasets.forty_points()
    >>> ax = margin_histogram(SVC(kernel="linear").fit(X, y), X, y)
    >>> float(sum(bar.get_height() for bar in ax.patches))  # and 3 on the stem
    37.0
    """
    check_is_fitted(model)
    labels = column_or_1d(y)
    classes = np.asarray(getattr(model, "classes_", ()))
    check_consistent_length(X, labels)
    if len(classes) != 2 or not np.isin(labels, classes).all():
        raise ValueError(
            f"Margins need a model of two classes and labels among them; it has {classes.tolist()}."
        )
    margins = np.where(labels == classes[1], 1, -1) * model.decision_function(X)
    if by == "kind":
        kinds = point_kinds(model, X, y, sample_weight=sample_weight)
        groups = {name: (kinds == kind, colour) for kind, (name, colour, _) in KINDS.items()}
    elif by == "class":
        styles = class_styles(classes)
        groups = {plain(name): (labels == name, colour) for name, (colour, _) in styles.items()}
    else:
        raise ValueError(f"by must be 'kind' or 'class'; got {by!r}.")
    ax = ax or plt.gca()
    low, high = min(margins.min(), -0.2), max(margins.max(), 1.2)
    # A power of two puts edges at 0 and, unless the bars are wider than the band, at 1.
    width = 2 ** np.round(np.log2((high - low) / bins))
    edges = width * np.arange(np.floor(low / width), np.ceil(high / width) + 1)
    stacked = np.zeros(len(edges) - 1)
    for name, (chosen, colour) in groups.items():
        if not chosen.any():
            continue
        if name == KINDS["free"][0]:
            ax.plot([1, 1], [0, chosen.sum()], "-o", color=colour, markevery=[1], label=name)
            continue
        counts = np.histogram(margins[chosen], edges)[0]
        look: dict[str, Any] = {"color": colour, "edgecolor": "white", "linewidth": 0.4}
        ax.bar(edges[:-1], counts, width, stacked, align="edge", label=name, **look)
        stacked = stacked + counts
    ax.axvline(0, color=INK, linewidth=1)
    ax.axvline(1, color=INK, linewidth=1, linestyle="--")
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.use_sticky_edges = False
    ax.set(xlabel=r"margin $y f(\mathbf{x})$", ylabel="points", ylim=(0, None))
    return ax
