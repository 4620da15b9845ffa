"""The proof of quality that comes with every fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmlib.arrays import Floats
from svmlib.solvers.problem import DualProblem
from svmlib.solvers.start import Start


@dataclass(frozen=True)
class Certificate:
    r"""How close a fit is to the best one. The optimum lies between ``dual`` and ``primal``.

    .. math:: D \le \text{optimum} \le P

    A model made of several machines reports the sums of their values and their worst violation. The
    lower bound holds if the kernel is positive semidefinite, as the sigmoid need not be.

    Derived in :ref:`chapter-dual`.

    Attributes
    ----------
    primal : float
        The objective :math:`P` that the model reaches.
    dual : float
        The lower bound :math:`D` that its multipliers prove.
    gap : float
        ``primal - dual``, or zero if rounding makes that negative.
    kkt_violation : float
        The largest violation of the optimality conditions.
    converged : bool
        Whether ``kkt_violation`` is within ``tol``, with room to spare for rounding.

    Examples
    --------
    >>> from svmlib import SVC
    >>> SVC(kernel="linear").fit([[0], [2]], [0, 1]).certificate_
    Certificate(primal=0.5, dual=0.5, gap=0, kkt_violation=0, converged=True)
    """

    primal: float
    dual: float
    kkt_violation: float
    converged: bool

    @property
    def gap(self) -> float:
        return max(self.primal - self.dual, 0.0)

    def __repr__(self) -> str:
        return (
            f"Certificate(primal={self.primal:.9g}, dual={self.dual:.9g}, gap={self.gap:.3g}, "
            f"kkt_violation={self.kkt_violation:.3g}, converged={self.converged})"
        )


@dataclass
class Solution:
    """What the kernel solver found."""

    #: The multipliers, and their outputs ``K @ beta``.
    restart: Start
    offsets: Floats  # the threshold of each group
    certificate: Certificate
    steps: int
    #: The rounding error in a gradient.
    noise: float
    #: Whether that error is of the size of the tolerance, or the box had to narrow to hold it.
    out_of_precision: bool = False

    @property
    def beta(self) -> Floats:
        return self.restart.beta

    @property
    def outputs(self) -> Floats:
        assert self.restart.outputs is not None
        return self.restart.outputs


def shares(
    problem: DualProblem, beta: Floats, gradient: Floats, thresholds: Floats
) -> tuple[Floats, Floats]:
    """Each feasible multiplier's share of the dual value and of the gap.

    The latter is its gradient's excess over its threshold, times its room to move that way.
    """
    excess = gradient - thresholds
    room = np.where(excess > 0, problem.upper, problem.lower) - beta
    return beta * (problem.linear + gradient) / 2, excess * room


def objectives(
    problem: DualProblem, beta: Floats, gradient: Floats, offsets: Floats
) -> tuple[float, float]:
    """The primal and the dual value of feasible multipliers, with the groups' ``offsets``."""
    if math.isfinite(problem.widest):
        duals, gaps = shares(problem, beta, gradient, offsets[problem.group])
        dual = float(duals.sum())
        return dual + float(gaps.sum()), dual
    # A hard margin allows no slack, so scale w and b until the worst point has a margin of 1.
    shortfalls = (gradient - offsets[0]) * problem.linear
    margin = 1 - float(shortfalls[problem.lower < problem.upper].max())
    half_norm = float(beta @ (problem.linear - gradient)) / 2
    primal = half_norm / margin**2 if margin > 0 else math.inf
    return primal, float(beta @ problem.linear) - half_norm


def rescaled(primal: Any, dual: Any, violation: Any, factor: Any) -> tuple[Any, Any, Any]:
    """A certificate's three figures, or arrays of them, once the model is multiplied."""
    return primal * factor * factor, dual * factor * factor, violation * factor


def combined(certificates: Sequence[Certificate]) -> Certificate:
    """One certificate for several independent machines."""
    return Certificate(
        primal=sum(each.primal for each in certificates),
        dual=sum(each.dual for each in certificates),
        kkt_violation=max(each.kkt_violation for each in certificates),
        converged=all(each.converged for each in certificates),
    )
