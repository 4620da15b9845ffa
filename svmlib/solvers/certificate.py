"""The proof of quality that comes with every fit."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from svmlib.arrays import Floats
from svmlib.compiling import brief, inlined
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
        The objective :math:`P` that the model reaches; at a huge C, plus what rounding could hide.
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


@inlined
def shares(
    linear: float, gradient: float, beta: float, lower: float, upper: float, threshold: float
) -> tuple[float, float]:
    """A feasible multiplier's share of the dual value and of the gap.

    The latter is its gradient's excess over its threshold, times its room to move that way.
    """
    excess = gradient - threshold
    return beta * (linear + gradient) / 2, excess * ((upper if excess > 0 else lower) - beta)


def all_shares(*arrays: Floats) -> Floats:
    """The :func:`shares` of many multipliers, as two rows."""
    both = np.empty((2, len(arrays[0])))
    _write_shares(both, *arrays)
    return both


@brief
def _write_shares(
    both: Floats,
    linear: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    thresholds: Floats,
) -> None:
    for k in range(len(beta)):
        own = shares(linear[k], gradient[k], beta[k], lower[k], upper[k], thresholds[k])
        both[0, k], both[1, k] = own


def objectives(
    problem: DualProblem, beta: Floats, gradient: Floats, offsets: Floats
) -> tuple[float, float]:
    """The primal and the dual value of feasible multipliers, with the groups' ``offsets``."""
    if math.isfinite(problem.widest):
        box, thresholds = (problem.lower, problem.upper), offsets[problem.group]
        dual, gap = all_shares(problem.linear, gradient, beta, *box, thresholds).sum(1).tolist()
        return dual + gap, dual
    # A hard margin allows no slack, so scale w and b until the worst point has a margin of 1.
    shortfalls = (gradient - offsets[0]) * problem.linear
    margin = 1 - float(shortfalls[problem.lower < problem.upper].max())
    half_norm = float(beta @ (problem.linear - gradient)) / 2
    primal = half_norm / margin**2 if margin > 0 else math.inf
    return primal, float(beta @ problem.linear) - half_norm


def rescaled(primal: Any, dual: Any, violation: Any, factor: Any) -> tuple[Any, Any, Any]:
    """A certificate's three figures, or arrays of them, once the model is multiplied."""
    return primal * factor * factor, dual * factor * factor, violation * factor


def combined(columns: Iterable[Sequence[Any]]) -> Certificate:
    """One certificate for several independent machines, from a column for each of its fields."""
    primals, duals, violations, converged = columns
    return Certificate(sum(primals), sum(duals), max(violations), all(converged))


#: A certificate's fields, in order.
row_of = operator.attrgetter(*(field.name for field in fields(Certificate)))
