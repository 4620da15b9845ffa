"""The map of a search's scores over C and γ."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from svmlib.plot.style import BLUE, RED, plain

_SCORES = LinearSegmentedColormap.from_list("scores", ["white", "#c5dbee", BLUE])
#: An axis labels at most this many values.
_MOST_TICKS = 7


def score_map(
    search: Any, *, ax: Axes | None = None, metric: str | None = None, floor: float | None = None
) -> Axes:
    """Colour each C and γ by its mean held-out score, and star the search's choice.

    If other parameters were searched too, each cell shows its best score over them.

    Derived in :ref:`chapter-tuning`.

    Parameters
    ----------
    search : fitted search
        An ``SVCCV``, an ``SVRCV`` or a ``GridSearchCV``, or a pipeline that ends in one. Its
        parameters may have a prefix, as in ``svc__C``. Without a γ the map has one row.
    ax : Axes, optional
        Where to draw; the current axes by default.
    metric : str, optional
        Which of several scorers to show; by default the one that ``refit`` names.
    floor : float, optional
        Lower scores share the faintest colour. By default the middling score is about halfway up
        the scale, so that a few hopeless cells do not hide the differences among the good ones.

    Examples
    --------
    >>> from svmlib import SVCCV, datasets
    >>> from svmlib.plot import score_map
    >>> search = SVCCV(Cs=[1, 10], gammas=[0.1, 1, 10]).fit(*datasets.rings())
    >>> score_map(search).images[0].get_array().shape
    (3, 2)
    """
    while isinstance(search, Pipeline):
        search = search[-1]
    check_is_fitted(search)
    if not hasattr(search, "cv_results_"):
        raise ValueError(f"{type(search).__name__} is not a search: it has no cv_results_.")
    results = search.cv_results_
    names = [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]
    metric = metric or (search.refit if search.refit in names else names[0])
    if metric not in names:
        raise ValueError(f"metric must be one of {names}; got {metric!r}.")
    Cs, across = _levels(results["params"], "C")
    gammas, up = _levels(results["params"], "gamma")
    if Cs == [None]:
        raise ValueError("The search did not vary C, so it has no map.")
    scores = np.full((len(gammas), len(Cs)), np.nan)
    np.fmax.at(scores, (up, across), results[f"mean_test_{metric}"])
    known = scores[np.isfinite(scores)]
    if not known.size:
        raise ValueError("The search has no finite score to draw.")
    if floor is None:
        others = known[known < known.max()] if np.ptp(known) else known
        floor = max(known.min(), 2 * np.median(others) - known.max())
    ax = ax or plt.gca()
    image = ax.imshow(scores, _SCORES, origin="lower", aspect="auto", vmin=floor, vmax=known.max())
    extend = "min" if floor > known.min() else "neither"
    ax.figure.colorbar(image, ax=ax, label=f"held-out {plain(metric)}", extend=extend)
    if (best := getattr(search, "best_index_", None)) is not None:
        ax.scatter(across[best], up[best], 170, RED, marker="*", edgecolor="white", label="chosen")
    for axis, levels in (ax.xaxis, Cs), (ax.yaxis, gammas):
        step = -(-len(levels) // _MOST_TICKS)
        axis.set_ticks(range(0, len(levels), step), [_name(level) for level in levels[::step]])
    ax.set(xlabel="$C$", ylabel="" if gammas == [None] else r"$\gamma$")
    return ax


def _levels(candidates: Sequence[dict[str, Any]], name: str) -> tuple[list[Any], list[int]]:
    """A parameter's distinct values, numbers first and rising, and each candidate's place there."""
    keys = {key for each in candidates for key in each if key.split("__")[-1] == name}
    if len(keys) > 1:
        raise ValueError(f"The search varied more than one {name}: {sorted(keys)}.")
    values: list[Any] = [each.get(min(keys, default=name)) for each in candidates]
    words = sorted({v for v in values if v is None or isinstance(v, str)}, key=str)
    levels = sorted(set(values) - set(words)) + words
    return levels, [levels.index(value) for value in values]


def _name(level: Any) -> str:
    if level is None or isinstance(level, str):
        return plain(level or "–")
    return f"{level:.0f}" if 100 <= level < 1e5 else f"{level:.2g}"
