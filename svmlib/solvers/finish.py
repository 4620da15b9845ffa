"""The exact finish: once the free multipliers are known, one linear solve gives the optimum."""

import numpy as np
from scipy.linalg.lapack import dgesv

from svmlib.arrays import Floats, Indices
from svmlib.solvers.smo import smo

#: With more free multipliers than this, the solve would cost more than the fit.
MOST_FREE = 256


def finish(
    K: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    groups: int,
    tol: float,
    most_steps: int,
) -> int:
    """Like :func:`smo`, for a ``tol`` near rounding. SMO sorts free from bound; Newton lands."""
    block, steps = (K, gradient, beta, lower, upper, group, groups), 0
    for _ in range(6):
        # About as long as the Newton steps below take.
        allowed = min(3 * 10**5 // (100 + len(beta)) + len(beta), most_steps - steps)
        taken = smo(*block, tol, allowed)
        steps += taken
        if taken < allowed or steps == most_steps:
            break
        for _ in range(4):
            if not newton_step(*block):
                break
    return steps


def newton_step(
    K: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    groups: int,
) -> bool:
    """Level the gradients of the free multipliers, in place. Did a bound cut the step short?"""
    free = ((lower < beta) & (beta < upper)).nonzero()[0]
    if not 2 <= len(free) <= MOST_FREE:
        return False
    count, rows, before = len(free), K[free], beta[free]
    low, high = lower[free], upper[free]
    curvature, membership = rows[:, free], group[free] == np.arange(groups)[:, None]
    scale = abs(curvature.diagonal()).max() or 1.0
    system, slope = np.zeros((count + groups,) * 2), np.zeros(count + groups)
    system[:count, :count], slope[:count] = curvature / scale, gradient[free] / scale
    system[count:, :count], system[:count, count:] = membership, membership.T
    diagonal = system.reshape(-1)[:: len(system) + 1]
    diagonal[:count] += 1e-13  # makes a flat direction a long step, which the box then cuts
    diagonal[count:] = ~membership.any(axis=1)
    *_, solution, singular = dgesv(system, slope)
    step = solution[:count]
    if singular or step @ curvature @ step < -1e-13 * scale * (step @ step):
        return False  # an indefinite kernel: the level point is not a maximum
    bound = np.where(step > 0, high, low)
    with np.errstate(divide="ignore"):
        reach = abs((bound - before) / step)
    length = min(1.0, reach.min())
    landed = np.where(reach <= length * (1 + 1e-12), bound, before + length * step)
    inside = membership & (landed != bound)  # these take up what rounding did to the sums
    landed -= (membership @ (landed - before) / np.maximum(inside.sum(axis=1), 1)) @ inside
    landed = np.minimum(np.maximum(landed, low), high)
    gradient -= (landed - before) @ rows
    beta[free] = landed
    return bool(length < 1)
