"""Newton's method with conjugate gradients: the L2 penalty, with any number of features."""

import numpy as np

from svmlib.arrays import Floats
from svmlib.compiling import compiled
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.matrix import Matrix, accumulate, add, dot, times
from svmlib.solvers.linear.smooth import ENOUGH, Smooth, lent_curvature, line_search, respond

MOST_PRODUCTS = 500


def descend(
    matrix: Matrix, state: Smooth, steps: int, squares: Matrix, goal: float
) -> tuple[int, bool]:
    """Take up to ``steps`` steps. Return how many, and whether the round is finished.

    ``squares`` holds the square of each entry, and ``goal`` is the relative accuracy asked of w.
    """
    w = state.theta[:-1]
    ridge = np.append(np.ones(len(w)), 0.0)  # b has no penalty
    decrease = np.inf
    for taken in range(steps + 1):
        changes, curved, gain = respond(state)
        accumulate(matrix, changes, state.pull)
        downhill = state.pull - ridge * state.theta
        size = w @ w + curved @ state.shares**2 / state.stiffness
        # Along a large feature a steep slope gains nothing, yet it counts in the duality gap.
        level = downhill @ downhill <= max(gain, goal * size / 100) or decrease <= 1e-20 * size
        if level and decrease <= max(ENOUGH * gain, goal**2 * size):
            return taken, True
        if taken == steps:
            break
        bending = curved.nonzero()[0]
        rows, curved = matrix.take(bending), state.stiffness * curved[bending]
        # Scaling by the whole diagonal would scatter the many eigenvalues that equal 1.
        scales = np.ones(len(ridge))
        accumulate(squares._replace(members=rows.members), curved / 100, scales)
        lent = ridge.copy()
        lent[-1] = 0 if len(bending) else state.stiffness * lent_curvature(state.cost, matrix.lift)
        direction = _solve(rows, curved, lent, scales, downhill)
        slope, bend = -downhill @ direction, float(direction[:-1] @ direction[:-1])
        if not slope < 0:
            return taken + 1, True
        step = line_search(state, direction, times(matrix, direction), slope, bend, np.inf)
        decrease = -slope * max(step, 1.0)
    return steps, False


def _solve(rows: Matrix, curved: Floats, ridge: Floats, scales: Floats, right: Floats) -> Floats:
    """Newton's direction to a few per cent, which is all that one step needs."""
    x, residual = np.zeros(len(right)), right.copy()
    search = residual / scales
    size = first = residual @ search
    for _ in range(MOST_PRODUCTS):
        checkpoint()
        image = ridge * search
        _add_curvature(rows, curved, search, image)
        bend = search @ image
        if not bend > 0:
            return x + search
        x += size / bend * search
        residual -= size / bend * image
        scaled = residual / scales
        before, size = size, residual @ scaled
        if size <= 1e-3 * first and (residual @ residual <= right @ right / 10):
            break
        search = scaled + size / before * search
    return x


@compiled
def _add_curvature(rows: Matrix, curved: Floats, vector: Floats, image: Floats) -> None:
    for i in range(len(curved)):
        add(rows, np.uintp(i), curved[i] * dot(rows, np.uintp(i), vector), image)
