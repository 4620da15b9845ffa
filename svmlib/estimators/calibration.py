"""Probabilities: Platt's sigmoid on cross-validated margins, and coupling of the pairs."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from svmlib.arrays import Floats, Indices

FOLDS = 5
#: No probability is closer to 0 or 1, as in LIBSVM.
LEAST_PROBABILITY = 1e-7


def count_copies(weights: Floats, rows: Floats, edges: Indices) -> Indices:
    """How many observations each point stands for, given its weight and its number of ``rows``.

    Whole weights are counts, but a factor common to a class only says how much the class matters.
    Counting it would put a copy of every held-out point among the training points.
    """
    if (weights != np.rint(weights)).any() or weights.sum() > 2**53:
        return rows.astype(np.intp)
    counts = weights.astype(np.intp)
    return counts // np.gcd.reduceat(counts, edges[:-1]).repeat(np.diff(edges))


class Deal(NamedTuple):
    """Point ``p`` stands for ``copies[p]`` rows, of which fold ``f`` takes a share."""

    copies: Indices
    held_out: Floats


def deal(copies: Indices, edges: Indices, seed: int) -> Deal:
    """Deal the rows to the folds one by one, a class at a time.

    Class ``c`` is the points ``edges[c]:edges[c + 1]``.
    """
    codes = np.arange(len(edges) - 1).repeat(np.diff(edges))
    order = np.lexsort((np.random.default_rng(seed).random(len(copies)), codes))
    dealt = np.empty_like(copies)
    dealt[order] = copies[order].cumsum()
    turns = dealt + np.arange(FOLDS)[:, None]
    return Deal(copies, (turns // FOLDS - (turns - copies) // FOLDS) / copies)


def fit_sigmoid(margins: Floats, y: Floats, weights: Floats, counts: Floats) -> tuple[float, float]:
    """The slope and offset that make ``expit(slope * f + offset)`` the chance that ``y`` is 1.

    The targets stop short of 0 and 1 by Platt's rule, from the ``counts`` of positives and
    negatives. The slope is never negative: a probability must not contradict its margin.
    """
    targets = np.where(y > 0, (counts[0] + 1) / (counts[0] + 2), 1 / (counts[1] + 2))
    weights = weights / weights.sum()
    prior = float(np.log(weights @ targets) - np.log(weights @ (1 - targets)))
    centre = weights @ margins
    spread = np.sqrt(weights @ (margins - centre) ** 2)
    if spread <= 1e-12 * abs(centre) or weights @ ((margins - centre) * targets) <= 0:
        return 0.0, prior
    design = np.stack([(margins - centre) / spread, np.ones(len(y))])

    def loss(theta: Floats) -> float:
        logits = theta @ design
        return float(weights @ (np.logaddexp(0, logits) - targets * logits))

    # A slope of 3 is usual for margins, and halves the steps where it beats no slope at all.
    starts = np.array([[0, prior], [3 * spread, 3 * centre]])
    value, theta = min(((loss(start), start) for start in starts), key=lambda tried: tried[0])
    for _ in range(100):
        p = expit(theta @ design)
        gradient = design @ (weights * (p - targets))
        hessian = design * (weights * p * (1 - p)) @ design.T
        step = np.linalg.solve(hessian + 1e-14 * np.eye(2), gradient)
        if gradient @ step < 1e-14:
            break
        while (trial := loss(theta - step)) > value and abs(step).max() > 1e-12:
            step /= 2
        theta, value = theta - step, trial
    return float(theta[0] / spread), float(theta[1] - theta[0] * centre / spread)


def couple(wins: Floats, classes: int) -> Floats:
    """Class probabilities from ``wins``, the chance that each pair's first class beats its second.

    They minimise ``sum((r[j, i] * p[i] - r[i, j] * p[j]) ** 2)`` with ``sum(p) == 1``, the second
    method of Wu, Lin and Weng, which is one linear system for each sample.
    """
    first, second = np.triu_indices(classes, 1)
    losses, own = np.zeros((len(wins), classes, classes)), np.arange(classes)
    losses[:, first, second], losses[:, second, first] = 1 - wins, wins
    # Adding 1 to each entry changes the objective by a constant, and makes it strictly convex.
    system = 1 - losses * losses.transpose(0, 2, 1)
    system[:, own, own] += (losses**2).sum(axis=2)
    p = np.linalg.solve(system, np.ones((len(wins), classes, 1)))[..., 0]
    p = np.maximum(p, 1e-300)
    return p / p.sum(axis=1, keepdims=True)
