r"""The one problem under every linear machine, and the certificate of an answer to it.

Each row asks for its value f = w·x + b to lie between a floor and a ceiling: [1, ∞) for a
positive point, (−∞, −1] for a negative one and [y − ε, y + ε] in regression.

    minimise    P = ½‖w‖² (or ‖w‖₁) + Σ costᵢ · distance(fᵢ, [floorᵢ, ceilingᵢ])^(1 or 2)

The signed multiplier βᵢ is positive where the floor pushes f up and negative where the ceiling
pushes it down. With "bound" for whichever pushes,

    maximise    D = Σ βᵢ boundᵢ − ½‖Xᵀβ‖² − Σ βᵢ² / (4 costᵢ)

The last sum belongs to the squared losses; the others have |βᵢ| ≤ costᵢ instead. The L1 penalty
replaces ½‖Xᵀβ‖² by the constraint ‖Xᵀβ‖∞ ≤ 1. An intercept adds Σβᵢ = 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmlib.arrays import EPSILON, Floats
from svmlib.compiling import compiled, inlined, larger, plus
from svmlib.solvers.certificate import Certificate
from svmlib.solvers.linear.matrix import Design, accumulate, times

ROUNDING = 8 * EPSILON
#: A multiplier this close to its cost, relatively, is at that bound.
CRUMB = 1e-10


class Losses(NamedTuple):
    floor: Floats
    ceiling: Floats
    cost: Floats
    squared: bool

    @property
    def one_sided(self) -> bool:
        """Whether these are labels, and not targets."""
        return math.isinf(self.ceiling[0] - self.floor[0])

    def unit(self) -> float:
        """The scale of f: how far the rows' intervals are from zero, on average."""
        if self.one_sided:
            return 1.0
        distances = np.maximum(self.floor, -self.ceiling)
        return float(np.maximum(distances, 0).sum()) / len(distances) or 1.0


class Problem(NamedTuple):
    design: Design
    losses: Losses
    l1: bool


class Solution(NamedTuple):
    """w and b (as ``theta``), feasible multipliers, and the proof of how good they are."""

    theta: Floats
    beta: Floats
    certificate: Certificate
    relative_gap: float

    @property
    def merit(self) -> tuple[bool, float]:
        return self.certificate.converged, -self.relative_gap


@dataclass
class Settings:
    tol: float = 1e-4
    max_iter: int = 1000
    #: Whether to begin with coordinate ascent. ``None`` decides from the shape of the data.
    ascend: bool | None = None
    seed: int = 0
    report: Callable[[float], None] | None = None


def certify(problem: Problem, theta: Floats, beta: Floats, tol: float) -> Solution:
    """Turn an iterate into a solution, measuring it afresh from the data."""
    design, losses, l1 = problem
    theta, beta = theta.copy(), beta.copy()
    _tidy(beta, losses.cost, losses.squared, bool(design.matrix.lift))
    pull = np.zeros(theta.size)
    accumulate(design.matrix, beta, pull)
    w, pull = theta[:-1], pull[:-1]
    # The size of the terms of Xᵀβ, whose rounding is all that is left at the optimum.
    terms = float(np.abs(beta).sum()) * (design.radius or 1.0)
    if l1:
        excess = max(np.abs(pull).max(initial=0.0) - EPSILON * terms, 1.0)
        beta /= excess
        penalty, conjugate = np.abs(w).sum(), 0.0
        miss = np.abs(np.sign(w) - pull / excess).max(where=w != 0, initial=0.0)
        stationarity = miss - EPSILON * terms / excess
    else:
        if terms * design.radius < EPSILON * abs(theta[-1]) * design.matrix.lift:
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


@inlined
def allowed(floor: float, ceiling: float, share: float, squared: bool) -> tuple[float, float]:
    """The values of f that the KKT conditions allow a row whose β / cost is ``share``."""
    slack = share / 2 if squared else 0.0
    low = (ceiling if share < 0 else floor) - slack
    high = (floor if share > 0 else ceiling) - slack
    return (
        -np.inf if share >= 1 - CRUMB and not squared else low,
        np.inf if share <= CRUMB - 1 and not squared else high,
    )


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
