"""Momentum between sweeps: repeat the multipliers' last move, as far as that raises the dual.

Rows that nearly repeat or contradict each other can only move together. One coordinate at a time,
they creep the same short way in every sweep, so the sweeps needed grow with C. With momentum they
gather speed.
"""

from typing import NamedTuple

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import inlined
from svmlib.solvers.linear.matrix import Matrix, add
from svmlib.solvers.linear.problem import Losses
from svmlib.solvers.momentum import share_to_take
from svmlib.vectorising import plus


class Trail(NamedTuple):
    """Where the iterate was when it last coasted, and room for its next move."""

    theta: Floats
    beta: Floats
    theta_move: Floats
    goals: Floats

    @classmethod
    def starting_at(cls, theta: Floats, beta: Floats) -> "Trail":
        return cls(theta.copy(), beta.copy(), np.empty_like(theta), np.empty_like(beta))


@inlined
def coast(
    matrix: Matrix,
    losses: Losses,
    theta: Floats,
    beta: Floats,
    trail: Trail,
    rows: Indices,
    active: int,
) -> float:
    """Move on, in place, and return the change in Σβ.

    ``rows`` has all that have moved since the last time. The first ``active`` of them may go on.
    """
    floor, ceiling, cost, squared = losses
    last_theta, last_beta, theta_move, goals = trail
    # The move of w is known already, but for the few rows that stop at a bound.
    for j in range(len(theta)):
        theta_move[j], last_theta[j] = theta[j] - last_theta[j], theta[j]
    slope = bend = net = 0.0
    for k in range(len(rows)):
        i = rows[k]
        now, wanted = beta[i], beta[i] - last_beta[i]
        softness, cap = (0.5 / cost[i], np.inf) if squared else (0.0, cost[i])
        goal, move, side = now + wanted, wanted, np.sign(now)
        if k >= active or not 0 < side * goal < cap:
            goal = side * min(max(side * goal, 0.0), cap) if k < active else now
            move = goal - now
        if move != wanted:
            add(matrix, i, move - wanted, theta_move)
        if move:
            slope += move * ((floor[i] if now > 0 else ceiling[i]) - softness * now)
        bend, net = bend + softness * move * move, net + move
        goals[k], last_beta[i] = goal, now
    theta_move[-1] = matrix.lift * net  # without the steps that b took on its own
    for j in range(len(theta)):
        slope = plus(slope, -theta_move[j] * theta[j])
        bend = plus(bend, theta_move[j] * theta_move[j])
    if not slope > 0:
        return 0.0
    share = share_to_take(slope, bend)
    for j in range(len(theta)):
        theta[j] += share * theta_move[j]
    for k in range(active):
        beta[rows[k]] = goals[k] - (1 - share) * (goals[k] - beta[rows[k]])  # exact at a bound
    return share * net
