"""Probabilities: Platt's sigmoid on cross-validated margins, and coupling of the pairs."""

from typing import NamedTuple

import numpy as np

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


def fit_sigmoids(
    margins: Floats, y: Floats, weights: Floats, counts: Floats, bounds: Indices
) -> Floats:
    """Each machine's slope and offset, for which ``expit(slope * f + offset)`` is ``P(y == 1)``.

    Machine ``m`` has the margins ``bounds[m]:bounds[m + 1]``. Its targets stop short of 0 and 1 by
    Platt's rule, from its ``counts[:, m]`` of positives and negatives. No slope is negative: a
    probability must not contradict its margin.
    """
    sizes = np.diff(bounds)

    def totals(terms: Floats) -> Floats:
        return np.add.reduceat(terms, bounds[:-1])

    def each(values: Floats) -> Floats:
        return values.repeat(sizes)

    targets = np.where(y > 0, each((counts[0] + 1) / (counts[0] + 2)), each(1 / (counts[1] + 2)))
    weights = weights / each(totals(weights))
    prior = np.log(totals(weights * targets)) - np.log(totals(weights * (1 - targets)))
    centre = totals(weights * margins)
    x = margins - each(centre)
    spread = np.sqrt(totals(weights * x * x))
    rising = (spread > 1e-12 * abs(centre)) & (totals(weights * x * targets) > 0)
    spread[~rising] = 1
    x /= each(spread)

    def judged(theta: Floats) -> tuple[Floats, Floats]:
        """Each machine's loss, and each margin's probability."""
        logits = each(theta[0]) * x + each(theta[1])
        odds = np.exp(-abs(logits))
        losses = np.maximum(logits, 0) + np.log1p(odds) - targets * logits
        return totals(weights * losses), np.where(logits > 0, 1, odds) / (1 + odds)

    # A slope of 3 is usual for margins, and halves the steps where it beats no slope at all.
    level, usual = np.array([0 * prior, prior]), np.array([3 * spread, 3 * centre])
    theta = np.where(rising & (judged(usual)[0] < judged(level)[0]), usual, level)
    loss, p = judged(theta)
    for _ in range(100):
        errors, bends = weights * (p - targets), weights * p * (1 - p)
        g, h = totals(errors * x), totals(errors)
        a, b, c = totals(bends * x * x) + 1e-14, totals(bends * x), totals(bends) + 1e-14
        step = np.array([c * g - b * h, a * h - b * g]) / (a * c - b * b)  # Newton's
        rising &= g * step[0] + h * step[1] >= 1e-14
        if not rising.any():
            break
        step *= rising
        while True:
            trial, p = judged(theta - step)
            if not (worse := (trial > loss) & (abs(step).max(axis=0) > 1e-12)).any():
                break
            step[:, worse] /= 2
        theta, loss = theta - step, trial
    return np.c_[theta[0] / spread, theta[1] - theta[0] * centre / spread]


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
