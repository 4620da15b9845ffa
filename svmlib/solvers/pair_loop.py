"""The compiled loop under :mod:`svmlib.solvers.pairs`: write out a pair's block, and run SMO."""

from typing import NamedTuple

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.kernels.streams import RUN, stream
from svmlib.kernels.tiles import mirror
from svmlib.solvers.certificate import shares
from svmlib.solvers.rounds import improve, not_idle, pending_rows
from svmlib.solvers.smo import padded, settle
from svmlib.solvers.working_set import Arrays, survey
from svmlib.vectorising import larger, plus, unsigned

#: A pair that needs more turns than this is left to the general solver.
TURNS = 16
#: With more points than this, a pair's first turns only find out who can be set aside.
LEAST_SHRUNK = 100
#: Such a turn ends when the violation is this share of what it was.
REDUCTION = 0.07
#: Over a wider leap in C, most leave their bound, and coming back would cost their sum digits.
LONGEST_STRETCH = 200
#: If it would carry the support vectors' mean margin past this, the last answer is no help.
FARTHEST_MARGIN = 4

# Taken in whole, they need not be compiled on their own as well.
_stream, _survey = inlined(stream), inlined(survey)


class Blocks(NamedTuple):
    """Pair ``m`` is the runs ``firsts[m]`` and ``seconds[m]``, whose points end at ``edges``."""

    own: Floats  # each run's own block, flat, from its place in corners
    corners: Indices
    strip: Floats  # between all the first runs and all the second runs
    edges: Indices
    firsts: Indices
    seconds: Indices


class Problems(NamedTuple):
    """One row for each problem. In it the pairs' points lie end to end, cut at ``bounds``."""

    beta: Floats
    lower: Floats
    upper: Floats
    linear: Floats  # this and the rest are the same for all
    group: Indices
    bounds: Indices
    finds_margin: bool


class Reports(NamedTuple):
    """For each problem, how each point stands, and then each pair."""

    gradient: Floats
    slack: Floats
    offsets: Floats
    violations: Floats
    units: Floats  # of the tolerance
    steps: Floats
    duals: Floats
    gaps: Floats
    pulls: Floats  # the sum of |beta|
    squared_pulls: Floats


@compiled
def solve_pairs(
    blocks: Blocks,
    problems: Problems,
    reports: Reports,
    tol: float,
    limit: int,
    m: int,
    budget: float,
) -> int:
    """Go on from pair ``m`` until ``budget`` entries are stepped over. Returns the next pair.

    No problem takes more than ``limit`` steps.
    """
    own, corners, strip, edges, firsts, seconds = blocks
    betas, lowers, uppers, linears, groups, bounds, finds_margin = problems
    widest, written = 0, -1
    for pair in range(len(firsts)):
        widest = max(widest, padded(bounds[pair + 1] - bounds[pair]))
    widest |= 16  # rows a power of two apart would fight over the same places in the cache
    K, applied, outputs = np.empty((widest, widest), own.dtype), np.empty(widest), np.empty(widest)
    everyone, urges = np.empty(widest, np.intp), np.empty((2 * reports.offsets.shape[2], widest))
    room = np.empty(widest, np.intp), np.empty(widest)
    for k in range(widest):
        everyone[k], applied[k] = k, 0
    while m < len(firsts) and budget > 0:
        i, j = firsts[m], seconds[m]
        a, b = edges[i + 1] - edges[i], edges[j + 1] - edges[j]
        if i != written:
            _write_own(own, corners[i], a, K, 0)
        _write_own(own, corners[j], b, K, a)
        _write_between(strip, edges[i] - edges[firsts[0]], edges[j] - edges[seconds[0]], a, b, K)
        first, last, n, written = bounds[m], bounds[m + 1], a + b, i
        linear, group = linears[first:last], groups[first:last]
        most = min(most_steps(n), limit)
        travel = np.inf  # so that the outputs start afresh
        for p in range(len(betas)):
            beta, offsets = betas[p, first:last], reports.offsets[p, m]
            lower, upper = lowers[p, first:last], uppers[p, first:last]
            gradient, slack = reports.gradient[p, first:last], reports.slack[p, first:last]
            arrays = gradient, beta, lower, upper, group
            if p:
                factor = _carried(applied[:n], outputs, lowers, uppers, p, first)
                travel *= factor
                for k in range(n):
                    applied[k], outputs[k] = factor * applied[k], factor * outputs[k]
                    beta[k] = settle(applied[k], lower[k] + upper[k], 0.0)
            steps, unit, violation = 0, 1.0, np.inf
            for turn in range(TURNS):
                travel = _update(K, beta, applied, outputs[: padded(n)], travel, room)
                for k in range(n):
                    gradient[k] = linear[k] - outputs[k]
                violation = _survey(None, *arrays, offsets, urges, slack)[0]
                if finds_margin and turn:  # a margin, once seen, may call for a finer tolerance
                    unit = min(1.0, (offsets[-1] - offsets[0]) / 2)
                settled = (turn > 0 or not finds_margin) and (violation <= tol * unit or unit <= 0)
                if settled or steps >= most or turn == TURNS - 1:
                    break
                aim, allowed = 0.9 * tol * unit, most - steps
                steps += _turn(K, everyone[:n], arrays, offsets, slack, violation, aim, allowed)
            reports.violations[p, m], reports.units[p, m] = violation, unit
            reports.steps[p, m] = steps
            _add_up(linear, arrays, offsets, reports, p, m)
            budget -= (steps + n) * (n + 100)
        m += 1
    return m


