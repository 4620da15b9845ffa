"""Newton's method on a face of the box: the free multipliers move together, and the rest stay.

With ``K = U.T @ U`` on the free multipliers, the objective is a round hill in ``U @ beta``. There
a constraint is one direction to project out, so the factor serves on when a bound is met.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, spotrf

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.solvers.smo import settle
from svmlib.vectorising import plus, unsigned

#: By an entry's bytes: Cholesky's routine, and the ridges to try on the diagonal. A ridge outweighs
#: rounding, and makes a flat direction a long step, which the box then cuts.
_PRECISIONS = {4: (spotrf, (2e-6, 5e-5)), 8: (dpotrf, (1e-13, 1e-11))}


def climb_face(
    K: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    groups: int,
) -> int:
    """Level the gradients of the free multipliers, in place, and leave each at any bound it meets.

    Returns how many straight moves that took: none if the kernel is indefinite on the face.
    """
    free = ((lower < beta) & (beta < upper)).nonzero()[0]
    if len(free) < 2:
        return 0
    cholesky, ridges = _PRECISIONS[K.itemsize]
    U, sides = np.empty((len(free), len(free)), K.dtype), group[free]
    for ridge in ridges:
        _lay_out(K, free, sides, ridge, U)
        if not cholesky(U.T, lower=True, clean=False, overwrite_a=True)[1]:
            break
    else:
        return 0
    landed, change = beta[free], np.zeros(len(beta))
    room = np.empty((groups + most_moves(len(free)) + 2, len(free)), K.dtype)
    moves = _slide(U, gradient[free], landed, lower[free], upper[free], sides, groups, room)
    change[free] = landed - beta[free]
    outputs = change.astype(K.dtype) @ K
    if not change @ (gradient - outputs / 2) > 0:  # rounding in a nearly singular factor
        return 0
    gradient -= outputs
    beta[free] = landed
    return moves


def most_moves(free: int) -> int:
    """After this many, factorising the smaller face anew is cheaper than going on."""
    return 16 + free // 4


@compiled
def _lay_out(K: Floats, free: Indices, group: Indices, ridge: float, U: Floats) -> None:
    """The upper half of the face's matrix.

    A constant added within a group changes nothing while its sum is fixed, but it makes a matrix
    definite that was so only under that condition.
    """
    scale = 0.0
    for v in free:
        scale = max(scale, abs(K[v, v]))
    scale += scale == 0
    for r in range(len(free)):
        for c in range(unsigned(r), unsigned(len(free))):
            U[r, c] = K[free[r], unsigned(free[c])] + scale * (group[r] == group[c])
        U[r, r] += ridge * scale


@compiled
def _slide(
    U: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    groups: int,
    room: Floats,
) -> int:
    """Go straight for the top, and turn at each bound. ``group`` becomes -1 for those at one."""
    n, known, moves, blocker = len(beta), 0, 0, 0
    way, step = gradient, room[-1]  # to the top: where the hill is round, and in the multipliers
    _forward(U, way, 0)
    while known < len(room) - 1:
        normal, first = room[known], 0 if known < groups else blocker
        for k in range(n):
            normal[k] = group[k] == known if known < groups else k == blocker
        _forward(U, normal, first)
        for other in range(known):
            _project_out(room[other], normal)
        length = np.sqrt(_dot(normal, normal, 0))
        for k in range(n):
            normal[k] /= length + (length == 0)
        _project_out(normal, way)
        known += 1
        if known < groups:
            continue
        for r in range(n - 1, -1, -1):
            step[r] = 0
            step[r] = (way[r] - _dot(U[r], step, r)) / U[r, r]
        blocker, t = _advance(step, beta, lower, upper, group, groups)
        moves += 1
        if blocker < 0:
            break
        for k in range(n):
            way[k] *= 1 - t
    return moves


@inlined
def _advance(
    step: Floats, beta: Floats, lower: Floats, upper: Floats, group: Indices, groups: int
) -> tuple[int, float]:
    """Take as much of ``step`` as the box allows. Returns who stopped it or -1, and the share."""
    means, blocker, t = np.empty(groups), -1, 1.0
    for g in range(groups):  # rounding has left each sum a little off zero
        total, count = 0.0, 0
        for k in range(len(beta)):
            total, count = plus(total, step[k] * (group[k] == g)), count + (group[k] == g)
        means[g] = total / max(count, 1)
    for k in range(len(beta)):
        move = step[k] - means[group[k]] if group[k] >= 0 else 0.0
        gap = (upper[k] if move > 0 else lower[k]) - beta[k]
        if abs(gap) < t * abs(move):
            blocker, t = k, gap / move
    for k in range(len(beta)):
        move = step[k] - means[group[k]] if group[k] >= 0 else 0.0
        bound, landed = upper[k] if move > 0 else lower[k], beta[k] + t * move
        beta[k] = settle(min(max(landed, lower[k]), upper[k]), bound, abs(t * move))
        if k == blocker:
            beta[k], group[k] = bound, -1
    return blocker, t


@inlined
def _forward(U: Floats, vector: Floats, first: int) -> None:
    """Solve ``U.T @ x = vector`` in place, for a vector that is zero before ``first``."""
    for r in range(first, len(vector)):
        vector[r] = x = vector[r] / U[r, r]
        for c in range(unsigned(r + 1), unsigned(len(vector))):
            vector[c] -= x * U[r, c]


@inlined
def _dot(a: Floats, b: Floats, first: int) -> float:
    total = a.dtype.type(0)
    for k in range(unsigned(first), unsigned(len(a))):
        total = plus(total, a[k] * b[k])
    return total  # type: ignore[no-any-return]


@inlined
def _project_out(unit: Floats, vector: Floats) -> None:
    share = _dot(unit, vector, 0)
    for k in range(len(vector)):
        vector[k] -= share * unit[k]
