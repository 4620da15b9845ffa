"""Points to add, drag and remove with the mouse, and a classifier that follows them."""

import math
import os
import warnings
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backend_bases import MouseButton
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length, column_or_1d

from svmlib.estimators.svc import SVC
from svmlib.plot.canvas import RepaintedFigure, live_canvas
from svmlib.plot.controls import Choice, Control, Slider
from svmlib.plot.geometry import as_points, plane
from svmlib.plot.kinds import points_by_kind
from svmlib.plot.models import regions
from svmlib.plot.scatter import points

#: Beyond this many points, single ones cannot be told apart or picked up.
MOST_POINTS = 2000
KERNELS: dict[str, dict[str, Any]] = {
    "linear": {"kernel": "linear"},
    "quadratic": {"kernel": "poly", "degree": 2, "coef0": 1},
    "cubic": {"kernel": "poly", "degree": 3, "coef0": 1},
    "Gaussian": {"kernel": "rbf"},
    "Laplacian": {"kernel": "laplacian"},
}
#: The label that a click gives to a new point. Zero removes one instead.
_TOOLS = {"adds ● +1": 1, "adds ■ −1": -1, "removes": 0}
_STOPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]
#: A click this near a point, as a share of the view's width, is on it.
_REACH = 0.025
_SIZE, _PANEL = (6.6, 4.9), (0.09, 0.1, 0.61, 0.82)


