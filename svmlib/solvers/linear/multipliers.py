"""The method of multipliers: minimise a smooth stand-in, move its bounds, narrow it, and repeat.

This is the augmented Lagrangian method, or proximal ascent on the dual. It ends at the optimum of
the problem itself while the width is still far from zero, and its speed hardly depends on the
units of the features.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.certificate import Solution, certify
from svmlib.solvers.linear.matrix import Matrix, accumulate, combination, times
from svmlib.solvers.linear.problem import Problem, Settings
from svmlib.solvers.linear.smooth import Smooth, respond
from svmlib.vectorising import larger

#: Takes up to so many steps on a smooth problem. Returns how many, and whether they sufficed.
Descent: TypeAlias = Callable[[Matrix, Smooth, int], tuple[int, bool]]

#: The first round's loss is at most this many times as stiff as the penalty.
FIRST_STIFFNESS = 1e3
#: Under a stiff loss the L1 penalty takes in most features, and is slow to drop them again.
FIRST_L1_STIFFNESS = 2
#: With fewer rows, choosing among them costs more than it saves.
FEWEST_TO_SHRINK = 1000
MOST_SETBACKS = 5
#: With fewer steps, warm fits that each began wide and narrowed in haste would go round in circles.
FEWEST_TO_NARROW = 8


def refine(
    problem: Problem,
    descend: Descent,
    theta: Floats,
    beta: Floats,
    settings: Settings,
    steps: int,
    accuracy: float,
) -> tuple[Solution, int]:
    """Iterate from ``theta`` and ``beta`` to ``tol``, then on to ``accuracy`` while that is cheap.

    Return the best solution met, and the number of steps taken.
    """
    design, losses, l1 = problem
    matrix, cost = design.matrix, losses.cost
    n, unit = len(beta), losses.unit()
    state = _start(problem, theta, beta)
    # Doubling the features is as doubling C under the L1 penalty, and quadrupling it under L2.
    sizes = np.sqrt(design.squared_norms) if l1 else design.squared_norms
    first = FIRST_L1_STIFFNESS if l1 else FIRST_STIFFNESS
    width = max(0.0 if losses.squared else unit, float(cost @ sizes) / n / first)
    short = settings.warm and steps < FEWEST_TO_NARROW
    if short and losses.squared:
        width = 0.0
    best = None
    used = setbacks = 0
    moved, caution = np.inf, 1.0
    while True:
        width = 0.0 if losses.squared and width < 0.5 else width
        near = _move_bounds(state, width, caution * moved if width else np.inf)
        state = state._replace(width=width, stiffness=1 / (width + 0.5 * losses.squared))
        taken, finished = 0, False
        if n >= max(2 * len(near), FEWEST_TO_SHRINK):
            taken, finished = _descend_on(near, matrix, state, descend, min(20, steps - used))
            caution *= 1 if finished else 2
        if not finished:
            taken += _finish_round(matrix, state, descend, steps - used - taken)[0]
        used = min(used + max(taken, 1), steps)
        # Each row's KKT violation is how far its bounds would now move.
        before, moved = moved, width * _largest_change(state.shares, state.anchor)
        if settings.report and width:
            settings.report(moved)
        goal = accuracy if best and best.certificate.converged else max(settings.tol, accuracy)
        if moved <= max(goal, 1e-13) * unit or used >= steps:
            found = certify(problem, theta, state.shares * cost, settings.tol)
            stalled = best is not None and not found.relative_gap < best.relative_gap / 2
            setbacks += stalled and width < unit / 100
            best = max(found, best or found, key=lambda each: each.merit)
            if best.certificate.converged:
                steps = min(steps, 2 * used + 20)
                if max(best.relative_gap, moved / unit) <= accuracy:
                    return best, used
            if used >= steps or setbacks > MOST_SETBACKS:
                return best, used
            # Forget the rounding that its updates have gathered.
            state.pull[:] = combination(matrix, state.shares * cost, len(theta))
        closing_in = 2 * moved < before < np.inf
        # L1 steps are slow under a stiffer loss, and a short fit has none to spare.
        if not (l1 and closing_in) and not (short and taken > 1):
            width /= 10 if taken <= 2 else 3 if taken <= 10 else 2


def _start(problem: Problem, theta: Floats, beta: Floats) -> Smooth:
    matrix = problem.design.matrix
    floor, ceiling, cost, squared = problem.losses
    values = times(matrix, theta)
    return Smooth(
        under=floor - values,
        over=values - ceiling,
        anchor=np.zeros(len(cost)),
        shares=beta / cost,
        counted=np.zeros(len(cost)),
        cost=cost,
        theta=theta,
        pull=combination(matrix, beta, len(theta)),
        width=0.0,
        stiffness=0.0,
        cap=np.inf if squared else 1.0,
    )


def _finish_round(matrix: Matrix, state: Smooth, descend: Descent, steps: int) -> tuple[int, bool]:
    """Call ``descend``, which may stop early to hear Ctrl-C, until it is done or out of steps."""
    taken, finished = 0, False
    while not finished and taken < steps:
        checkpoint()
        more, finished = descend(matrix, state, steps - taken)
        taken += more
    return taken, finished


@compiled
def _move_bounds(state: Smooth, width: float, reach: float) -> Indices:
    """Anchor the next round at the present shares. Return the rows within ``reach`` of a bend."""
    under, over, anchor, shares, counted, _, _, _, old_width, _, cap = state
    near, count = np.empty(len(under), np.intp), 0
    for i in range(len(under)):
        move = width * shares[i] - old_width * anchor[i]
        under[i] += move
        over[i] -= move
        anchor[i] = shares[i]
        distance = larger(under[i], over[i])
        idle = (shares[i] == 0) & (distance < -reach)
        spent = (abs(shares[i]) == cap) & (distance > width + reach)
        near[count] = i
        count += (counted[i] != 0) | (not (idle | spent))
    return near[:count]


@compiled
def _largest_change(shares: Floats, anchor: Floats) -> float:
    largest = 0.0
    for i in range(len(shares)):
        largest = larger(largest, abs(shares[i] - anchor[i]))
    return largest


def _descend_on(
    near: Indices, matrix: Matrix, state: Smooth, descend: Descent, steps: int
) -> tuple[int, bool]:
    """Descend as if only the rows ``near`` could change their shares, then see if others did."""
    before, pull = state.theta.copy(), state.pull.copy()
    part = state.take(near)
    taken, finished = _finish_round(matrix.take(near), part, descend, steps)
    change = times(matrix, state.theta - before)
    state.counted[near] = part.counted
    if not abs(change).max() < 1e3 * state.width:  # without the others, nothing held it back
        state.theta[:], state.pull[:] = before, pull
        return taken, False
    np.subtract(state.under, change, out=state.under)
    np.add(state.over, change, out=state.over)
    state.shares[near] = part.shares
    strays, _, gain = respond(state)
    accumulate(matrix, strays, state.pull)
    return taken, finished and state.width * float(strays @ (strays / state.cost)) <= gain / 10
