"""Many binary machines as arrays. An object for each would cost more than a small pair's fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.estimators.formulations import Formulation, Machine
from svmlib.solvers.certificate import Certificate, rescaled, row_of
from svmlib.solvers.pairs import Solutions


@dataclass
class Bank:
    """One entry for each :class:`Machine`, but their ``coefficients`` are laid end to end."""

    coefficients: Floats
    intercepts: Floats
    caps: Floats
    steps: Indices
    #: A row for each certificate's fields.
    verdicts: Floats
    #: The slope and offset of each machine's sigmoid, if they are calibrated.
    sigmoids: Floats = field(default_factory=lambda: np.empty((0, 2)))

    @classmethod
    def of(cls, machines: Sequence[Machine]) -> "Bank":
        return cls(
            np.concatenate([machine.coefficients for machine in machines]),
            np.array([machine.intercept for machine in machines]),
            np.array([machine.cap for machine in machines]),
            np.array([machine.steps for machine in machines]),
            np.array([row_of(machine.certificate) for machine in machines]),
        )

    @classmethod
    def read(cls, found: Solutions, formulation: Formulation, sizes: Indices) -> "Bank":
        """The machines of pairs of these ``sizes``."""
        factors, caps = (np.full(len(sizes), each) for each in formulation.scale(found.offsets))
        figures = rescaled(found.primals, found.duals, found.violations, factors)
        return cls(
            found.beta * factors.repeat(sizes),
            (found.offsets[:, 0] + found.offsets[:, -1]) / 2 * factors,
            caps,
            found.steps.astype(np.intp),
            np.array([*figures, found.converged]).T,
        )

    @classmethod
    def joined(cls, banks: Sequence["Bank"]) -> "Bank":
        if len(banks) == 1:
            return banks[0]
        parts = {each.name: [getattr(bank, each.name) for bank in banks] for each in fields(cls)}
        return cls(**{name: np.concatenate(part) for name, part in parts.items()})

    @property
    def certificates(self) -> list[Certificate]:
        primals, duals, violations, converged = self.verdicts.T.tolist()
        return list(map(Certificate, primals, duals, violations, map(bool, converged)))

    def improve(self, m: int, points: slice, machine: Machine) -> None:
        """Replace machine ``m`` by one that went on from it."""
        self.coefficients[points] = machine.coefficients
        self.verdicts[m] = row_of(machine.certificate)
        self.intercepts[m], self.caps[m] = machine.intercept, machine.cap
        self.steps[m] += machine.steps