class Playground:
    """A plane to click on, with an :class:`~svmlib.SVC` that is trained again at every change.

    Display it in a notebook. A click adds a point, dragging moves one, and a right click removes
    one. Controls choose the class, the kernel, :math:`C`, :math:`\\gamma` and a limit on the
    solver's steps. Where ``SVMLIB_STATIC`` is set, as it is for the book's site, it shows a still.

    Derived in :ref:`chapter-soft-margin`.

    Parameters
    ----------
    X, y : array-like, optional
        Up to 2,000 points of two features to start from, and their labels. Of two labels the
        greater becomes +1. The view is a square around the points.
    kernel : {"Gaussian", "linear", "quadratic", "cubic", "Laplacian"}
        The kernel chosen at first.
    C, gamma : float
        Where the sliders start. ``C=np.inf`` is the hard margin.

    Attributes
    ----------
    X, y : ndarray
        The points as they are now, and their labels ±1.
    model : SVC or None
        The classifier of those points, or None while there can be none.

    Examples
    --------
    >>> from svmlib.plot import Playground
    >>> board = Playground([[3, 3], [4, 3], [1, 1]], [1, 1, -1], kernel="linear")
    >>> board.model.coef_
    array([[0.5, 0.5]])
    >>> Playground().draw().get_title()
    'Click to add a point of each class.'
    """

    def __init__(
        self,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        kernel: str = "Gaussian",
        C: float = 1.0,
        gamma: float = 0.5,
    ) -> None:
        if kernel not in KERNELS:
            raise ValueError(f"kernel must be one of {list(KERNELS)}; got {kernel!r}.")
        if not (C > 0 and 0 < gamma < math.inf):
            raise ValueError(f"C and gamma must be positive, and gamma finite; got {C}, {gamma}.")
        self.X, self.y = self._start = _labelled_points(X, y)
        self._settings: dict[str, Any] = {"kernel": kernel, "C": C, "gamma": gamma}
        self._settings |= {"tool": 1, "steps": math.inf}
        self._view = _square_around(self.X)
        self._held: int | None = None

    @property
    def model(self) -> SVC | None:
        return self._train()[0]

    def _train(self) -> tuple[SVC | None, str]:
        """The model, and a line about it or about why there is none."""
        if not len(self.y):
            return None, "Click to add a point of each class."
        if len(set(self.y)) == 1:
            return None, "A boundary needs two classes. Add a point of the other."
        kernel, C, gamma, steps = (self._settings[k] for k in ("kernel", "C", "gamma", "steps"))
        most = -1 if math.isinf(steps) else int(steps)
        model = SVC(C=C, gamma=gamma, max_iter=most, **KERNELS[kernel])
        try:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                found = model.fit(self.X, self.y).certificate_
        except ValueError:
            if math.isfinite(C):
                raise
            return None, "No hard margin fits these points. Lower C."
        line = f"P = {found.primal:.5g},  D = {found.dual:.5g},  gap = {found.gap:.2g}"
        line = line.replace("inf", "∞").replace("-", "−")
        return model, line if found.converged else f"{line}  (unfinished)"

    def draw(self, ax: Axes | None = None) -> Axes:
        """Draw the points by kind, the boundary and the gap, on ``ax`` or on a new figure."""
        ax = ax or plt.figure(figsize=_SIZE, layout="none").add_axes(_PANEL)
        self._paint(plane(*self._view, ax=ax))
        return ax

    def _paint(self, ax: Axes) -> str:
        """Replace what is on the axes, and return the same news in words."""
        for artist in filter(None, [*ax.collections, *ax.lines, ax.get_legend()]):
            artist.remove()
        model, line = self._train()
        ax.set_title(line)
        counts = f"{np.sum(self.y > 0)} positive and {np.sum(self.y < 0)} negative points"
        if model is None:
            if len(self.y):
                points(self.X, self.y, ax=ax)
            return f"{counts}. {line}"
        points_by_kind(model, self.X, self.y, ax=regions(model, ax=ax))
        ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1), labelspacing=1.0)
        wrong = np.sum(model.predict(self.X) != self.y)
        return f"{counts}. Support vectors: {len(model.support_)}. Misclassified: {wrong}."

    def _press(self, event: Any) -> None:
        self._held = None
        if event.inaxes is None or event.dblclick:
            return
        at = np.array([event.xdata, event.ydata])
        tool = self._settings["tool"]
        distances = np.linalg.norm(self.X - at, axis=1)
        hit = distances.min(initial=math.inf) <= _REACH * np.ptp(self._view[0])
        if event.button == MouseButton.RIGHT or not tool:
            if hit:
                self.X, self.y = (np.delete(a, distances.argmin(), 0) for a in (self.X, self.y))
        elif hit:
            self._held = int(distances.argmin())
        elif len(self.y) < MOST_POINTS:
            self.X, self.y = np.vstack([self.X, at]), np.append(self.y, tool)
        event.canvas.draw_idle()

    def _drag(self, event: Any) -> None:
        if not event.buttons:  # it was let go outside the canvas
            self._held = None
        if self._held is not None and event.inaxes is not None:
            self.X = self.X.copy()
            self.X[self._held] = event.xdata, event.ydata
            event.canvas.draw_idle()

    def _controls(self) -> dict[str, Control]:
        kernel, C, gamma, steps = (self._settings[k] for k in ("kernel", "C", "gamma", "steps"))
        limits = {str(n): n for n in (1, 2, 3, 5, 10, 20, 50, 100, 200)} | {"all": math.inf}
        return {
            "tool": Choice("a click", _TOOLS, start=self._settings["tool"]),
            "kernel": Choice("kernel", list(KERNELS), start=kernel),
            "C": Slider("price C", sorted({*_STOPS, 1000, math.inf, C}), start=C),
            "gamma": Slider("γ", sorted({*_STOPS[:-2], gamma}), start=gamma),
            "steps": Slider("SMO steps", limits, start=steps),
        }

    def widget(self) -> ipywidgets.Widget:
        """The live canvas with its controls."""
        figure = RepaintedFigure(figsize=_SIZE)
        figure.set_layout_engine("none")
        status = ipywidgets.Label()
        ax = plane(*self._view, ax=figure.add_axes(_PANEL))
        figure.repaint = lambda: setattr(status, "value", self._paint(ax))
        canvas = live_canvas(figure)
        controls = self._controls()
        inputs = {name: control.widget() for name, control in controls.items()}

        def adjust(_: object = None) -> None:
            self._settings = {name: controls[name].values[inputs[name].index] for name in inputs}
            inputs["gamma"].disabled = self._settings["kernel"] == "linear"
            canvas.draw_idle()

        def button(name: str, X: np.ndarray, y: np.ndarray) -> ipywidgets.Button:
            def load(_: object) -> None:
                self.X, self.y, self._held = X, y, None
                canvas.draw_idle()

            made = ipywidgets.Button(description=name)
            made.on_click(load)
            return made

        for each in inputs.values():
            each.style.description_width = "6em"
            each.observe(adjust, "index")
        # Lambdas, since matplotlib holds a bound method only weakly.
        canvas.mpl_connect("button_press_event", lambda event: self._press(event))
        canvas.mpl_connect("motion_notify_event", lambda event: self._drag(event))
        adjust()
        buttons = [button("Clear", *_labelled_points()), button("Start again", *self._start)]
        return ipywidgets.VBox([canvas, status, *inputs.values(), ipywidgets.HBox(buttons)])

    def _ipython_display_(self) -> None:
        if os.environ.get("SVMLIB_STATIC"):
            self.draw()
            plt.show()
        else:
            display(self.widget())


def _labelled_points(X: Any = None, y: Any = None) -> tuple[np.ndarray, np.ndarray]:
    if (X is None) != (y is None):
        raise ValueError("Give both the points X and their labels y, or neither.")
    if X is None or np.shape(X)[:1] == np.shape(y) == (0,):
        return np.empty((0, 2)), np.empty(0, int)
    X, y = np.array(as_points(X), float), column_or_1d(y)
    check_consistent_length(X, y)
    if len(y) > MOST_POINTS:
        raise ValueError(f"A playground holds at most {MOST_POINTS} points; got {len(y)}.")
    classes = np.unique(y).tolist()
    if len(classes) > 2:
        raise ValueError(f"A playground has two classes, and y has {len(classes)}.")
    return X, np.where((y == classes[-1]) & (classes != [-1]), 1, -1)


def _square_around(X: np.ndarray) -> list[tuple[float, float]]:
    low, high = (X.min(axis=0), X.max(axis=0)) if len(X) else (np.zeros(2), np.zeros(2))
    reach = 0.65 * (high - low).max() or 3.0
    return [(centre - reach, centre + reach) for centre in (low + high) / 2]
