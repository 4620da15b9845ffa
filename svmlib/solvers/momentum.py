"""Momentum for SMO: now and then repeat all the recent steps at once, as far as that gains.

On a long ridge SMO zigzags, and what is left of a few dozen steps points along the ridge. The
change in the gradient over those steps is known, so the repeat reads no row of ``K``, except for a
multiplier that is cut short.
"""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import inlined
from svmlib.vectorising import larger, plus, tag_of, tagged, unsigned

#: A block that is done within this many steps has no ridge, and momentum would only cost.
PLAIN_STEPS = 100

#: The multipliers and the gradient when they last coasted, and room for the next change in each.
Trail = tuple[Floats, Floats, Floats, Floats]


@inlined
def interval(n: int) -> int:
    """The steps between two coasts in a block of ``n``, as measured."""
    return 16 + n // 16


@inlined
def share_to_take(slope: float, bend: float) -> float:
    """All of an uphill move if that is any gain, which keeps its speed; or else its best part."""
    return 1.0 if 2 * slope > bend else slope / bend


@inlined
def trail_from(beta: Floats, gradient: Floats) -> Trail:
    n, real = len(beta), gradient.dtype
    last_beta, last_gradient = np.empty(n), np.empty(n, real)
    for k in range(n):
        last_beta[k], last_gradient[k] = beta[k], gradient[k]
    return last_beta, last_gradient, np.empty(n), np.empty(n, real)


@inlined
def coast(
    K: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    groups: int,
    trail: Trail,
) -> None:
    """Move on, in place. Only rows of multipliers that have moved since the last time are read."""
    last_beta, last_gradient, move, outputs = trail
    n = len(beta)
    for k in range(n):
        move[k] = -larger(-larger(beta[k] - last_beta[k], lower[k] - beta[k]), beta[k] - upper[k])
    for g in range(groups):
        _balance(move, group, g)
    for k in range(n):
        outputs[k], last_gradient[k] = last_gradient[k] - gradient[k], gradient[k]
    for r in range(n):
        cut = move[r] - (beta[r] - last_beta[r])
        if cut:
            for k in range(n):
                outputs[k] += K.dtype.type(cut) * K[r, k]
    slope = bend = 0.0
    for k in range(n):
        slope, bend = plus(slope, move[k] * gradient[k]), plus(bend, move[k] * outputs[k])
        last_beta[k] = beta[k]
    if not slope > 0:
        return
    share = share_to_take(slope, bend)
    for k in range(n):
        now, change, low, high = beta[k], share * move[k], lower[k], upper[k]
        beta[k] = high if change >= high - now else low if change <= low - now else now + change
    for k in range(n):
        gradient[k] -= K.dtype.type(share) * outputs[k]


@inlined
def _balance(move: Floats, group: Indices, g: int) -> None:
    """Make the moves in group ``g`` sum to zero, by shortening the longest."""
    excess = 0.0
    for k in range(len(move)):
        excess = plus(excess, move[k] * (group[k] == g))
    sign, excess = (1.0, excess) if excess > 0 else (-1.0, -excess)
    while excess > 0:
        best = -1.0
        for k in range(len(move)):
            best = larger(best, tagged(sign * move[k] * (group[k] == g), k))
        longest = unsigned(tag_of(best))
        cut = min(excess, sign * move[longest] * (group[longest] == g))
        if not cut > 0:
            return
        move[longest], excess = move[longest] - sign * cut, excess - cut
