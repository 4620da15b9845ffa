"""Platt's sigmoid: the two numbers that turn a machine's margins into probabilities."""

import math

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.elementary import exp2
from svmlib.vectorising import larger, plus

#: Most margins want about this slope. Trying it first halves Newton's steps.
USUAL_SLOPE = 3.0
#: A Newton step that moves no logit by more than this is sure to lower the loss.
SAFE_STEP = 1.0


@compiled
def fit_sigmoids(
    margins: Floats, y: Floats, weights: Floats, counts: Floats, bounds: Indices
) -> Floats:
    """Each machine's slope and offset, for which ``expit(slope * f + offset)`` is ``P(y == 1)``.

    Machine ``m`` has the points ``bounds[m]:bounds[m + 1]``, and each fold a row of ``margins`` and
    of their ``weights``. The targets stop short of 0 and 1 by Platt's rule, from the
    ``counts[:, m]`` of positives and negatives. No slope is negative: a probability must not
    contradict its margin.
    """
    sigmoids, room = np.empty((len(bounds) - 1, 2)), np.empty((3, margins.size))
    x, targets, shares = room[0], room[1], room[2]
    for m in range(len(sigmoids)):
        high, low, n = (counts[0, m] + 1) / (counts[0, m] + 2), 1 / (counts[1, m] + 2), 0
        for k in range(bounds[m], bounds[m + 1]):
            for f in range(len(margins)):
                x[n], targets[n], shares[n] = (
                    margins[f, k],
                    high if y[k] > 0 else low,
                    weights[f, k],
                )
                n += weights[f, k] > 0
        sigmoids[m, 0], sigmoids[m, 1] = _fit(x[:n], targets[:n], shares[:n])
    return sigmoids


@inlined
def _fit(x: Floats, targets: Floats, shares: Floats) -> tuple[float, float]:
    """Newton's method. It first standardises the margins ``x`` and their ``shares``, in place."""
    total = centre = positive = negative = variance = covariance = 0.0
    for k in range(len(x)):
        total = plus(total, shares[k])
    for k in range(len(x)):
        shares[k] /= total
        centre += shares[k] * x[k]
        positive += shares[k] * targets[k]
        negative += shares[k] * (1 - targets[k])
    for k in range(len(x)):
        x[k] -= centre
        variance += shares[k] * x[k] * x[k]
        covariance += shares[k] * x[k] * targets[k]
    slope, offset, spread = 0.0, math.log(positive / negative), math.sqrt(variance)
    if not (spread > 1e-12 * abs(centre) and covariance > 0):
        return slope, offset
    reach = 0.0
    for k in range(len(x)):
        x[k] /= spread
        reach = larger(reach, abs(x[k]))
    tilt, shift = USUAL_SLOPE * spread, USUAL_SLOPE * centre - offset  # the step to try
    for _ in range(1000):
        g, h, a, b, c = _derivatives(x, targets, shares, slope + tilt, offset + shift)
        # The loss is convex, so if it is still falling it has fallen all the way.
        if g * tilt + h * shift > 0 and abs(tilt) * reach + abs(shift) > SAFE_STEP:
            tilt, shift = tilt / 2, shift / 2
            continue
        slope, offset = slope + tilt, offset + shift
        tilt, shift = (b * h - c * g) / (a * c - b * b), (b * g - a * h) / (a * c - b * b)
        if not -g * tilt - h * shift >= 1e-14:
            break
    return slope / spread, offset - slope * centre / spread


@inlined
def _derivatives(
    x: Floats, targets: Floats, shares: Floats, slope: float, offset: float
) -> tuple[float, float, float, float, float]:
    """The loss's gradient ``(g, h)`` and its Hessian ``[[a, b], [b, c]]``."""
    g = h = b = 0.0
    a = c = 1e-14
    for k in range(len(x)):
        logit = slope * x[k] + offset
        odds = exp2(-abs(logit) / math.log(2))
        p = (1.0 if logit > 0 else odds) / (1 + odds)
        error, bend = shares[k] * (p - targets[k]), shares[k] * p * (1 - p)
        g, h = plus(g, error * x[k]), plus(h, error)
        a, b, c = plus(a, bend * x[k] * x[k]), plus(b, bend * x[k]), plus(c, bend)
    return g, h, a, b, c
