"""Minimising the quadratic model plus ‖w‖₁ from sparse columns ``Z``, whose Hessian is ``ZᵀZ``.

A sweep reads each entry once, so thousands of features can be in use.
"""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.lasso.weight import best_move, violation
from svmlib.solvers.linear.matrix import Matrix
from svmlib.solvers.momentum import share_to_take
from svmlib.vectorising import plus, unsigned

#: The effort spent on one quadratic model, which the next step will replace anyway.
MOST_SWEEPS = 400

#: The values of ``Z``, their rows, and where each column starts.
Columns = tuple[Floats, Indices, Indices]


def minimise(
    matrix: Matrix,
    curved: Floats,
    slots: Indices,
    damping: float,
    w: Floats,
    pull: Floats,
    goal: float,
) -> Floats:
    """The move that minimises the model. ``slots`` has each feature's place in ``w``, or -1."""
    starts, curvatures = np.zeros(len(w) + 1, np.intp), np.zeros(len(w))
    _lay_out(matrix, curved, slots, (np.empty(0), np.empty(0, np.int32), starts[1:]), curvatures)
    values, rows = np.empty(starts.cumsum(out=starts)[-1]), np.empty(starts[-1], np.int32)
    checkpoint()
    _lay_out(matrix, curved, slots, (values, rows, starts.copy()), curvatures)
    columns, height = (values, rows, starts), np.count_nonzero(curved)
    # The move and its image Z @ move; and both as they were after the sweep before.
    (move, last_move), (image, last_image) = np.zeros((2, len(w))), np.zeros((2, height))
    ridges = damping * curvatures
    curvatures += ridges
    for _ in range(MOST_SWEEPS):
        checkpoint()
        if _sweep(columns, curvatures, ridges, w, pull, move, image, goal) <= goal:
            break
        _coast(columns, ridges, w, pull, move, image, last_move, last_image)
    return move


@compiled
def _lay_out(
    matrix: Matrix, curved: Floats, slots: Indices, columns: Columns, curvatures: Floats
) -> None:
    """Write ``Z`` and its columns' squared norms. With no room for it, only move the starts on."""
    dense, entries, features, firsts, members, lift = matrix
    (values, rows, ends), filled, height = columns, dense.shape[1] - 2, 0
    for i in range(len(curved)):
        if curved[i]:
            row, scale = np.intp(members[i]), np.sqrt(curved[i])
            first, listed = np.intp(firsts[row]), np.intp(firsts[row + 1] - firsts[row])
            for k in range(filled + listed + 1):
                if k < filled:
                    slot, entry = slots[k], dense[row, k]
                elif k < filled + listed:
                    at = first + k - filled
                    slot, entry = slots[filled + features[at]], entries[at]
                else:
                    slot, entry = slots[-1], lift
                if slot >= 0 and entry:
                    if len(values):
                        values[ends[slot]], rows[ends[slot]] = scale * entry, height
                        curvatures[slot] += curved[i] * entry * entry
                    ends[slot] += 1
            height += 1


@inlined
def _add(columns: Columns, j: int, amount: float, image: Floats) -> None:
    values, rows, starts = columns
    for k in range(unsigned(starts[j]), unsigned(starts[j + 1])):
        image[unsigned(rows[k])] += amount * values[k]


@compiled
def _sweep(
    columns: Columns,
    curvatures: Floats,
    ridges: Floats,
    w: Floats,
    pull: Floats,
    move: Floats,
    image: Floats,
    goal: float,
) -> float:
    """Give each weight in turn its best value. Returns the worst violation met."""
    (values, rows, starts), worst = columns, 0.0
    for j in range(len(w)):
        price, left = 1.0 if j < len(w) - 1 else 0.0, pull[j] - ridges[j] * move[j]
        for k in range(unsigned(starts[j]), unsigned(starts[j + 1])):
            left = plus(left, -values[k] * image[unsigned(rows[k])])
        miss = violation(w[j] + move[j], left, price)
        if miss > goal / 4:
            worst, before = max(worst, miss), move[j]
            move[j] = best_move(w[j], before, left, curvatures[j], price)
            _add(columns, j, move[j] - before, image)
    return worst


@compiled
def _coast(
    columns: Columns,
    ridges: Floats,
    w: Floats,
    pull: Floats,
    move: Floats,
    image: Floats,
    last_move: Floats,
    last_image: Floats,
) -> None:
    """Repeat the change since the last time, as far as that gains. Weights stop at zero."""
    goals, shift = np.empty(len(w)), np.empty(len(image))
    for i in range(len(image)):
        shift[i], last_image[i] = image[i] - last_image[i], image[i]
    slope = bend = 0.0
    for j in range(len(w)):
        change, last_move[j] = move[j] - last_move[j], move[j]
        goals[j], side = move[j] + change, np.sign(w[j] + move[j])
        if j == len(w) - 1:
            side = 0.0
        elif change and not side * (w[j] + goals[j]) > 0:
            _add(columns, j, -w[j] - goals[j], shift)
            goals[j], change = -w[j], -w[j] - move[j]
        slope += change * (pull[j] - ridges[j] * move[j] - side)
        bend += change * ridges[j] * change
    for i in range(len(image)):
        slope, bend = plus(slope, -shift[i] * image[i]), plus(bend, shift[i] * shift[i])
    if slope > 0:
        share = share_to_take(slope, bend)
        for j in range(len(w)):
            move[j] = goals[j] - (1 - share) * (goals[j] - move[j])
        for i in range(len(image)):
            image[i] += share * shift[i]
