"""Rounds on a matrix that is in memory, with no return to Python between them.

SMO touches few of a block's rows, so each is copied out only when it is first needed.
"""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.kernels.gram import Held
from svmlib.kernels.streams import Pending, weighted_rows
from svmlib.solvers.smo import padded, settle, smo, step_cost
from svmlib.solvers.working_set import Arrays, select_working_set, survey

#: A round ends when its block's violation is this share of what it was.
REDUCTION = 0.15
#: The same, if all who are left out are idle.
KEEN_REDUCTION = 0.01
#: SMO is brisk while a round takes under this many nanoseconds, and two steps for each member.
BRISK_WORK = 2e6
#: The nanoseconds of work after which Python gets to heed Ctrl-C.
MOST_WORK = 2e8

# Taken in whole, they need not be compiled on their own as well.
_smo, _survey = inlined(smo), inlined(survey)
_select_working_set, _weighted_rows = inlined(select_working_set), inlined(weighted_rows)


@compiled
def run_rounds(
    held: Held, arrays: Arrays, offsets: Floats, sizes: tuple[int, int], tol: float, most_steps: int
) -> tuple[int, float, float, bool]:
    """Improve the ``arrays`` in place, on float32 blocks whose size is between the two ``sizes``.

    Returns the steps, their nanoseconds, how far the multipliers travelled, and whether SMO was
    still brisk. Once it is not, it needs Newton's help.
    """
    (matrix, points), (gradient, beta, lower, upper, _) = held, arrays
    n, (least, most) = len(beta), sizes
    slack, urges = np.empty(n), np.empty((2 * len(offsets), n))
    rows, changes = np.empty(most, np.intp), np.empty(most)
    members, steps, work, travel, brisk = np.empty(0, np.intp), 0, 0.0, 0.0, True
    while brisk and work < MOST_WORK:
        violation, free, idle = _survey(None, *arrays, offsets, urges, slack)
        if violation <= tol:
            break
        size = min(least + free, most)
        if n - idle <= size:
            members, reduction = not_idle(slack), KEEN_REDUCTION
        else:
            members = _select_working_set(None, urges, beta, lower, upper, members, size)
            reduction = REDUCTION
        size, moved, ordered = len(members), 0, _as_stored(members, points, len(matrix))
        for c in range(size):
            changes[c] = -beta[ordered[c]]
        block = np.empty((padded(size), padded(size)), np.float32)
        pending, goal = pending_rows(matrix, points, ordered), max(0.9 * tol, reduction * violation)
        allowed = min(int(BRISK_WORK / step_cost(block)) + 2 * size, most_steps - steps)
        taken = improve(block, pending, ordered, arrays, offsets, goal, allowed)
        for c in range(size):
            change = changes[c] + beta[ordered[c]]
            rows[moved], changes[moved] = points[ordered[c]], change
            moved, travel = moved + (change != 0), travel + abs(change)
        outputs = _weighted_rows(matrix, rows[:moved], changes, points)
        for k in range(n):
            gradient[k] -= outputs[k]
        steps, work = steps + taken, work + taken * step_cost(block) + n * (10 + moved / 3)
        brisk = taken < allowed and moved > 0
    return steps, work, travel, brisk


@inlined
def _as_stored(members: Indices, points: Indices, width: int) -> Indices:
    """``members`` by their cache line in a row, which is read up to twice as fast in order."""
    ordered, starts = np.empty(len(members), np.intp), np.empty(width // 16 + 2, np.intp)
    for line in range(len(starts)):
        starts[line] = 0
    for k in members:
        starts[(points[k] >> 4) + 1] += 1
    for line in range(1, len(starts)):
        starts[line] += starts[line - 1]
    for k in members:
        ordered[starts[points[k] >> 4]] = k
        starts[points[k] >> 4] += 1
    return ordered


@inlined
def not_idle(slack: Floats) -> Indices:
    members, size = np.empty(len(slack), np.intp), 0
    for k in range(len(slack)):
        members[size] = k
        size += slack[k] <= 0
    return members[:size]


@inlined
def pending_rows(matrix: Floats, points: Indices, members: Indices) -> Pending:
    """All the rows of the ``members``' block, which the last of them pads."""
    size = padded(len(members))
    places, missing = np.empty(size, np.intp), np.empty(size, np.bool_)
    for c in range(size):
        places[c], missing[c] = points[members[min(c, len(members) - 1)]], True
    return Pending(matrix, places, missing)


@inlined
def improve(
    block: Floats,
    pending: Pending,
    members: Indices,
    arrays: Arrays,
    offsets: Floats,
    tol: float,
    most_steps: int,
) -> int:
    """SMO on the padded ``block`` of some ``members``. It moves them, but updates no gradient."""
    gradient, beta, lower, upper, group = arrays
    size = padded(len(members))
    local, sides = np.empty(size, block.dtype), np.empty(size, np.intp)
    box = np.empty((3, size))
    moving, low, high = box[0], box[1], box[2]
    for c in range(size):
        k = members[min(c, len(members) - 1)]
        local[c] = gradient[k] - offsets[group[k]]  # only differences count: give them the digits
        moving[c], low[c], high[c], sides[c] = beta[k], lower[k], upper[k], group[k]
        if c >= len(members):
            low[c] = high[c] = beta[k]  # padding cannot move
    groups = len(offsets)
    steps = _smo(block, local, moving, low, high, sides, groups, tol, most_steps, True, pending)
    for c in range(len(members)):  # one left a hair from C by rounding would pin the threshold
        beta[members[c]] = settle(moving[c], low[c] + high[c], 0.0)
    return steps
