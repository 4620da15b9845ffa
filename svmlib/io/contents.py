"""What a LIBSVM model file holds, as arrays, under the format's own names and signs."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from svmlib.arrays import Floats, Indices

#: Each ``svm_type``, with the lines of probability information that it may have.
SVM_TYPES = {
    "c_svc": ("probA", "probB"),
    "nu_svc": ("probA", "probB"),
    "one_class": ("prob_density_marks",),
    "epsilon_svr": ("probA",),
    "nu_svr": ("probA",),
}
#: Each ``kernel_type``, with the lines that it needs.
KERNEL_TYPES = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}
#: The most support vectors, and the highest index of a feature or of a precomputed kernel's row.
LARGEST_SIZE = 10**8
#: LIBSVM keeps labels in 32 bits.
LABELS = range(-(2**31), 2**31)


@dataclass
class Contents:
    """A machine's value is ``sum(coefficient * k(vector, x)) - rho``.

    There is a machine for each pair of labels, positive for the first. The vectors are grouped by
    label, and each has a row of ``coefficients`` for each other label.
    """

    svm_type: str
    kernel_type: str
    kernel_parameters: dict[str, Any]
    rho: Floats
    coefficients: Floats
    #: A CSR matrix or, for a precomputed kernel, the vectors' rows in the training set.
    vectors: Any
    probability: dict[str, Floats]
    #: Only a classifier has any ``label``, or ``nr_sv`` to count the vectors of each.
    label: Indices = dataclasses.field(default_factory=lambda: np.empty(0, int))
    nr_sv: Indices = dataclasses.field(default_factory=lambda: np.empty(0, int))

    def in_order(self, labels: Indices) -> Self:
        """The same classifier with its labels listed in another order."""
        classes = len(labels)
        sorter = self.label.argsort()
        old = sorter[self.label.searchsorted(labels, sorter=sorter)]
        first, second = np.triu_indices(classes, 1)
        machine = np.zeros((classes, classes), np.intp)
        machine[first, second] = machine[second, first] = np.arange(len(first))
        source = machine[old[first], old[second]]
        sign = np.sign(old[second] - old[first])  # a pair whose labels swap places changes sign

        groups = np.split(np.arange(self.nr_sv.sum()), self.nr_sv.cumsum()[:-1])
        blocks = []
        for new, own in enumerate(old):
            others = np.delete(old, new)
            flips = np.where((others > own) == (np.arange(classes - 1) >= new), 1, -1)
            rows = others - (others > own)
            blocks.append(flips[:, None] * self.coefficients[np.ix_(rows, groups[own])])
        return dataclasses.replace(
            self,
            rho=sign * self.rho[source],
            coefficients=np.hstack(blocks),
            vectors=self.vectors[np.concatenate([groups[own] for own in old])],
            probability={
                name: (sign if name == "probB" else 1) * values[source]
                for name, values in self.probability.items()
            },
            label=self.label[old],
            nr_sv=self.nr_sv[old],
        )
