"""Newton's method with Cholesky's factors: the L2 penalty, up to thousands of features.

The smooth objective is piecewise quadratic, so a step that stays within its piece is exact.
Between steps few rows change piece, and the Hessian is updated from those alone.
"""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled
from svmlib.solvers.linear.matrix import Matrix, accumulate, accumulate_outer, times
from svmlib.solvers.linear.smooth import ENOUGH, Smooth, lent_curvature, line_search, respond
from svmlib.vectorising import larger, plus

#: Up to this many features Newton's system is factored. It takes 32 MB.
MOST_FACTORED = 2000


@compiled
def descend(
    matrix: Matrix, state: Smooth, steps: int, hessian: Floats, slots: Indices, batch: int
) -> tuple[int, bool]:
    """Take up to ``steps`` steps. Return how many, and whether the round is finished.

    ``hessian`` lasts from call to call. It is the sum over the rows in ``state.counted``.
    After adding a ``batch`` of rows to it, this returns unfinished, so that it can be interrupted.
    """
    theta, pull, counted = state.theta, state.pull, state.counted
    b = len(slots)  # the intercept's place
    downhill = np.empty(len(theta))
    step = decrease = np.inf
    for taken in range(steps + 1):
        changes, curved, gain = respond(state)
        accumulate(matrix, changes, pull)
        changed = bending = 0
        for i in range(len(curved)):
            changed += curved[i] != counted[i]
            bending += curved[i] != 0
        if (changed == 0 and step == 1) or decrease <= ENOUGH * gain:
            return taken, True
        if taken == steps:
            break
        afresh = changed >= bending
        if afresh:
            hessian.fill(0.0)
        room = batch
        for i in range(len(curved)):
            old = 0.0 if afresh else counted[i]
            room -= curved[i] != old
            counted[i] = curved[i] if room >= 0 else old
            changes[i] = counted[i] - old
        accumulate_outer(matrix, changes, slots, hessian)
        if room < 0:
            return taken, False
        if not bending:
            hessian[b, b] = lent_curvature(state.cost, matrix.lift)
        for j in range(b):
            downhill[j] = pull[j] - theta[j]
        downhill[b] = pull[b]
        direction = solve(hessian, state.stiffness, 1.0, downhill)
        slope = bend = 0.0
        for j in range(b + 1):
            slope -= downhill[j] * direction[j]
            bend += direction[j] * direction[j] if j < b else 0.0
        if not slope < 0:
            return taken + 1, True
        step = line_search(state, direction, times(matrix, direction), slope, bend, np.inf)
        decrease = -slope * larger(step, 1.0)
    return steps, False


@compiled
def solve(lower: Floats, factor: float, ridge: float, right: Floats) -> Floats:
    """Solve with a symmetric matrix times ``factor``, plus ``ridge`` on its diagonal but for b."""
    solution = np.empty(len(right))
    linked, size = np.empty(len(right), np.uintp), 0
    for j in range(len(right)):  # a feature that no row uses needs no place in the system
        solution[j] = right[j] / (ridge or 1.0)
        linked[size] = j
        size += lower[j, j] != 0 or j == len(right) - 1
    system, x = np.empty((size, size)), np.empty(size)
    # Where rounding has made the matrix indefinite, a heavier diagonal still leads downhill.
    for attempt in range(12):
        for j in range(size):
            for m in range(j + 1):
                system[j, m] = factor * lower[linked[j], linked[m]]
            entry = abs(system[j, j]) + (ridge if j < size - 1 else 0.0)
            system[j, j] = (entry or 1.0) * (1 + 1e-15 * 100.0**attempt)
        try:
            L = np.linalg.cholesky(system)
        except Exception:
            continue
        for j in range(size):
            total = 0.0
            for m in range(j):
                total = plus(total, L[j, m] * x[m])
            x[j] = (right[linked[j]] - total) / L[j, j]
        for j in range(size - 1, -1, -1):
            value = solution[linked[j]] = x[j] / L[j, j]
            for m in range(j):
                x[m] -= value * L[j, m]
        break
    return solution
