"""Coordinate ascent on the dual: the L2 penalty, fastest where rows are nearly orthogonal.

With w kept equal to Xᵀβ, the best value of one multiplier costs one pass over its row. Σβ = 0
would forbid moving one alone, so it is enforced through b instead, as an augmented Lagrangian:
within a sweep b is the weight of a constant feature, and after it b takes a step along Σβ.
"""

import math

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.certificate import Solution, certify
from svmlib.solvers.linear.matrix import SLICE, Matrix, add, combination, dot, foresee
from svmlib.solvers.linear.momentum import Trail, coast
from svmlib.solvers.linear.problem import Losses, Problem, Settings, allowed
from svmlib.vectorising import larger

#: Stepping a little past each coordinate's optimum saves about a sixth of the sweeps.
OVERSHOOT = 1.2
#: Momentum waits for this many passes, since the first moves are not worth repeating.
PLAIN_PASSES = 6
#: It stops at violations of this share of f's scale, below which it would repeat rounding errors.
FINEST_COAST = 1e-6


def ascend(
    problem: Problem, theta: Floats, beta: Floats, settings: Settings, passes: float
) -> tuple[Solution | None, int]:
    """Improve ``theta`` and ``beta`` in place, for the work of at most ``passes`` over all rows.

    Return the solution, if that was enough to certify one, and the passes made.
    """
    design, losses, _ = problem
    theta[:-1] = combination(design.matrix, beta, len(theta))[:-1]
    order = design.matrix.members.copy()
    fixed = design.matrix, losses, design.squared_norms, theta, beta, order
    trail = Trail.starting_at(theta, beta)
    spacing = len(theta) / design.entries  # to coast costs about this many passes
    goal = settings.tol * min(losses.unit(), 1)
    shrinking = len(beta), np.inf, np.inf
    used = 0.0
    while used < passes:
        checkpoint()
        allowance = min(passes - used, SLICE / design.entries)
        seed = settings.seed + int(used)
        pace = max(PLAIN_PASSES - used, 0.0), spacing, max(goal, FINEST_COAST * losses.unit())
        made, done, shrinking = _sweeps(*fixed, trail, pace, shrinking, goal, allowance, seed)
        used += made
        if settings.report:
            settings.report(shrinking[1])
        if done:
            found = certify(problem, theta, beta, settings.tol)
            if found.certificate.converged:
                return found, math.ceil(used)
            goal /= max(3, min(found.relative_gap / settings.tol, 1e6))
    return None, int(used)


@compiled
def _sweeps(
    matrix: Matrix,
    losses: Losses,
    squared_norms: Floats,
    theta: Floats,
    beta: Floats,
    order: Indices,
    trail: Trail,
    pace: tuple[float, float, float],
    shrinking: tuple[int, float, float],
    goal: float,
    passes: float,
    seed: int,
) -> tuple[float, bool, tuple[int, float, float]]:
    """Sweep in random orders until no violation exceeds ``goal``, or the passes are spent.

    Rows that are firmly at a bound drop to the back of ``order``. ``shrinking`` holds how many
    are left, the last sweep's worst violation, and the one at which to bring them all back.
    ``pace`` holds the passes before the first :func:`coast` and between two, and the least
    violation that is worth one.
    """
    floor, ceiling, cost, squared = losses
    active, before, recheck = shrinking
    n, lift = len(beta), matrix.lift
    random = np.uint64(seed)
    visits, total = 0, 0.0
    (due, spacing, finest), reach = pace, n
    for i in range(n):
        total += beta[i]
    while visits < passes * n:
        worst, kept = 0.0, 0
        side = np.sign(total)
        for k in range(active):
            random = random * np.uint64(6364136223846793005) + np.uint64(1)  # Knuth's generator
            pick = k + (np.intp(random >> np.uint64(33)) * (active - k) >> 31)
            order[k], order[pick] = order[pick], order[k]
        for k in range(active):
            i = order[k]
            foresee(matrix, order[min(k + 2, active - 1)])
            f = dot(matrix, i, theta)
            low, high = allowed(floor[i], ceiling[i], beta[i] / cost[i], squared)
            violation = larger(low - f, f - high)
            if violation < -before:  # at a bound, and firmly so
                continue
            order[k], order[kept] = order[kept], i
            kept += 1
            if violation > 0:
                worst = larger(worst, violation)
                softness, cap = (0.5 / cost[i], np.inf) if squared else (0.0, cost[i])
                rate = 1 / ((squared_norms[i] + lift * lift) / OVERSHOOT + softness + 1e-300)
                up = beta[i] + rate * (floor[i] - f - softness * beta[i])
                down = beta[i] + rate * (ceiling[i] - f - softness * beta[i])
                new = min(max(up, 0.0), cap) + max(min(down, 0.0), -cap)
                add(matrix, i, new - beta[i], theta)
                total += new - beta[i]
                beta[i] = new
        visits, reach = visits + active + 1, max(reach, active)
        if visits >= due * n and worst > finest:
            total += coast(matrix, losses, theta, beta, trail, order[:reach], kept)
            due, reach = visits / n + spacing, 0
        # If Σβ changed sign, b has overshot already, and a step now could keep it swinging.
        if total * side >= 0:
            theta[-1] += lift * total
        worst = larger(worst, abs(lift * lift * total))
        if worst <= goal and active == n:
            return visits / n, True, (kept, worst, 0.0)
        if active == n:
            recheck = worst / 100
        active = n if worst <= larger(recheck, goal) else kept
        before = worst
    return visits / n, False, (active, before, recheck)
