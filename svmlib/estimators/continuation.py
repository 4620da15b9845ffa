"""One machine at many values of C, each fit starting where its neighbour ended."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from svmlib.arrays import Floats
from svmlib.estimators.formulations import Classification, Formulation, Machine
from svmlib.estimators.progress import Progress
from svmlib.kernels.gram import Gram
from svmlib.solvers.settings import Settings
from svmlib.solvers.start import Start

#: While C times a typical ``k(x, x)`` is below this, a fit gains little from starting at a lower C.
MILD = 2


def follow(
    formulations: Sequence[Formulation],
    gram: Gram,
    y: Floats,
    weights: Floats,
    settings: Settings,
    seed: Start | None,
    bar: Progress,
) -> list[Machine]:
    """The machine of each formulation. Several must differ only in a rising C."""

    def fit(formulation: Formulation, seed: Start | None) -> Machine:
        report = bar.reporter()
        own = dataclasses.replace(settings, report=report) if report else settings
        return formulation.fit(gram, y, weights, own, seed)

    # Under max_iter, only small moves from the lowest C are sure to get anywhere.
    free_to_choose = len(formulations) > 1 and seed is None and settings.max_iter < 0
    first = _easiest_start(formulations, gram, weights) if free_to_choose else 0
    machines = [fit(formulations[first], seed)]
    for formulation in reversed(formulations[:first]):
        machines.insert(0, fit(formulation, machines[0].restart))
    for formulation in formulations[first + 1 :]:
        if _has_settled(last := machines[-1], weights):
            machines.append(_repriced(last, formulation, y, weights))
        else:
            machines.append(fit(formulation, last.restart))
    return machines


def _easiest_start(formulations: Sequence[Any], gram: Gram, weights: Floats) -> int:
    """The place of the highest C that is mild.

    A low C has the most support vectors. A path that began there would pay a row of the matrix to
    take each one in, and another to let it go. Regression and kernels of low rank shed too few to
    repay the steps of a cold start.
    """
    if not isinstance(formulations[0], Classification) or gram.rank < len(weights):
        return 0
    stiffness = float(weights @ abs(gram.diagonal())) / len(weights)
    return max(sum(each.C * stiffness <= MILD for each in formulations) - 1, 0)


def _has_settled(machine: Machine, weights: Floats) -> bool:
    """Once no multiplier touches its cap, a higher cap changes nothing: the path has ended."""
    slack = abs(machine.coefficients) < machine.cap * weights * (1 - 1e-12)
    return machine.certificate.converged and bool(slack.all())


def _repriced(machine: Machine, formulation: Any, y: Floats, weights: Floats) -> Machine:
    """The same machine at a higher C, where the slack left by ``tol`` or rounding costs more."""
    beta, found = machine.coefficients, machine.certificate
    tube = getattr(formulation, "epsilon", 0.0) * abs(beta).sum()
    half_norm = float(beta @ (y - y[0]) - tube) - found.dual
    slack = max(found.primal - half_norm, 0.0) / machine.cap + machine.noise * float(weights.sum())
    found = dataclasses.replace(found, primal=half_norm + formulation.C * slack)
    # The noise is now part of the slack, so the next C must not be charged for it again.
    return Machine(machine.restart, machine.intercept, formulation.C, found, steps=0, noise=0.0)
