"""Multipliers for a solve to start from: full boxes, or those of a related machine."""

import math

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import brief
from svmlib.solvers.problem import portion
from svmlib.solvers.start import Start
from svmlib.vectorising import larger


def stretched(seed: Start | None, caps: Floats) -> Start | None:
    """If most support vectors sat at their old bound, move them to the new one."""
    if seed is None or math.isinf(caps[0]):
        return seed
    beta = np.empty(len(caps))
    factor = _stretch(seed.beta, caps, beta)
    return seed.scaled(factor)._replace(beta=beta) if factor else seed


@brief
def _stretch(beta: Floats, caps: Floats, scaled: Floats) -> float:
    """Scale ``beta`` until its fullest boxes are full. Returns the factor, or 0 to leave it."""
    fullest, full, support = 0.0, 0, 0
    for k in range(len(beta)):
        fullest = larger(fullest, abs(beta[k]) / caps[k])
    for k in range(len(beta)):
        fills = abs(beta[k]) / caps[k] >= fullest * (1 - 1e-14)
        scaled[k] = math.copysign(caps[k], beta[k]) if fills else beta[k] * (1 / fullest)
        full, support = full + fills, support + (beta[k] != 0)
    return 1 / fullest if fullest >= 1 or (fullest and 2 * full > support) else 0.0


@brief
def filled(y: Floats, weights: Floats, bounds: Indices, totals: Floats) -> Floats:
    """Signed amounts within the ``weights``, that give both labels of each problem its total."""
    amounts = np.empty(len(y))
    for m in range(len(totals)):
        positive = negative = 0.0
        for k in range(bounds[m], bounds[m + 1]):
            amounts[k] = y[k] * portion(weights[k], totals[m], positive if y[k] > 0 else negative)
            positive += weights[k] * (y[k] > 0)
            negative += weights[k] * (y[k] < 0)
    return amounts


def split(seed: Start) -> Start:
    """Each point's coefficient as its two multipliers."""
    beta = np.concatenate([np.maximum(seed.beta, 0), np.minimum(seed.beta, 0)])
    if seed.outputs is None:
        return Start(beta)
    return Start(beta, np.tile(seed.outputs, 2), np.tile(seed.doubt, 2))


def joined(end: Start) -> Start:
    """Each point's two multipliers as one coefficient."""
    beta, outputs, doubt = end
    assert outputs is not None and isinstance(doubt, np.ndarray)
    n = len(beta) // 2
    above = beta[:n] != 0  # a solve takes most care over those that are not zero
    outputs, doubt = (np.where(above, both[:n], both[n:]) for both in (outputs, doubt))
    return Start(beta[:n] + beta[n:], outputs, doubt)