@inlined
def most_steps(n: int) -> int:
    return 4000 + 8 * n


@inlined
def _turn(
    K: Floats,
    everyone: Indices,
    arrays: Arrays,
    offsets: Floats,
    slack: Floats,
    violation: float,
    aim: float,
    allowed: int,
) -> int:
    """Run SMO, without the idle multipliers if those are the most. Returns its steps."""
    members, block, n = not_idle(slack), K, len(everyone)
    reduction = 2e-3 if K.itemsize == 4 else 0.0  # float32 has digits for only so much progress
    if shrinks := n > LEAST_SHRUNK and 0 < 2 * len(members) < n:
        block = np.empty((padded(len(members)), padded(len(members))), K.dtype)
    else:
        reduction, members = REDUCTION if n > LEAST_SHRUNK else reduction, everyone
    pending, goal = pending_rows(K, everyone, members[: n * shrinks]), reduction * violation
    return improve(block, pending, members, arrays, offsets, max(aim, goal), allowed)


@inlined
def _write_own(own: Floats, corner: int, size: int, K: Floats, at: int) -> None:
    for r in range(size):
        for c in range(size):
            K[at + r, unsigned(at + c)] = own[unsigned(corner + r * size + c)]


@inlined
def _write_between(strip: Floats, top: int, left: int, a: int, b: int, K: Floats) -> None:
    """The block between runs of ``a`` and ``b`` points, and the padding that SMO reads."""
    for r in range(a):
        for c in range(b):
            K[r, unsigned(a + c)] = strip[top + r, unsigned(left + c)]
    mirror(K, 0, a, a, a + b)
    for c in range(a + b, padded(a + b)):
        for r in range(c + 1):
            K[r, c] = K[c, r] = 0


@inlined
def _carried(
    previous: Floats, outputs: Floats, lower: Floats, upper: Floats, p: int, first: int
) -> float:
    """What to multiply the last problem's answer by, to start from it. Zero starts afresh.

    Along a rising C, if most support vectors sat at their old bound, they move to the new one.
    """
    least, support, full, mass, norm = -1e300, 0, 0, 0.0, 0.0
    for k in range(len(previous)):
        at, beta = unsigned(first + k), previous[k]
        new, old = lower[p, at] + upper[p, at], lower[p - 1, at] + upper[p - 1, at]  # one is zero
        least = larger(least, -abs(new / beta) if beta else -1e300)
        support, full = support + (beta != 0), full + ((beta != 0) & (beta == old))
        mass, norm = plus(mass, abs(beta)), plus(norm, beta * outputs[k])
    room = -least  # the most that stays within the new box
    if room < 1 or (full and room * norm > FARTHEST_MARGIN * mass):
        return 0.0
    return room if 2 * full > support and room < LONGEST_STRETCH else 1.0


@inlined
def _update(
    K: Floats,
    beta: Floats,
    applied: Floats,
    outputs: Floats,
    travel: float,
    room: tuple[Indices, Floats],
) -> float:
    """Bring ``outputs``, which are ``K @ applied``, up to date with ``beta``.

    Their rounding grows with the ``travel`` of all the changes, which is returned. So they start
    afresh when that is far more than ``beta`` itself.
    """
    mass, moved, (rows, changes) = 0.0, 0, room
    for k in range(len(beta)):
        mass, travel = plus(mass, abs(beta[k])), plus(travel, abs(beta[k] - applied[k]))
    if travel > 4 * mass:
        travel = mass
        for k in range(len(outputs)):
            applied[k] = outputs[k] = 0
    for r in range(len(beta)):
        rows[unsigned(moved)], changes[unsigned(moved)] = r, beta[r] - applied[r]
        moved, applied[r] = moved + (beta[r] != applied[r]), beta[r]
    _stream(K, rows[:moved], changes, range(0, len(outputs), RUN), outputs)
    return travel


@inlined
def _add_up(
    linear: Floats, arrays: Arrays, offsets: Floats, reports: Reports, p: int, m: int
) -> None:
    gradient, beta, lower, upper, group = arrays
    dual = gap = pull = squared_pull = 0.0
    for k in range(len(beta)):
        threshold = offsets[-1] if group[k] else offsets[0]
        own = shares(linear[k], gradient[k], beta[k], lower[k], upper[k], threshold)
        dual, gap = plus(dual, own[0]), plus(gap, own[1])
        pull, squared_pull = plus(pull, abs(beta[k])), plus(squared_pull, beta[k] * beta[k])
    reports.duals[p, m], reports.gaps[p, m] = dual, gap
    reports.pulls[p, m], reports.squared_pulls[p, m] = pull, squared_pull
