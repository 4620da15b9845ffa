"""The compiled loop under :mod:`svmlib.solvers.pairs`: write out a pair's block, and run SMO."""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.solvers.smo import smo
from svmlib.solvers.working_set import survey
from svmlib.vectorising import unsigned


@compiled
def solve_pairs(
    own: Floats,
    corners: Indices,
    strip: Floats,
    edges: Indices,
    firsts: Indices,
    seconds: Indices,
    bounds: Indices,
    problems: Floats,
    groups: Indices,
    tol: float,
    finds_margin: bool,
    standings: Floats,
    offsets: Floats,
    reports: Floats,
    done: int,
    budget: float,
) -> int:
    """Go on from pair ``done`` until ``budget`` entries are stepped over, and say how far it came.

    Run ``r``'s block begins at ``own[corners[r]]``. Each of the ``problems`` is four rows: the
    linear term, the multipliers and their two bounds. Its ``standings`` get the gradients and
    slacks, and its ``reports`` each pair's violation, the unit of its tolerance, and its steps.
    """
    widest, written = 0, -1
    for m in range(len(firsts)):
        widest = max(widest, bounds[m + 1] - bounds[m])
    K, local = np.empty((widest, widest), own.dtype), np.empty(widest, own.dtype)
    everyone = np.empty(widest, np.intp)
    urges = np.empty((2 * offsets.shape[2], widest))
    for k in range(widest):
        everyone[k] = k
    while done < len(firsts) and budget > 0:
        i, j = firsts[done], seconds[done]
        a, b = edges[i + 1] - edges[i], edges[j + 1] - edges[j]
        if i != written:
            _write_own(own, corners[i], a, K, 0)
        _write_own(own, corners[j], b, K, a)
        _write_between(strip, edges[i] - edges[firsts[0]], edges[j] - edges[seconds[0]], a, b, K)
        first, last, n, written = bounds[done], bounds[done + 1], a + b, i
        for p in range(len(problems)):
            linear, beta = problems[p, 0, first:last], problems[p, 1, first:last]
            lower, upper = problems[p, 2, first:last], problems[p, 3, first:last]
            gradient, slack = standings[p, 0, first:last], standings[p, 1, first:last]
            group, ends = groups[first:last], offsets[p, done]
            if p:
                _continue_from(problems[p - 1, 1, first:last], beta, lower, upper)
            steps, unit, violation = 0, 1.0, np.inf
            for turn in range(6):
                _recompute(K, linear, beta, gradient)
                violation = survey(
                    everyone[:n], gradient, beta, lower, upper, group, ends, urges, slack
                )[0]
                if finds_margin and turn:  # a margin, once seen, may call for a finer tolerance
                    unit = min(1.0, (ends[-1] - ends[0]) / 2)
                settled = turn > 0 and (violation <= tol * unit or unit <= 0)
                if settled or steps >= most_steps(n) or turn == 5:
                    break
                for k in range(n):  # only differences count, so give them all the digits
                    local[k] = gradient[k] - ends[group[k]]
                goal = max(0.9 * tol * unit, violation * (2e-3 if K.itemsize == 4 else 0.0))
                allowed = most_steps(n) - steps
                steps += smo(K, local[:n], beta, lower, upper, group, len(ends), goal, allowed)
            reports[p, done, 0], reports[p, done, 1], reports[p, done, 2] = violation, unit, steps
            budget -= (steps + n) * (n + 100)
        done += 1
    return done


@inlined
def most_steps(n: int) -> int:
    return 4000 + 8 * n


@inlined
def _write_own(own: Floats, corner: int, size: int, K: Floats, at: int) -> None:
    for r in range(size):
        for c in range(size):
            K[at + r, unsigned(at + c)] = own[unsigned(corner + r * size + c)]


@inlined
def _write_between(strip: Floats, top: int, left: int, a: int, b: int, K: Floats) -> None:
    for r in range(a):
        for c in range(b):
            K[r, unsigned(a + c)] = strip[top + r, unsigned(left + c)]
    for band in range(0, a, 64):  # columns any taller would evict each other
        for c in range(a, a + b):
            for r in range(band, min(band + 64, a)):
                K[c, unsigned(r)] = K[unsigned(r), c]


@inlined
def _continue_from(previous: Floats, beta: Floats, lower: Floats, upper: Floats) -> None:
    """Start from the last problem's answer if it is in this box, as it is along a rising C."""
    outside = 0
    for k in range(len(beta)):
        outside += (previous[k] < lower[k]) | (previous[k] > upper[k])
    for k in range(0 if outside else len(beta)):
        beta[k] = previous[k]


@inlined
def _recompute(K: Floats, linear: Floats, beta: Floats, gradient: Floats) -> None:
    for c in range(len(beta)):
        gradient[c] = linear[c]
    for r in range(len(beta)):
        weight = beta[r]
        if weight != 0:
            for c in range(len(beta)):
                gradient[c] -= weight * K[r, c]
