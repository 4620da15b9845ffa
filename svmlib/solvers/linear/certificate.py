"""From an iterate to feasible multipliers, and the proof of how near the optimum they are."""

import math
from typing import NamedTuple

import numpy as np

from svmlib.arrays import EPSILON, Floats
from svmlib.compiling import compiled
from svmlib.solvers.certificate import Certificate
from svmlib.solvers.linear.matrix import combination, times
from svmlib.solvers.linear.problem import CRUMB, Losses, Problem, allowed
from svmlib.vectorising import larger, plus

ROUNDING = 8 * EPSILON


class Solution(NamedTuple):
    """w and b (as ``theta``), feasible multipliers, and the proof of how good they are."""

    theta: Floats
    beta: Floats
    certificate: Certificate
    relative_gap: float

    @property
    def merit(self) -> tuple[bool, float]:
        return self.certificate.converged, -self.relative_gap


def certify(problem: Problem, theta: Floats, beta: Floats, tol: float) -> Solution:
    """Turn an iterate into a solution, measuring it afresh from the data."""
    design, losses, l1 = problem
    theta, beta = theta.copy(), beta.copy()
    _tidy(beta, losses.cost, losses.squared, bool(design.matrix.lift))
    w = theta[:-1]
    pull = combination(design.matrix, beta, len(theta))[:-1]
    # The size of the terms of Xᵀβ, whose rounding is all that is left at the optimum.
    terms = float(np.abs(beta).sum()) * (design.radius or 1.0)
    if l1:
        strongest = np.abs(pull).max(initial=1.0)
        # Rounding is excused only where scaling it away would cost the tolerance.
        excess = max(strongest - EPSILON * terms, min(strongest, 1 + tol / 10))
        beta /= excess
        penalty, conjugate = np.abs(w).sum(), 0.0
        miss = np.abs(np.sign(w) - pull / excess).max(where=w != 0, initial=0.0)
        stationarity = miss - EPSILON * terms / excess
    else:
        if terms and terms * design.radius < EPSILON * abs(theta[-1]) * design.matrix.lift:
            w[:] = pull  # too small beside b to move f, so no step could have found it
        penalty, conjugate = float(w @ w) / 2, float(pull @ pull) / 2
        pull -= w
        terms += math.sqrt(2 * penalty)
        stationarity = math.sqrt(pull @ pull) / terms if terms else 0.0
    values = times(design.matrix, theta)
    if design.matrix.lift:
        shift = _middle_of_slack(losses, values, beta)
        theta[-1] += shift / design.matrix.lift
        values += shift
    loss, reward, violation, noise = _measure(losses, values, beta)
    primal, dual = float(penalty + loss), float(reward - conjugate)
    violation = float(max(violation, stationarity))
    gap = primal - dual - ROUNDING * noise  # less what rounding f could explain
    relative_gap = 0.0 if gap <= 0 else gap / (primal or gap)
    converged = violation <= tol and relative_gap <= tol
    if ROUNDING * noise > tol / 100 * primal:  # at a huge cost, rounding can hide that much loss
        primal += ROUNDING * noise
    return Solution(theta, beta, Certificate(primal, dual, violation, converged), relative_gap)


@compiled
def _tidy(beta: Floats, cost: Floats, squared: bool, balanced: bool) -> None:
    """Sweep up crumbs, and make Σβ = 0 by shrinking the heavier side's free multipliers, or all."""
    excess = size = largest = largest_share = 0.0
    for i in range(beta.size):
        largest = larger(largest, abs(beta[i]))
        largest_share = larger(largest_share, abs(beta[i]) / cost[i])
    for i in range(beta.size):
        # A tiny share of a huge cost is no crumb.
        crumb = 0.0 if squared else CRUMB * min(largest_share * cost[i], largest)
        beta[i] = beta[i] if abs(beta[i]) > crumb else 0.0
        excess, size = plus(excess, beta[i]), plus(size, abs(beta[i]))
    if not balanced or abs(excess) <= 10 * ROUNDING * size:
        return
    sign = np.sign(excess)  # a product with the excess itself could underflow
    free = side = 0.0
    for i in range(beta.size):
        heavy = beta[i] if beta[i] * sign > 0 else 0.0
        side += heavy
        free += heavy if squared or abs(heavy) < cost[i] else 0.0
    enough = abs(free) >= abs(excess)
    factor = larger(0.0, 1 - excess / (free if enough else side))
    for i in range(beta.size):
        if beta[i] * sign > 0 and (squared or abs(beta[i]) < cost[i] or not enough):
            beta[i] *= factor


@compiled
def _middle_of_slack(losses: Losses, values: Floats, beta: Floats) -> float:
    """With no free multiplier a whole interval of b is optimal: the move to its middle."""
    floor, ceiling, cost, squared = losses
    down, up = -np.inf, np.inf
    for i in range(beta.size):
        low, high = allowed(floor[i], ceiling[i], beta[i] / cost[i], squared)
        down, up = larger(down, low - values[i]), -larger(-up, values[i] - high)
        if down >= up:
            return 0.0
    return (down + up) / 2 if up - down < np.inf else 0.0


@compiled
def _measure(losses: Losses, values: Floats, beta: Floats) -> tuple[float, float, float, float]:
    """The rows' parts of P and D, their worst violation, and how far rounding f can move P."""
    floor, ceiling, cost, squared = losses
    loss = reward = violation = noise = 0.0
    for i in range(beta.size):
        f, share = values[i], beta[i] / cost[i]
        slack = larger(larger(floor[i] - f, f - ceiling[i]), 0.0)
        bound = floor[i] if share > 0 else ceiling[i] if share < 0 else 0.0
        loss = plus(loss, cost[i] * (slack * slack if squared else slack))
        reward = plus(reward, beta[i] * (bound - share / 4 if squared else bound))
        noise = plus(noise, cost[i] * abs(bound) * (2 * slack if squared else 1.0))
        low, high = allowed(floor[i], ceiling[i], share, squared)
        violation = larger(violation, larger(low - f, f - high))
    return loss, reward, violation, noise
