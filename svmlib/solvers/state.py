"""The multipliers and their gradient during a solve, with shrinking and a tally of rounding.

Rounding goes by three names. A Gram matrix's *rounding* is the relative error of one entry. *Noise*
estimates the error of a gradient that has just been computed. *Doubt* bounds the error that a
gradient has gathered since then, from updates and from the solves that it was inherited through.
"""

import math
from typing import Any

import numpy as np

from svmlib.arrays import EPSILON, Floats, Indices
from svmlib.compiling import brief
from svmlib.kernels.gram import Gram
from svmlib.solvers.problem import DualProblem
from svmlib.solvers.smo import padded
from svmlib.solvers.start import Start
from svmlib.solvers.working_set import select_working_set, survey
from svmlib.vectorising import plus, unsigned

#: Doubt is a worst case. Measured errors reach an eighth of it, and a violation holds two of them.
LIKELY_DOUBT = 0.25
#: How many gradients a spot check recomputes.
SPOTS = 32


def noise_per_length(rounding: float, pull: Any, squared_pull: Any) -> Any:
    """Sums of ``|beta| * lengths`` and of its squares give the error of adding, and of entries."""
    return EPSILON * pull + rounding * squared_pull**0.5


class State:
    """``gradient = linear - K @ beta`` holds on the ``active`` multipliers.

    The others are shelved: they sit at a bound, well away from violating, and their gradients
    wait until :meth:`unshrink` applies all that has happened since.
    """

    violation: float
    free: int
    idle: int
    slack: Floats
    urges: Floats

    def __init__(self, problem: DualProblem, diagonal: Floats) -> None:
        self.problem, n = problem, len(diagonal)
        self.everyone = self.active = self.members = np.arange(n)
        self.beta, self.gradient = np.zeros(n), problem.linear.copy()
        self.offsets = np.empty(problem.groups)
        self.shelves: list[tuple[Indices, Floats]] = []
        #: The length of each point in feature space, which scales its rounding errors.
        self.lengths = np.sqrt(abs(diagonal))
        self.longest = float(self.lengths.max())
        #: The sum of ``|beta| * lengths``, and of its squares.
        self.pull = self.squared_pull = 0.0
        #: A bound on the error that updates have put in a gradient, per unit of length.
        self.drift = 0.0
        #: What to add to that for each gradient: less if it was recomputed, more if inherited.
        self.excess_doubt: Floats = np.zeros(n)
        self.moved, self.turn = n, 0

    @property
    def arrays(self) -> tuple[Floats, Floats, Floats, Floats, Indices]:
        problem = self.problem
        return self.gradient, self.beta, problem.lower, problem.upper, problem.group

    @property
    def doubt(self) -> Floats:
        """A bound on the error of each gradient."""
        return self.drift * self.lengths + self.excess_doubt

    def inherit(self, start: Start) -> None:
        """Take over the multipliers of ``start``, if their outputs come with them."""
        if start.outputs is not None:
            self.beta[:] = start.beta
            self.gradient -= start.outputs
            self.excess_doubt += start.doubt

    def bequeath(self) -> Start:
        """What the next solve can :meth:`inherit`. Nothing may be shelved."""
        linear = self.problem.linear
        return Start(self.beta, linear - self.gradient, self.doubt + EPSILON * abs(linear))

    def survey(self) -> None:
        """Bring the violation, the thresholds and each multiplier's standing up to date."""
        self.slack = np.empty(len(self.active))
        self.urges = np.empty((2 * self.problem.groups, len(self.active)))
        self.violation, self.free, self.idle = survey(
            self.active, *self.arrays, self.offsets, self.urges, self.slack
        )

    def working_set(self, size: int, spread: bool = False) -> Indices:
        """Up to ``size`` multipliers to improve next.

        The worst violators are often neighbours, so that a few moves satisfy them all. If that has
        just happened, ``spread`` picks the worst of every k-th multiplier instead.
        """
        active, urges = self.active, self.urges
        if len(active) > size:
            stride = min(8, (len(active) - self.idle) // (2 * size))
            if spread and stride > 1 and 0 < 3 * self.moved < len(self.members):
                self.turn += 1
                sample = slice(self.turn % stride, None, stride)
                active, urges = active[sample].copy(), urges[:, sample].copy()
            box = self.problem.lower, self.problem.upper
            active = select_working_set(active, urges, self.beta, *box, self.members, size)
        self.members = active
        return active

    def adopt(self, gram: Gram, beta: Floats, travel: float) -> None:
        """Take multipliers that the gradient has already followed, in moves of this ``travel``."""
        self._set(gram, self.everyone, beta)
        self.drift += EPSILON * travel * self.longest
        self.survey()

    def _set(self, gram: Gram, members: Indices, beta: Floats) -> tuple[Indices, Floats]:
        """Returns the places in ``members`` of those that moved, and the change of each member."""
        moved, change = np.empty(len(members), np.intp), np.empty(len(members))
        self.moved, travel, self.pull, self.squared_pull = _replace(
            self.beta, self.lengths, members, beta, moved, change
        )
        self.drift += gram.rounding * travel
        return moved[: self.moved], change

    def move(self, gram: Gram, members: Indices, beta: Floats, K: Floats | None = None) -> None:
        """Give ``members`` new multipliers. ``K`` is their block, if nothing else is active."""
        moved, change = self._set(gram, members, beta)
        if self.moved:
            if K is None:
                outputs = gram.apply(change[moved], members[moved], self.active)
            else:
                outputs = change.astype(K.dtype, copy=False) @ K
            self.gradient[self.active if self.shelves else ...] -= outputs
        self.survey()

    def shrink(self) -> None:
        """Shelve those that cannot join a violation now, if they are enough to be worth it."""
        if 5 * self.idle > len(self.active):
            idle, kept = self.slack > 0, len(self.active) - self.idle
            idle[idle.nonzero()[0][: padded(kept) - kept]] = False
            self.shelves.append((self.active[idle], self.beta.copy()))
            self.active = self.active[~idle]
            self.survey()

    def unshrink(self, gram: Gram) -> None:
        for shelved, then in self.shelves:
            moved = (self.beta != then).nonzero()[0]
            self.gradient[shelved] -= gram.apply(self.beta[moved] - then[moved], moved, shelved)
        self.shelves, self.active = [], self.everyone
        self.survey()

    def refresh(self, gram: Gram, negligible: float) -> bool:
        """Recompute each gradient whose accumulated error could matter. Were there any?

        Those are the support vectors', which give the objective, and any that the error could
        carry into a violation. Nothing may be shelved.
        """
        doubt = self.doubt
        if doubt.max() <= negligible:
            return False
        matters = (self.slack < doubt + doubt[self.slack <= 0].max(initial=0)) | (self.beta != 0)
        stale = (matters & (doubt > negligible)).nonzero()[0]
        if not len(stale):
            return False
        # Many steps also leave their rounding in the sums.
        if (beta := self.problem.feasible(self.beta)) is not self.beta:
            self.move(gram, self.everyone, beta)
        support = (self.beta != 0).nonzero()[0]
        outputs = gram.apply(self.beta[support], support, stale)
        self.gradient[stale] = self.problem.linear[stale] - outputs
        self.excess_doubt[stale] = -self.drift * self.lengths[stale]
        self.survey()
        return True

    def spot_check(self, gram: Gram) -> float:
        """The largest error in a sample of the gradients that are nearest to their threshold."""
        distances = abs(self.gradient - self.offsets[self.problem.group])
        count = min(max(self.free, SPOTS), len(distances))
        near = np.sort(distances.argpartition(count - 1)[:count])
        # The few that an earlier solve did not refresh can be far worse than the rest.
        suspects = near[self.excess_doubt[near].argsort(kind="stable")[-SPOTS // 4 :]]
        spots = np.append(near[:: count // SPOTS or 1], suspects)
        support = (self.beta != 0).nonzero()[0]
        exact = self.problem.linear[spots] - gram.apply(self.beta[support], support, spots)
        return float(abs(exact - self.gradient[spots]).max())

    def noise(self, gram: Gram, matters_above: float = math.inf) -> float:
        """The rounding error to expect in a gradient that is near the threshold, however fresh."""
        rate = noise_per_length(gram.rounding, self.pull, self.squared_pull)
        if rate * self.longest <= matters_above:
            return rate * self.longest
        errors = rate * self.lengths[self.active]
        return float(errors[self.slack <= errors].max(initial=0))

    def objective_noise(self, gram: Gram) -> float:
        """The rounding error to allow for in the objective."""
        # Against exact arithmetic, errors reach about a tenth of this product.
        rate = noise_per_length(gram.rounding, self.pull, self.squared_pull)
        return rate * math.sqrt(self.squared_pull) / 4

    def hidden_slack(self, noise: float) -> float:
        """What slack within the gradients' ``noise`` could cost, at the price of whole boxes."""
        near = self.active[self.slack <= noise]
        return noise * float((self.problem.upper[near] - self.problem.lower[near]).sum())


@brief
def _replace(
    beta: Floats, lengths: Floats, members: Indices, new: Floats, moved: Indices, change: Floats
) -> tuple[int, float, float, float]:
    """Lists the places in ``members`` that ``moved``, and counts them."""
    count, travel, pull, squared_pull = 0, 0.0, 0.0, 0.0
    for k in range(len(members)):
        v = unsigned(members[k])
        change[k], beta[v], moved[count] = new[k] - beta[v], new[k], k
        count += change[k] != 0
        travel += abs(change[k]) * lengths[v]
    for k in range(len(beta)):
        size = abs(beta[k]) * lengths[k]
        pull, squared_pull = plus(pull, size), plus(squared_pull, size * size)
    return count, travel, pull, squared_pull
