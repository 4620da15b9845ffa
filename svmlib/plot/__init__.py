"""Figures for fitted models, in the book's style, and figures with sliders.

Every drawing function takes an optional ``ax``, draws on the current axes without one, and returns
the axes, so that calls stack as layers. Needs the ``plot`` extra.
"""

from svmlib.extras import extra

with extra("plot"):
    from svmlib.plot.controls import MAX_FRAMES, Choice, Slider
    from svmlib.plot.convergence import convergence
    from svmlib.plot.distribution import margin_histogram
    from svmlib.plot.explorable import Explorable, explore
    from svmlib.plot.geometry import arrow, band, label, line, plane
    from svmlib.plot.gram import gram
    from svmlib.plot.kinds import KINDS, point_kinds, points_by_kind
    from svmlib.plot.models import boundary, decision, margins, regions, support_vectors
    from svmlib.plot.path import path
    from svmlib.plot.playground import Playground
    from svmlib.plot.scatter import points, rings
    from svmlib.plot.score_map import score_map
    from svmlib.plot.style import (
        BLUE,
        GREEN,
        GREY,
        INK,
        MARKERS,
        ORANGE,
        PALETTE,
        PURPLE,
        RED,
        SIGNED,
        axes,
        legend,
        use_style,
    )
    from svmlib.plot.tube import tube

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "KINDS",
    "MARKERS",
    "MAX_FRAMES",
    "ORANGE",
    "PALETTE",
    "PURPLE",
    "RED",
    "SIGNED",
    "Choice",
    "Explorable",
    "Playground",
    "Slider",
    "arrow",
    "axes",
    "band",
    "boundary",
    "convergence",
    "decision",
    "explore",
    "gram",
    "label",
    "legend",
    "line",
    "margin_histogram",
    "margins",
    "path",
    "plane",
    "point_kinds",
    "points",
    "points_by_kind",
    "regions",
    "rings",
    "score_map",
    "support_vectors",
    "tube",
    "use_style",
]
