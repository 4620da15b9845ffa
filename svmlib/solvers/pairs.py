"""Many small problems at once: one for each pair of runs of consecutive points.

One-vs-one on many small classes would otherwise spend its time in Python, and would evaluate each
class's own block once for every other class.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from svmlib import parallel
from svmlib.arrays import EPSILON, Flags, Floats, Indices
from svmlib.kernels.gram import Gram
from svmlib.solvers.certificate import all_shares
from svmlib.solvers.decomposition import widest_in_float32
from svmlib.solvers.pair_loop import Blocks, Problems, Reports, most_steps, solve_pairs
from svmlib.solvers.problem import DualProblem
from svmlib.solvers.settings import Settings
from svmlib.solvers.start import Start
from svmlib.solvers.state import noise_per_length
from svmlib.solvers.working_set import survey
from svmlib.vectorising import MOST_CANDIDATES

#: Past this many points in the mean pair, evaluating all of a block wastes more than is saved.
MEAN_PAIR = {np.float64: 1100, np.float32: 2000}
#: The most entries that one call may step over, which keeps Ctrl-C within a second.
MOST_STEPPING = 5e8
#: In nanoseconds, what a pair's block must cost in float64 for float32 to repay checking it.
CHECK_COST = 6e5
#: Below this many times an entry's rounding, a ``tol`` would leave most pairs unfinished.
FINEST_TOL = 10
#: In nanoseconds, what it costs to ask for a block, however small.
CALL_COST = 4e3
#: In nanoseconds, a matrix so cheap that further batches would cost more in Python than they save.
ONE_BATCH = 7e5
#: A batch takes at least this many rows of the matrix, and about this many entries.
STRIP_ROWS, STRIP_ENTRIES = 128, 2**21


@dataclass
class Solutions:
    """What a ``Solution`` holds, for many pairs: one entry each, or their points end to end."""

    beta: Floats
    outputs: Floats
    doubts: Floats
    offsets: Floats
    primals: Floats
    duals: Floats
    violations: Floats
    steps: Floats
    #: Where this is false, the pair's multipliers are a start for the general solver.
    converged: Flags

    def restart(self, pair: int, points: slice) -> Start:
        return Start(self.beta[points], self.outputs[points], float(self.doubts[pair]))


class Pairs:
    """Run ``r`` is the points ``edges[r]:edges[r + 1]``. Pairs go (0, 1), (0, 2), …, (1, 2), ….

    SMO runs on the blocks of ``rough``, which is ``gram`` or its float32 twin.
    """

    def __init__(self, gram: Gram, edges: Indices, rough: Gram, height: int) -> None:
        self.gram, self.rough, self.edges, self.height = gram, rough, edges, height
        numbers = np.arange(len(edges) - 1)
        self.firsts, self.seconds = np.array((numbers[:, None] < numbers).nonzero())
        self.runs = [np.arange(*ends) for ends in itertools.pairwise(edges.tolist())]
        self.corners = np.array([0, *itertools.accumulate(len(run) ** 2 for run in self.runs)])
        self.own, self.largest = self._own_blocks(), float(abs(gram.diagonal()).max())

    def _own_blocks(self) -> Floats:
        """Each run's block with itself, flat, from its place in ``corners``."""
        rough, corners, count = self.rough, self.corners, len(self.runs)
        if self.edges[-1] ** 2 * rough.cost < CALL_COST * count:
            everyone, run = np.arange(self.edges[-1]), np.arange(count).repeat(np.diff(self.edges))
            return rough.block(everyone, everyone)[run[:, None] == run]
        own = np.empty(corners[-1], rough.dtype)

        def evaluate(first: int, last: int) -> None:
            for r, run in enumerate(self.runs[first:last], first):
                rough.block(run, run, own[corners[r] : corners[r + 1]].reshape(len(run), -1))

        parallel.split(evaluate, count, 1, rough.cost * corners[-1] / count)
        return own

    @staticmethod
    def plan(
        gram: Gram, edges: Indices, settings: Settings, solves: int = 1
    ) -> tuple[Gram, int] | None:
        """The ``rough`` matrix and the ``height`` of a strip, if these runs suit the loop.

        Each pair's block is to serve for so many ``solves``.
        """
        if settings.method == "interior-point":
            return None
        sizes, n = np.sort(edges[1:] - edges[:-1]).tolist(), int(edges[-1])
        mean, largest = 2 * n / len(sizes), sizes[-1] + sizes[-2]
        pays = not settings.polish and (settings.trial or mean**2 * (gram.cost + 2) > CHECK_COST)
        rough = gram.rough if pays and largest <= MOST_CANDIDATES[32] else gram
        if settings.tol < FINEST_TOL * rough.block_rounding:
            rough = gram
        spare = settings.room / np.dtype(rough.dtype).itemsize / 2 - sizes[-1] * n - largest**2
        # A search has other folds for the other threads, and so can take larger batches.
        height = STRIP_ROWS * (4 if settings.trial else 1)
        if n * n * rough.cost * solves < ONE_BATCH:
            height = max(height, n)
        height, most = min(height, int(spare / (2 * n))), MEAN_PAIR[rough.dtype]
        if solves == 1 and not settings.trial:
            # Where the general solver draws level, as measured. Few runs share few entries.
            most = min(most, 1800 - 1500 // len(sizes))
        small = mean <= most and largest * most_steps(largest) <= MOST_STEPPING / 5
        return (rough, height) if height >= STRIP_ROWS and small else None

    def batches(self) -> list[range]:
        """The numbers of the pairs, in groups whose :meth:`strip` is worth a task each."""
        edges, firsts = self.edges, self.firsts
        if edges[-1] <= self.height:
            return [range(len(firsts))]
        heights = (edges[1:] - edges[:-1])[firsts]
        tall = heights >= max(STRIP_ROWS, self.height // 2)
        bands = np.where(tall, -1 - firsts, edges[firsts] // self.height)
        parts = tall * (edges[self.seconds] - edges[firsts + 1]) * heights // STRIP_ENTRIES
        cuts = ((bands[1:] != bands[:-1]) | (parts[1:] != parts[:-1])).nonzero()[0] + 1
        return [range(*ends) for ends in itertools.pairwise([0, *cuts.tolist(), len(firsts)])]

    def strip(self, batch: range) -> Floats:
        """The block between the batch's first runs and its second runs."""
        rows, columns = (
            np.arange(self.edges[runs[batch[0]]], self.edges[runs[batch[-1]] + 1])
            for runs in (self.firsts, self.seconds)
        )
        return self.rough.block(rows, columns)

    def solve(
        self,
        batch: range,
        strip: Floats,
        unit: DualProblem,
        scales: Floats,
        bounds: Indices,
        settings: Settings,
        trials_from: float = math.inf,
    ) -> list[Solutions]:
        """Solve the problems whose boxes are those of ``unit`` times each row of ``scales``.

        In each, the batch's pairs are laid end to end and cut at ``bounds``. The first sets out
        from ``unit.start``, which is not scaled. Those from row ``trials_from`` on are trials,
        whatever the ``settings`` say.
        """
        count, lower, upper = len(scales), scales * unit.lower, scales * unit.upper
        beta = np.zeros_like(lower)
        beta[0] = unit.start
        posed = Problems(beta, lower, upper, unit.linear, unit.group, bounds, unit.finds_margin)
        gradient, slack = np.empty((2, count, bounds[-1]))
        offsets = np.empty((count, len(batch), unit.groups))
        reports = Reports(gradient, slack, offsets, *np.empty((7, count, len(batch))))
        runs = self.firsts[batch.start : batch.stop], self.seconds[batch.start : batch.stop]
        blocks = Blocks(self.own, self.corners, strip, self.edges, *runs)
        aim, done = 1e-12 if settings.polish else 0.9 * settings.tol, 0
        while done < len(batch):
            parallel.checkpoint()
            done = solve_pairs(
                blocks, posed, reports, aim, settings.most_steps, done, MOST_STEPPING
            )
        allowed = min(0.99 * settings.tol, 100 * aim + settings.tol / 1e6)
        trial = settings.trial | (np.arange(count) >= trials_from)[:, None]
        return self._verdicts(batch, posed, reports, allowed, trial)

    def bearable(self, unit: DualProblem, scales: Floats, settings: Settings) -> Floats:
        """The rows of ``scales`` before one whose box is too wide for the blocks' precision."""
        widths = (scales * (unit.upper - unit.lower)).max(axis=1)
        if self.rough is not self.gram:
            most = widest_in_float32(unit, self.rough, self.largest**0.5)
        else:
            most = settings.tol / 100 / ((EPSILON + self.gram.rounding) * self.largest or 1e-300)
        return scales[: np.logical_and.accumulate(widths < most).sum()]

    def _verdicts(
        self, batch: range, posed: Problems, reports: Reports, allowed: float, trial: Flags
    ) -> list[Solutions]:
        """A pair has converged if its violation is ``allowed``, with room for rounding."""
        gradient, _, offsets, violations, units, steps, duals, gaps, *pulls = reports
        doubts = self.largest * self.rough.block_rounding * reports.pulls + EPSILON

        def within_noise_of(gram: Gram, times: int) -> Flags:
            errors = times * self.largest * noise_per_length(gram.block_rounding, *pulls)
            return (units > 0) & (violations + errors <= allowed * units)

        if self.rough is not self.gram:
            excused = trial & within_noise_of(self.rough, 2)
            for p in np.flatnonzero(~excused.all(axis=1)).tolist():
                self._refresh(batch, posed, reports, p, ~excused[p], doubts[p])
        points = posed.beta, posed.linear - gradient
        figures = duals + gaps, duals, violations, steps, within_noise_of(self.gram, 1)
        return list(map(Solutions, *points, doubts, offsets, *figures))

    def _refresh(
        self, batch: range, posed: Problems, reports: Reports, p: int, due: Flags, doubts: Floats
    ) -> None:
        """Mend the reports that are ``due``, with the check in float64 of ``State.refresh``."""
        linear, group, bounds = posed.linear, posed.group, posed.bounds
        gradient, slack, offsets = reports.gradient[p], reports.slack[p], reports.offsets[p]
        arrays, sizes = (gradient, posed.beta[p], posed.lower[p], posed.upper[p]), np.diff(bounds)
        supports = posed.beta[p] != 0
        matters = supports | (slack < (2 * doubts).repeat(sizes))
        for m in due.nonzero()[0].tolist():
            own, pair = slice(*bounds[m : m + 2].tolist()), batch[m]
            points = np.concatenate([self.runs[self.firsts[pair]], self.runs[self.seconds[pair]]])
            support, stale = supports[own].nonzero()[0], matters[own].nonzero()[0]
            outputs = self.gram.apply(posed.beta[p, own][support], points[support], points[stale])
            gradient[own][stale] = linear[own][stale] - outputs
            members = np.arange(own.start, own.stop)
            urges = np.empty((2 * offsets.shape[1], len(members)))
            found = survey(members, *arrays, group, offsets[m], urges, slack[own])
            reports.violations[p, m] = found[0]
        thresholds = offsets[np.arange(len(sizes)).repeat(sizes), group]
        shares = all_shares(linear, *arrays, thresholds)
        reports.duals[p], reports.gaps[p] = np.add.reduceat(shares, bounds[:-1], axis=1)
