"""A smooth stand-in for the losses, and the exact minimum along a line.

A row's *share* is its β / cost. The stand-in rounds the hinge's kink off over a stretch of
``width``, and moves each row's bounds by ``width`` times the share that it had last time. The
squared losses have no kink, and can take a width of zero.
"""

from typing import NamedTuple

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.vectorising import larger, plus

#: A round ends when a step gains less than this part of what the round has gained.
ENOUGH = 0.05


class Smooth(NamedTuple):
    """An iterate. Its distances are updated, not recomputed, so small ones keep their digits."""

    under: Floats  # how far each f is below its moved floor
    over: Floats  # how far each f is above its moved ceiling
    anchor: Floats  # the shares by which the bounds were moved
    shares: Floats
    counted: Floats  # the weight that each row has in a Hessian kept between steps
    cost: Floats
    theta: Floats
    pull: Floats  # Xᵀβ, over all rows
    width: float
    stiffness: float  # share per unit of distance
    cap: float  # the largest share

    def take(self, index: Indices) -> "Smooth":
        """Copies of some rows' entries, with the same ``theta`` and ``pull``."""
        by_row = "under", "over", "anchor", "shares", "counted", "cost"
        return self._replace(**{name: getattr(self, name)[index] for name in by_row})


@compiled
def lent_curvature(cost: Floats, lift: float) -> float:
    """Where no row bends, b has no curvature. To have a direction it is lent a little."""
    return 1e-3 * cost.max() * lift**2 if len(cost) else 0.0


@inlined
def _respond(under: float, over: float, stiffness: float, cap: float) -> tuple[float, bool]:
    """A row's share, and whether its loss is curved there."""
    size = stiffness * larger(under, over)
    share = -larger(-larger(size, 0.0), -cap)
    return share if under > over else -share, share == size


@compiled
def respond(state: Smooth) -> tuple[Floats, Floats, float]:
    """Update the shares. Return the changes of β, the curved rows' costs, and the round's gain.

    The gain is what the move from the anchor is worth. It sets the accuracy that a round needs,
    so it is never put below the objective's rounding.
    """
    under, over, anchor, shares, _, cost, theta, _, width, stiffness, cap = state
    changes, curved = np.empty(len(cost)), np.empty(len(cost))
    moved = size = 0.0
    for i in range(len(cost)):
        share, bends = _respond(under[i], over[i], stiffness, cap)
        changes[i], curved[i] = cost[i] * (share - shares[i]), cost[i] * bends
        moved = plus(moved, cost[i] * (share - anchor[i]) * (share - anchor[i]))
        size = plus(size, curved[i] * share * share)
        shares[i] = share
    size /= stiffness
    for j in range(len(theta) - 1):
        size = plus(size, theta[j] * theta[j])
    return changes, curved, width * moved + 1e-24 * size


@compiled
def line_search(
    state: Smooth, direction: Floats, change: Floats, slope: float, bend: float, longest: float
) -> float:
    """Move to the minimum along ``direction``, which changes f by ``change``. Return the step.

    ``slope`` is the objective's at the start, and ``bend`` is the penalty's curvature. The slope
    is piecewise linear in the step, so Newton's method within a bracket finds its zero.
    """
    under, over, _, shares, _, cost, theta, _, _, stiffness, cap = state
    low, high, step = 0.0, np.inf, 1.0
    for _ in range(200):
        rise = curvature = 0.0
        for i in range(len(cost)):
            shift, weight = step * change[i], cost[i] * change[i]
            share, bends = _respond(under[i] - shift, over[i] + shift, stiffness, cap)
            rise = plus(rise, weight * (shares[i] - share))
            curvature = plus(curvature, weight * change[i] * bends)
        here = slope + step * bend + rise
        if abs(here) <= -0.01 * slope or (here < 0 and step == longest):
            break
        low, high = (step, high) if here < 0 else (low, step)
        step = -larger(here / (bend + stiffness * curvature) - step, -16 * step)
        if not low < step < high:
            # If only rows of tiny cost bend, the direction is too long for halving to mend.
            step = high * 1e-6 if low == 0 and high < 1e-6 else (low + high) / 2
        if high - low <= 1e-12 * low:
            break
    for i in range(len(cost)):
        under[i] -= step * change[i]
        over[i] += step * change[i]
    for j in range(len(theta)):
        theta[j] += step * direction[j]
    return step
