"""The view of the plane, and lines, arrows and labels in it. Nothing here knows about models."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from svmlib.arrays import as_dense
from svmlib.plot.style import INK, plain

Interval = tuple[float, float]


def plane(xlim: Interval, ylim: Interval, *, ax: Axes | None = None) -> Axes:
    """Fix the view on a rectangle of the plane, with equal scales and labelled axes.

    Call it first: regions and boundaries fill the view that they find. Without it, the first
    points drawn choose the view.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    xlim, ylim : (float, float)
        The ranges of the two features.
    ax : Axes, optional
        Where to draw; the current axes by default.

    Examples
    --------
    >>> from svmlib.plot import plane
    >>> plane((0, 4), (0, 3)).get_xlabel()
    '$x_1$'
    """
    ax = ax or plt.gca()
    ax.set(xlim=xlim, ylim=ylim, aspect="equal")
    for axis, name in (ax.xaxis, "$x_1$"), (ax.yaxis, "$x_2$"):
        axis.set_label_text(axis.get_label_text() or name)
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return ax


def line(w: ArrayLike, b: float, *, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw the line :math:`\\mathbf{w} \\cdot \\mathbf{x} + b = 0`, vertical or not.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    w : array-like of shape (2,)
        The normal.
    b : float
        The bias.
    ax : Axes, optional
        Where to draw; the current axes by default.
    **style
        Passed to :meth:`~matplotlib.axes.Axes.axline`.

    Examples
    --------
    >>> from svmlib.plot import line, plane
    >>> ax = line([-2, 2], 1, ax=plane((0, 4), (0, 3)))
    """
    ax = ax or plt.gca()
    foot, along = _foot_and_direction(w, b)
    style = {"color": INK, **normalize_kwargs(style, Line2D)}
    ax.axline(tuple(foot), tuple(foot + along), **style)
    return ax


def band(w: ArrayLike, b: float, *, ax: Axes | None = None, color: str = INK) -> Axes:
    """Draw a line with its margin band, :math:`|\\mathbf{w} \\cdot \\mathbf{x} + b| \\le 1`.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    w : array-like of shape (2,)
        The normal. The band's width is :math:`2 / \\|\\mathbf{w}\\|`.
    b : float
        The bias.
    ax : Axes, optional
        Where to draw; the current axes by default.
    color : str
        The colour of the lines and the shading.

    Examples
    --------
    >>> from svmlib.plot import band, plane
    >>> ax = band([-2, 2], 1, ax=plane((0, 4), (0, 3)))
    """
    ax = line(w, b, ax=ax, color=color)
    reach = 2 * np.abs([*ax.get_xlim(), *ax.get_ylim()]).max()
    corners = []
    for side in 1, -1:
        line(w, b - side, ax=ax, color=color, linestyle="--", linewidth=1.0)
        foot, along = _foot_and_direction(w, b - side)
        corners += [foot - side * reach * along, foot + side * reach * along]
    ax.add_artist(Polygon(np.array(corners), color=color, alpha=0.07, linewidth=0))
    return ax


def arrow(
    start: ArrayLike, end: ArrayLike, *, ax: Axes | None = None, color: str = INK, **style: Any
) -> Axes:
    """Draw an arrow between two points.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    start, end : array-like of shape (2,)
        Its tail and its head.
    ax : Axes, optional
        Where to draw; the current axes by default.
    color : str
        Its colour.
    **style
        Passed to :class:`~matplotlib.patches.FancyArrowPatch`; ``arrowstyle="<->"`` marks a length.

    Examples
    --------
    >>> from svmlib.plot import arrow, plane
    >>> ax = arrow([0, 0], [1, 1], ax=plane((0, 2), (0, 2)))
    """
    ax = ax or plt.gca()
    tail, head = as_points(np.array([start, end]))
    props = {"arrowstyle": "-|>", "color": color, "lw": 1.5, "shrinkA": 0, "shrinkB": 0, **style}
    ax.annotate("", head, tail, arrowprops=props, zorder=5, annotation_clip=False, in_layout=False)
    return ax


def label(
    text: str,
    at: ArrayLike,
    offset: tuple[float, float] = (0, 0),
    *,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Write a label centred near a point.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    text : str
        The label, with maths between dollar signs.
    at : array-like of shape (2,)
        The point.
    offset : (float, float)
        How far to move the label right and up, in typographic points.
    ax : Axes, optional
        Where to draw; the current axes by default.
    **style
        Passed to :meth:`~matplotlib.axes.Axes.annotate`.

    Examples
    --------
    >>> from svmlib.plot import label, plane
    >>> ax = label(r"$\\mathbf{x}_1$", [1, 1], (0, 12), ax=plane((0, 2), (0, 2)))
    """
    ax = ax or plt.gca()
    centred = {"ha": "center", "va": "center", "zorder": 6, **style}
    ax.annotate(text, as_points(np.array([at]))[0], offset, textcoords="offset points", **centred)
    return ax


def as_points(X: ArrayLike) -> np.ndarray:
    """Dense rows of two finite coordinates."""
    xy = check_array(X, accept_sparse=True, dtype=float, ensure_min_samples=0, input_name="X")
    if xy.shape[1] != 2:
        raise ValueError(f"Only two features can be drawn, but X has {xy.shape[1]}.")
    return as_dense(xy)


def view_of(X: ArrayLike, ax: Axes | None) -> Axes:
    """The axes, with their view fixed around the points unless it is fixed already."""
    ax = ax or plt.gca()
    xy = as_points(X)
    if not (ax.get_autoscale_on() and len(xy)):
        return ax
    for axis, name in zip((ax.xaxis, ax.yaxis), getattr(X, "columns", ()), strict=False):
        axis.set_label_text(plain(name))
    span = np.ptp(xy, axis=0)
    span[span == 0] = span.max() or 1.0
    # Features in different units would make a sliver of a figure at equal scales.
    comparable = span.max() < 4 * span.min()
    pad = 0.12 * (span.max() if comparable else span)
    xlim, ylim = zip(xy.min(axis=0) - pad, xy.max(axis=0) + pad, strict=True)
    plane(xlim, ylim, ax=ax).set_aspect("equal" if comparable else "auto")
    return ax


def _foot_and_direction(w: ArrayLike, b: float) -> tuple[np.ndarray, np.ndarray]:
    normal = as_points(np.reshape(w, (1, -1)))[0]
    length = np.hypot(*normal)
    if length == 0:
        raise ValueError("w is zero, so w·x + b = 0 is not a line.")
    return -b * normal / length**2, np.array([-normal[1], normal[0]]) / length
