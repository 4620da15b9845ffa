"""Proximal Newton steps for the L1 penalty.

Each step minimises a quadratic model of the loss plus ‖w‖₁ itself, over the features that are in
use and those that most want to be. The others are never touched, however many there are.
"""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.matrix import Matrix, accumulate, accumulate_outer, times
from svmlib.solvers.linear.newton import solve
from svmlib.solvers.linear.smooth import ENOUGH, Smooth, line_search, respond

FEWEST_NEW, MOST_CHOSEN = 64, 2000
#: The effort spent on one quadratic model, which the next step will replace anyway.
CYCLES, SOLVES = 2, 8
#: With more features than bending rows, the model is flat along directions where the loss is not.
#: So once a step is cut to under half, the diagonal grows by this share, or by four times its last.
LEAST_DAMPING = 3e-4


def descend(matrix: Matrix, state: Smooth, steps: int, batch: int, goal: float) -> tuple[int, bool]:
    """Take up to ``steps`` steps. Return how many, and whether the round is finished."""
    theta, pull = state.theta, state.pull
    decrease, damping = np.inf, 0.0
    for taken in range(steps + 1):
        checkpoint()
        changes, curved, gain = respond(state)
        accumulate(matrix, changes, pull)
        wanted, violations = _candidates(theta, pull)
        worst = violations.max()
        if taken and (worst <= goal or decrease <= ENOUGH * gain):
            return taken, True
        if taken == steps:
            break
        chosen = _choose(wanted, violations, theta[wanted] != 0)
        slots = np.full(len(theta), -1)
        slots[chosen] = np.arange(len(chosen))
        hessian = np.zeros((len(chosen), len(chosen)))
        for first in range(0, len(curved), batch):
            checkpoint()
            rows = slice(first, first + batch)
            accumulate_outer(matrix.take(rows), state.stiffness * curved[rows], slots, hessian)
        hessian.flat[:: len(chosen) + 1] *= 1 + damping
        w, direction = theta[chosen], np.zeros(len(theta))
        direction[chosen] = move = _minimise(hessian, w, pull[chosen], max(worst / 100, goal / 4))
        # ‖w‖₁ is convex, so its chord bounds it along the step. This form of it does not cancel.
        signs = np.sign(w + move)
        slope = (signs * move + (signs * w - abs(w)))[:-1].sum() - pull[chosen] @ move
        if not slope < 0:
            return taken + 1, True
        decrease = -slope
        length = line_search(state, direction, times(matrix, direction), slope, 0.0, 1.0)
        damping = max(4 * damping, LEAST_DAMPING) if length < 0.5 else damping / 4
    return steps, False


@compiled
def _candidates(theta: Floats, pull: Floats) -> tuple[Indices, Floats]:
    """The features that are in use or violate |Xᵀβ| ≤ 1, and then b, each with its violation."""
    wanted, violations, count = np.empty(len(theta), np.intp), np.empty(len(theta)), 0
    for j in range(len(theta)):
        price = 1.0 if j < len(theta) - 1 else 0.0
        if theta[j] != 0 or abs(pull[j]) >= price:
            wanted[count] = j
            violations[count] = _violation(theta[j], pull[j], price)
            count += 1
    return wanted[:count], violations[:count]


@compiled
def _violation(weight: float, pull: float, price: float) -> float:
    return abs(pull - price * np.sign(weight)) if weight != 0 else abs(pull) - price


def _choose(wanted: Indices, violations: Floats, used: Floats) -> Indices:
    """Those in use and as many more, or the worst violators if that is too many. b stays last."""
    count = int(np.count_nonzero(used))
    size = min(FEWEST_NEW + 2 * count, MOST_CHOSEN)
    if len(wanted) <= size:
        return wanted
    priority = violations if count + FEWEST_NEW > size else np.where(used, np.inf, violations)
    return np.append(np.sort(wanted[priority[:-1].argpartition(-size)[-size:]]), wanted[-1])


