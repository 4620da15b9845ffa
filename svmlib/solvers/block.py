"""Solving one block: SMO sorts the free multipliers from the bound, and Newton levels them."""

import numpy as np

from svmlib import parallel
from svmlib.arrays import Floats, Indices
from svmlib.solvers.face import climb_face
from svmlib.solvers.smo import smo, step_cost

#: A block that needs more turns than this is better chosen anew.
TURNS = 5


def solve_block(
    K: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    groups: int,
    tol: float,
    most_steps: int,
    climbs: bool,
) -> tuple[int, float]:
    """:func:`smo`, with a climb of the face each time that its steps have cost as much as one.

    Unless it ``climbs`` it is plain SMO, without momentum too. Returns the steps, and about how
    many nanoseconds it all took.
    """
    block, n = (K, gradient, beta, lower, upper, group, groups), len(beta)
    steps, climbed_at, work = 0, 0, 0.0
    allowed = 300 + 2 * n  # enough for most blocks
    for _ in range(TURNS):
        parallel.checkpoint()
        taken = smo(*block, tol, min(allowed, most_steps - steps), climbs)
        steps += taken
        if taken < allowed or steps == most_steps:
            break
        free = int(np.count_nonzero((lower < beta) & (beta < upper)))
        patience = 300 + free * (1200 + free) // 150  # a climb's cost in steps, as measured
        allowed = patience - (steps - climbed_at)
        if 4 * allowed < patience:
            if climbs:
                moves = climb_face(*block)
                work += 5e4 + K.itemsize * free**2 * (free / 900 + moves / 30)
            climbed_at, allowed = steps, patience
    return steps, work + steps * step_cost(K)
