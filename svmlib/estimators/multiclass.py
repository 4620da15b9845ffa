"""Many classes as several binary machines: who trains on what, and how the answers combine."""

import functools

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled
from svmlib.estimators.calibration import couple


class Scheme:
    """Machine ``m`` separates class ``positive[m]`` from ``negative[m]``, or from all the others.

    One-vs-one follows LIBSVM: the first class of a pair is the positive one, and in ``dual_coef_``
    a class's support vectors have a row for each of the other classes.
    """

    def __init__(self, classes: int, one_vs_rest: bool) -> None:
        self.classes, self.pairwise = classes, classes > 2 and not one_vs_rest
        # For each machine, the classes that it trains on, with their labels and their rows.
        if self.pairwise:
            self.positive, self.negative = first, second = np.triu_indices(classes, 1)
            self._classes, self._rows = np.c_[first, second], np.c_[second - 1, first]
        else:
            self.positive = np.arange(classes) if classes > 2 else np.array([1])
            self._rows, self._classes = np.indices((len(self.positive), classes))
        self._labels = np.where(self._classes == self.positive[:, None], 1.0, -1.0)
        self.machines, self.rows = len(self.positive), int(self._rows.max()) + 1

    def members(self, machines: range, edges: Indices) -> tuple[Indices, Floats, Indices, Indices]:
        """The ``machines``' points, end to end, their labels ±1, and their rows in ``dual_coef_``.

        Class ``c`` is the points ``edges[c]:edges[c + 1]``. The last array cuts the machines apart.
        """
        runs = slice(machines.start, machines.stop)
        classes = self._classes[runs].ravel()
        sizes = edges[classes + 1] - edges[classes]
        cuts = np.zeros(len(sizes) + 1, np.intp)
        sizes.cumsum(out=cuts[1:])
        points = np.arange(cuts[-1]) + (edges[classes] - cuts[:-1]).repeat(sizes)
        y, rows = self._labels[runs].repeat(sizes), self._rows[runs].repeat(sizes)
        return points, y, rows, cuts[:: self._classes.shape[1]]

    def unpack(self, packed: Floats, counts: Indices) -> Floats:
        """One row for each machine, from ``dual_coef_`` and ``n_support_``."""
        if not self.pairwise:
            return packed
        rows, vectors = packed.nonzero()
        owners = self._contests[rows, np.repeat(np.arange(self.classes), counts)[vectors]]
        shape = self.machines, packed.shape[1]
        return sparse.csr_array((packed[rows, vectors], (owners, vectors)), shape)

    @functools.cached_property
    def _contests(self) -> Indices:
        """A column for each class, of its machines in the order of ``dual_coef_``."""
        machines = np.empty((self.rows, self.classes), np.intp)
        machines[self._rows, self._classes] = np.arange(self.machines)[:, None]
        return machines

    def _tally(self, values: Floats) -> tuple[Floats, Floats]:
        votes, margins = np.zeros((2, self.classes, len(values)))
        _tally(np.ascontiguousarray(values.T), self._classes, votes, margins)
        return votes.T, margins.T

    def votes(self, values: Floats) -> Floats:
        """How many pairs each class wins."""
        return self._tally(values)[0]

    def scores(self, values: Floats) -> Floats:
        """One score for each class: its votes, plus less than a third for its summed margins."""
        if not self.pairwise:
            return values
        votes, margins = self._tally(values)
        return votes + margins / (3 * (abs(margins) + 1))

    def lead(self, values: Floats, winners: Indices) -> Floats:
        """How far every value could move, and each sample's winner still beat every other class."""
        if self.classes == 2:
            return abs(values[:, 0])
        if not self.pairwise:
            second, first = np.partition(values, -2, axis=1)[:, -2:].T
            return (first - second) / 2
        machines = self._contests[:, winners]
        margins = values[np.arange(len(values)), machines]
        return np.where(self.positive[machines] == winners, margins, -margins).min(axis=0)

    def probabilities(self, wins: Floats) -> Floats:
        """Class probabilities from each machine's probability of its positive class."""
        if self.pairwise:
            return couple(wins, self.classes)
        return (
            np.hstack([1 - wins, wins]) if self.classes == 2 else wins / wins.sum(axis=1)[:, None]
        )


@compiled
def _tally(values: Floats, pairs: Indices, votes: Floats, margins: Floats) -> None:
    """Add each pair's row of ``values`` to the rows of its two classes."""
    for m in range(len(pairs)):
        first, second = pairs[m, 0], pairs[m, 1]
        for s in range(values.shape[1]):
            votes[first, s] += values[m, s] >= 0
            margins[first, s] += values[m, s]
        for s in range(values.shape[1]):
            votes[second, s] += values[m, s] < 0
            margins[second, s] -= values[m, s]


scheme_for = functools.lru_cache(maxsize=16)(Scheme)
