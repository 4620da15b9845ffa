"""One machine at one C after another, each fit starting where the last one ended."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from svmlib.arrays import Floats
from svmlib.estimators.formulations import Formulation, Machine
from svmlib.estimators.progress import Progress
from svmlib.kernels.gram import Gram
from svmlib.solvers.settings import Settings
from svmlib.solvers.start import Start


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
    machines: list[Machine] = []
    for formulation in formulations:
        if machines and _has_settled(machines[-1], weights):
            machines.append(_repriced(machines[-1], formulation, y))
            continue
        report = bar.reporter()
        own = dataclasses.replace(settings, report=report) if report else settings
        machines.append(formulation.fit(gram, y, weights, own, seed))
        seed = machines[-1].restart
    return machines


def _has_settled(machine: Machine, weights: Floats) -> bool:
    """Once no multiplier touches its cap, a higher cap changes nothing: the path has ended."""
    slack = abs(machine.coefficients) < machine.cap * weights * (1 - 1e-12)
    return machine.certificate.converged and bool(slack.all())


def _repriced(machine: Machine, formulation: Any, y: Floats) -> Machine:
    """The same machine at a higher C, at which the slack that ``tol`` left over costs more."""
    beta, found = machine.coefficients, machine.certificate
    tube = getattr(formulation, "epsilon", 0.0) * abs(beta).sum()
    half_norm = float(beta @ (y - y[0]) - tube) - found.dual
    slack = max(found.primal - half_norm, 0.0) / machine.cap
    found = dataclasses.replace(found, primal=half_norm + formulation.C * slack)
    return Machine(machine.restart, machine.intercept, formulation.C, found, steps=0)
