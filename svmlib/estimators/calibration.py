"""Probabilities: the folds that give held-out margins, and coupling of the pairs."""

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


def couple(wins: Floats, classes: int) -> Floats:
    """Class probabilities from ``wins``, the chance that each pair's first class beats its second.

    They minimise ``sum((r[j, i] * p[i] - r[i, j] * p[j]) ** 2)`` with ``sum(p) == 1``, the second
    method of Wu, Lin and Weng, which is one linear system for each sample.
    """
    losses, own = np.zeros((len(wins), classes, classes)), np.arange(classes)
    first, second = (own[:, None] < own).nonzero()  # triu_indices takes as long as one sample
    losses[:, first, second], losses[:, second, first] = 1 - wins, wins
    # Adding 1 to each entry changes the objective by a constant, and makes it strictly convex.
    system = 1 - losses * losses.transpose(0, 2, 1)
    system[:, own, own] += (losses**2).sum(axis=2)
    p = np.linalg.solve(system, np.ones((len(wins), classes, 1)))[..., 0]
    p = np.maximum(p, 1e-300)
    return p / p.sum(axis=1, keepdims=True)
