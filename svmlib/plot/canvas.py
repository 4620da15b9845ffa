"""A matplotlib figure as a notebook widget that reports the mouse."""

from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from svmlib.extras import extra


class RepaintedFigure(Figure):
    """Calls ``repaint`` only when the browser asks for a picture, so a drag builds no queue."""

    repaint: Callable[[], None]

    def draw(self, renderer: RendererBase) -> None:
        self.repaint()
        super().draw(renderer)


def live_canvas(figure: Figure) -> Any:
    """A widget that shows ``figure`` and reports the mouse."""
    backend = mpl.get_backend()
    with extra("plot"):
        from ipympl.backend_nbagg import Canvas, FigureManager

    mpl.use(backend)  # importing ipympl takes over every later figure of the notebook
    canvas = Canvas(figure)
    FigureManager(canvas, 0)
    canvas.toolbar_visible = canvas.header_visible = canvas.footer_visible = False
    canvas.resizable = False
    return canvas
