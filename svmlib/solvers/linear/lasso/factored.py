"""Minimising the quadratic model plus ‖w‖₁ with its Hessian written out: few or dense features."""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.lasso.weight import best_move, violation
from svmlib.solvers.linear.matrix import Matrix, accumulate_outer
from svmlib.solvers.linear.newton import solve

#: The effort spent on one quadratic model, which the next step will replace anyway.
CYCLES, SOLVES = 2, 8


def minimise(
    matrix: Matrix,
    curved: Floats,
    slots: Indices,
    damping: float,
    w: Floats,
    pull: Floats,
    goal: float,
    batch: int,
) -> Floats:
    """The move that minimises the model. Sweeps find the signs, and a linear solve the sizes.

    ``slots`` has each feature's place in ``w``, or -1. Rows are added up a ``batch`` at a time.
    """
    move, hessian = np.zeros(len(w)), np.zeros((len(w), len(w)))
    for first in range(0, len(curved), batch):
        checkpoint()
        rows = slice(first, first + batch)
        accumulate_outer(matrix.take(rows), curved[rows], slots, hessian)
    hessian.flat[:: len(w) + 1] *= 1 + damping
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
            miss = violation(w[j] + move[j], pull[j], price)
            if miss <= goal / 4:
                continue
            worst, before = max(worst, miss), move[j]
            move[j] = best_move(w[j], before, pull[j], hessian[j, j], price)
            change = move[j] - before
            for m in range(size):
                pull[m] -= change * hessian[j, m]
        if worst <= goal:
            return True
    return False
