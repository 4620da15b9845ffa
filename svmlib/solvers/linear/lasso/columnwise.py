"""Minimising the quadratic model plus ‖w‖₁ from sparse columns ``Z``, whose Hessian is ``ZᵀZ``.

A sweep reads each entry once, so thousands of features can be in use.
"""

from typing import Any

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.parallel import checkpoint
from svmlib.solvers.linear.lasso.weight import best_move, violation
from svmlib.solvers.linear.matrix import Matrix
from svmlib.vectorising import plus, unsigned

#: The effort spent on one quadratic model, which the next step will replace anyway.
MOST_SWEEPS = 400

#: The values of ``Z``, their rows, and where each column starts.
Columns = tuple[Floats, Indices, Indices]


def columns_of(matrix: Matrix, curved: Floats, chosen: Indices, width: int) -> Any:
    """``Z`` for the ``chosen`` of ``width`` features, the last of which is the lift."""
    dense, values, columns, starts, members, lift = matrix
    bending, filled = curved.nonzero()[0], dense.shape[1] - 2
    rows, (whole, listed) = members[bending], np.split(chosen[:-1], [chosen.searchsorted(filled)])
    lists = sparse.csr_array((values, columns, starts), (len(dense), width - 1 - filled))
    parts = (
        dense[np.ix_(rows, whole)],
        lists[rows][:, listed - filled],
        np.full((len(rows), 1), lift),
    )
    Z = sparse.hstack([sparse.csc_array(part) for part in parts], "csc")
    Z.data *= np.sqrt(curved[bending])[Z.indices]
    return Z


def minimise(Z: Any, damping: float, w: Floats, pull: Floats, goal: float) -> Floats:
    """The move that minimises the model."""
    columns = Z.data, Z.indices.astype(np.int32, copy=False), Z.indptr.astype(np.intp)
    curvatures = Z.power(2).sum(axis=0)
    # The move and its image Z @ move; and both as they were after the sweep before.
    (move, last_move), (image, last_image) = np.zeros((2, len(w))), np.zeros((2, Z.shape[0]))
    ridges = damping * curvatures
    for _ in range(MOST_SWEEPS):
        checkpoint()
        if _sweep(columns, curvatures + ridges, ridges, w, pull, move, image, goal) <= goal:
            break
        _coast(columns, ridges, w, pull, move, image, last_move, last_image)
    return move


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
        share = 1.0 if 2 * slope > bend else slope / bend
        for j in range(len(w)):
            move[j] = goals[j] - (1 - share) * (goals[j] - move[j])
        for i in range(len(image)):
            image[i] += share * shift[i]