def _minimise(hessian: Floats, w: Floats, pull: Floats, goal: float) -> Floats:
    """The move that minimises the model. Sweeps find the signs, and a linear solve the sizes."""
    move = np.zeros(len(w))
    for _ in range(CYCLES):
        if _sweeps(hessian, w, move, pull, goal, 20 + len(w) // 20):
            break
        for _ in range(SOLVES):
            checkpoint()
            if _solve_for_sizes(hessian, w, move, pull):
                break
    return move


@compiled
def _solve_for_sizes(hessian: Floats, w: Floats, move: Floats, pull: Floats) -> bool:
    """Step towards the minimum with the present signs. Did it get there with no weight lost?"""
    n = len(w)
    signs, room = np.empty(n), np.empty(n)
    for j in range(n):
        signs[j] = np.sign(w[j] + move[j]) if j < n - 1 else 0.0
    step = _step_on_face(hessian, signs, pull)
    for j in range(n):
        room[j] = -(w[j] + move[j]) / step[j] if signs[j] * step[j] < 0 else np.inf
    # Weights stop at zero. Stopping at the first is always a gain, and going on often a larger one.
    lengths = _lengths_to_try(room)
    changes, best, least = np.empty((len(lengths), n)), 0, np.inf
    changes.fill(0.0)
    for j in range(n):
        for t in range(len(lengths) if step[j] else 0):
            trial = min(lengths[t], room[j]) * step[j]
            for m in range(n):
                changes[t, m] += trial * hessian[j, m]
    for t in range(len(lengths)):
        value = 0.0
        for j in range(n):
            value += (changes[t, j] / 2 - pull[j] + signs[j]) * min(lengths[t], room[j]) * step[j]
        if value < least:
            best, least = t, value
    for j in range(n):
        move[j] = -w[j] if room[j] <= lengths[best] else move[j] + lengths[best] * step[j]
        pull[j] -= changes[best, j]
    return len(lengths) == 1


@inlined
def _step_on_face(hessian: Floats, signs: Floats, pull: Floats) -> Floats:
    """Newton's step for b and the weights that have a sign."""
    n, size = len(signs), 0
    face, right, step = np.empty(n, np.intp), np.empty(n), np.empty(n)
    for j in range(n):
        face[size], right[size], step[j] = j, pull[j] - signs[j], 0
        size += signs[j] != 0 or j == n - 1
    lower = np.empty((size, size))
    for r in range(size):
        for c in range(r + 1):
            lower[r, c] = hessian[face[r], face[c]]
    solution = solve(lower, 1.0, 0.0, right[:size])
    for r in range(size):
        step[face[r]] = solution[r]
    return step


@inlined
def _lengths_to_try(room: Floats) -> Floats:
    """Where the 1st, 2nd, 4th, … weight runs out of ``room``, and last the whole step."""
    lengths, short, count = np.empty(len(room) + 1), 0, 0
    for length in room:
        if length < 1:  # an insertion sort, which compiles in a fraction of the time of numpy's
            place, short = short, short + 1
            while place and lengths[place - 1] > length:
                lengths[place], place = lengths[place - 1], place - 1
            lengths[place] = length
    while 1 << count <= short:
        lengths[count], count = lengths[(1 << count) - 1], count + 1
    lengths[count] = 1
    return lengths[: count + 1]


@compiled
def _sweeps(hessian: Floats, w: Floats, move: Floats, pull: Floats, goal: float, most: int) -> bool:
    """Coordinate descent on the model, whose Hessian's upper triangle is filled in on the way."""
    size = len(w)
    for j in range(size):
        for m in range(j):
            hessian[m, j] = hessian[j, m]
    for _ in range(most):
        worst = 0.0
        for j in range(size):
            price = 1.0 if j < size - 1 else 0.0
            weight = w[j] + move[j]
            violation = _violation(weight, pull[j], price)
            if violation <= goal / 4:
                continue
            worst = max(worst, violation)
            curvature, before = hessian[j, j], move[j]
            force = weight * curvature + pull[j]
            if abs(force) <= price or curvature == 0:
                move[j] = -w[j] * price
            else:
                move[j] += (pull[j] - price * np.sign(force)) / curvature
            change = move[j] - before
            for m in range(size):
                pull[m] -= change * hessian[j, m]
        if worst <= goal:
            return True
    return False
