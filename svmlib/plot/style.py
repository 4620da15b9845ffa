"""One palette, one type size and a few figure sizes for every figure."""

from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from IPython import get_ipython
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.legend import Legend
from matplotlib_inline.backend_inline import set_matplotlib_formats
from numpy.typing import ArrayLike

BLUE, ORANGE, GREEN, PURPLE, RED = "#2474b7", "#e07b1a", "#1b9474", "#8a5cb8", "#cf3e53"
INK, GREY = "#22272e", "#848d97"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, RED, "#8c6239", "#d873b4", "#3bb2d0", "#a3a51e", GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p")
#: For values with a sign: the negative class's colour, through white, to the positive class's.
SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE])

_RC: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.8,
    "axes.prop_cycle": plt.cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.figsize": (5.6, 3.9),
    "figure.titlesize": "medium",
    # Both fonts come with matplotlib, so a figure looks the same on every machine.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 12.5,
    "grid.alpha": 0.25,
    "grid.color": GREY,
    "legend.columnspacing": 1.2,
    "legend.fontsize": 11.5,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.4,
    "lines.linewidth": 1.9,
    "mathtext.fontset": "stix",
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 11,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 11,
}


def use_style() -> None:
    """Give every later matplotlib figure the book's style, and sharp images in a notebook.

    Importing :mod:`svmlib.plot` changes no setting; this does.

    Derived in :ref:`chapter-margin`.

    Examples
    --------
    >>> import matplotlib as mpl
    >>> from svmlib.plot import use_style
    >>> with mpl.rc_context():
    ...     use_style()
    ...     mpl.rcParams["font.size"]
    12.5
    """
    if get_ipython() is not None:
        # Starting the notebook's backend resets the formats, so it has to start first.
        plt.switch_backend(mpl.get_backend())
        set_matplotlib_formats("retina")
    mpl.rcParams.update(_RC)


def axes(
    columns: int = 1, rows: int = 1, *, size: tuple[float, float] | None = None, **options: Any
) -> Any:
    """Start a figure whose size suits the page, and return its axes.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    columns, rows : int
        The grid of panels. More than two columns are hard to read on a phone.
    size : (float, float), optional
        Width and height in inches. The page is 7.2 wide.
    **options
        Passed to :func:`matplotlib.pyplot.subplots`, such as ``sharey=True``.

    Returns
    -------
    Axes, or a flat array of them in reading order

    Examples
    --------
    >>> from svmlib.plot import axes
    >>> left, right = axes(2)
    """
    if size is None:
        size = _page_size(columns, rows)
    _, panels = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)
    return panels.ravel() if isinstance(panels, np.ndarray) else panels


def _page_size(columns: int, rows: int) -> tuple[float, float]:
    if columns == 1:
        return 5.6, rows * (3.9 if rows == 1 else 2.6)
    return 7.2, rows * (3.3 if columns == 2 else 0.4 + 7.2 / columns)


def legend(*, ax: Axes | None = None, columns: int = 4) -> Legend:
    """Put one legend for all of a figure's panels below them, where it hides nothing.

    Derived in :ref:`chapter-margin`.

    Parameters
    ----------
    ax : Axes, optional
        Any panel of the figure.
    columns : int
        The most entries in a row.

    Examples
    --------
    >>> from svmlib.plot import axes, legend
    >>> left, right = axes(2)
    >>> _ = left.plot([0, 1], label="gap"), right.plot([1, 0], label="gap")
    >>> [text.get_text() for text in legend().get_texts()]
    ['gap']
    """
    figure = (ax or plt.gca()).figure
    entries = {
        name: handle
        for panel in figure.axes
        for handle, name in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legends.clear()
    return figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def class_styles(classes: ArrayLike) -> dict[Any, tuple[str, str]]:
    """A colour and marker for each label. Of two, the greater is positive: a blue circle."""
    labels = np.unique(np.asarray(classes)).tolist()
    if set(labels) <= {-1, 1}:
        labels = [-1, 1]
    if len(labels) == 2:
        labels.reverse()
    n = len(PALETTE)
    return {name: (PALETTE[i % n], MARKERS[(i + i // n) % n]) for i, name in enumerate(labels)}


def plain(text: object) -> str:
    """A user's text, escaped so that matplotlib neither reads it as maths nor hides it."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped
