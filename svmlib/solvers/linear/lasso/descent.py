"""Proximal Newton steps for the L1 penalty.

Each step minimises a quadratic model of the loss plus ‖w‖₁ itself, over the features that are in
use and those that most want to be. The others are never touched, however many there are.
"""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.lasso import columnwise, factored
from svmlib.solvers.linear.lasso.weight import violation
from svmlib.solvers.linear.matrix import Matrix, accumulate, times
from svmlib.solvers.linear.newton import MOST_FACTORED
from svmlib.solvers.linear.smooth import ENOUGH, Smooth, line_search, respond

FEWEST_NEW = 64
#: With fewer features, laying out their columns costs more than factorising.
FEWEST_COLUMNS = 300
#: Sweeps that need more steps than this in one round are losing to the conditioning.
MOST_SWEPT_STEPS = 60
#: With more features than bending rows, the model is flat along directions where the loss is not.
#: So once a step is cut to under half, the diagonal grows by this share, or by four times its last.
LEAST_DAMPING = 3e-4
#: At a huge C, damped steps that go nowhere can alternate with cut ones for ever.
MOST_DAMPED_STEPS = 20
#: A round leaves no feature violating by more than this. At a huge C the loss dwarfs ‖w‖₁ in a
#: round's gain, and a later, stiffer round could only mend the features one kink at a time.
MOST_LEFT = 1.0


def descend(
    matrix: Matrix, state: Smooth, steps: int, batch: int, goal: float, rounding: float
) -> tuple[int, bool]:
    """Take up to ``steps`` steps. Return how many, and whether the round is finished.

    ``goal`` is the violation to reach, and ``rounding`` is the error that one can hold.
    """
    theta, pull = state.theta, state.pull
    decrease, damping = np.inf, 0.0
    for taken in range(steps + 1):
        checkpoint()
        changes, curved, gain = respond(state)
        accumulate(matrix, changes, pull)
        wanted, violations = _candidates(theta, pull)
        worst = violations.max()
        settled = worst <= MOST_LEFT + rounding or not state.width
        if taken and (worst <= goal or (settled and decrease <= ENOUGH * gain)):
            return taken, True
        if taken == steps:
            break
        curved *= state.stiffness
        used, aim = theta[wanted] != 0, max(worst / 100, goal / 4)
        size = min(FEWEST_NEW + 2 * int(np.count_nonzero(used)), len(wanted))
        patient = taken < MOST_SWEPT_STEPS or size > MOST_FACTORED
        by_columns = patient and _suits_columns(matrix, curved, size)
        chosen = _choose(wanted, violations, used, size if by_columns else min(size, MOST_FACTORED))
        slots = np.full(len(theta), -1)
        slots[chosen] = np.arange(len(chosen))
        model = matrix, curved, slots, damping, theta[chosen], pull[chosen], aim
        move = columnwise.minimise(*model) if by_columns else factored.minimise(*model, batch)
        w, direction = theta[chosen], np.zeros(len(theta))
        direction[chosen] = move
        # ‖w‖₁ is convex, so its chord bounds it along the step. This form of it does not cancel.
        signs = np.sign(w + move)
        slope = (signs * move + (signs * w - abs(w)))[:-1].sum() - pull[chosen] @ move
        if not slope < 0:
            return taken + 1, True
        decrease = -slope
        length = line_search(state, direction, times(matrix, direction), slope, 0.0, 1.0)
        damping = max(4 * damping, LEAST_DAMPING) if length < 0.5 else damping / 4
        damping *= taken < MOST_DAMPED_STEPS
    return steps, False


@compiled
def _candidates(theta: Floats, pull: Floats) -> tuple[Indices, Floats]:
    """The features that are in use or violate |Xᵀβ| ≤ 1, and then b, each with its violation."""
    wanted, violations, count = np.empty(len(theta), np.intp), np.empty(len(theta)), 0
    for j in range(len(theta)):
        price = 1.0 if j < len(theta) - 1 else 0.0
        if theta[j] != 0 or abs(pull[j]) >= price:
            wanted[count] = j
            violations[count] = violation(theta[j], pull[j], price)
            count += 1
    return wanted[:count], violations[:count]


def _suits_columns(matrix: Matrix, curved: Floats, size: int) -> bool:
    """Are the bending rows so sparse that sweeps cost less than factorising ``size`` features?"""
    length = matrix.dense.shape[1] + len(matrix.values) / len(matrix.dense)
    cheaper = size**3 > 500 * length * np.count_nonzero(curved)  # as measured
    return bool(cheaper and size > max(FEWEST_COLUMNS, 3 * length))


def _choose(wanted: Indices, violations: Floats, used: Floats, size: int) -> Indices:
    """Those in use and then the worst violators, or in a crowd just the latter. b stays last."""
    if len(wanted) <= size:
        return wanted
    crowded = np.count_nonzero(used) + FEWEST_NEW > size
    priority = violations if crowded else np.where(used, np.inf, violations)
    return np.append(np.sort(wanted[priority[:-1].argpartition(-size)[-size:]]), wanted[-1])
