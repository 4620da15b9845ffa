"""Minimise ½‖w‖² + Σ C_i ℓ(y_i f(x_i)) by following its gradient, for any loss ℓ.

Each solver is a run of iterates, and each iterate comes with a straight line under every
point's loss. Those lines bound the optimum from below, which tells :func:`minimise` when to stop.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from svmlib import parallel
from svmlib.arrays import Floats
from svmlib.losses import Loss
from svmlib.solvers.spaces import ALL, Batch, Space

MEMORY = 50  # past steps that bend the next; badly scaled features need about this many
NARROWEST = 1e-9  # a chord any shorter has a slope made of rounding error


@dataclass(frozen=True)
class Risk:
    """The objective: labels ±1, each row's price C, and the loss, over a space of models."""

    space: Space
    y: Floats
    C: Floats
    loss: Loss

    @cached_property
    def spread(self) -> float:
        """Mean squared length of the features. Steps treat b as one more feature of this size."""
        spread = float(np.average(self.space.squared_lengths, weights=self.C)) or 1.0
        return max(spread, 1e-3 / self.C.sum())  # however low the prices, they must move b

    @cached_property
    def safe_rate(self) -> float:
        """A step size too small to overshoot, when the loss curves no more than a square."""
        return 1 / (1 + 2 * self.spread * self.C.sum())

    def margins(self, model: Floats, rows: Batch = ALL) -> Floats:
        return self.y[rows] * self.space.scores(model, rows)

    def dot(self, first: Floats, second: Floats) -> float:
        return self.space.dot(first, second) + first[-1] * second[-1] / self.spread


class Iterate(NamedTuple):
    """A model, and for each point a line ``height + slope * m`` that lies under its loss."""

    model: Floats
    slopes: Floats
    heights: Floats


def gradient(risk: Risk, model: Floats, slopes: Floats, rows: Batch) -> Floats:
    """The gradient of the objective, from the loss's slopes at some rows."""
    pulls = -risk.C[rows] * risk.y[rows] * slopes
    pulls *= len(risk.y) / len(pulls)  # a batch speaks for all
    uphill = model - risk.space.combine(pulls, rows)
    uphill[-1] = -risk.spread * pulls.sum()  # b has no penalty
    return uphill


def stochastic_descent(
    risk: Risk, batch_size: int, random: np.random.Generator
) -> Iterator[Iterate]:
    """Step on shuffled batches. After each pass, yield an average that favours recent steps."""
    n = len(risk.y)
    model = np.zeros(risk.space.size)
    average = Iterate(model, np.zeros(n), np.zeros(n))
    batches = -(-n // batch_size)
    # The heaviest row counts `batches` times over in its batch, and must not overshoot either.
    caution = max(1 / risk.safe_rate, 2 * batches * (risk.C * risk.space.squared_lengths).max())
    for epoch in count():
        # The penalty's curvature of 1 calls for 2 / steps, but early steps must not overshoot.
        rate = 1 / (epoch * batches / 2 + np.sqrt(1 + epoch / 100) * caution)
        total, slopes, heights = np.zeros_like(model), np.empty(n), np.empty(n)
        for rows in np.array_split(random.permutation(n), batches):
            margins = risk.margins(model, rows)
            slopes[rows] = risk.loss.derivative(margins)
            heights[rows] = risk.loss(margins) - slopes[rows] * margins
            evenness = len(rows) * batches / n  # so that rows of a short batch count no more
            model = model - rate * evenness * gradient(risk, model, slopes[rows], rows)
            total += model
        latest = Iterate(total / batches, slopes, heights)
        share = 4 / (epoch + 4)
        average = Iterate(*(a + share * (b - a) for a, b in zip(average, latest, strict=True)))
        # Averaged lines find the slope at a kink. Fresh tangents hug a smooth loss more closely.
        margins = risk.margins(average.model)
        slopes = risk.loss.derivative(margins)
        fresh = Iterate(average.model, slopes, risk.loss(margins) - slopes * margins)
        yield min(average, fresh, key=lambda iterate: objective_and_gap(risk, iterate)[1])


def full_descent(risk: Risk) -> Iterator[Iterate]:
    """Step on all the data, with the loss's corners rounded off less and less."""
    model, width = np.zeros(risk.space.size), 1.0
    while width > NARROWEST:
        for iterate in _descend_rounded(risk, model, width):
            yield iterate
        # The best b balances the pulls, which makes the bound on the optimum much tighter.
        model = risk.space.refreshed(iterate.model)
        shift = np.zeros_like(model)
        shift[-1] = -width * np.sign(risk.C @ (risk.y * iterate.slopes))
        model = model + _line_search(risk, model, shift, width, rtol=1e-12) * shift
        yield Iterate(model, *_lines_below(risk.loss, risk.margins(model), width))
        width /= 4


def _descend_rounded(risk: Risk, model: Floats, width: float) -> Iterator[Iterate]:
    """Run L-BFGS on the loss averaged over m ± width, until the averaging is the larger error."""
    memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
    step = previous = np.zeros_like(model)
    while True:
        margins = risk.margins(model)
        slopes, heights = _lines_below(risk.loss, margins, width)
        yield Iterate(model, slopes, heights)
        uphill = gradient(risk, model, slopes, ALL)
        if risk.dot(uphill, uphill) / 2 <= _clearance(risk, margins, slopes, heights):
            return
        change = uphill - previous
        if (curvature := risk.dot(step, change)) > 0 and risk.dot(change, change) > 0:
            memory.append((step, change, curvature))
        direction = -_bend(risk, uphill, memory)
        length = _line_search(risk, model, direction, width, rtol=1e-3)
        if length == 0 and not memory:
            return
        if length == 0:
            memory.clear()
        step, previous = length * direction, uphill
        model = model + step


def _bend(risk: Risk, uphill: Floats, memory: deque[tuple[Floats, Floats, float]]) -> Floats:
    """Divide the gradient by the curvature that past steps met: L-BFGS's two loops."""
    if not memory:
        return risk.safe_rate * uphill
    bent, shares = uphill.copy(), []
    for step, change, curvature in reversed(memory):
        shares.append(risk.dot(step, bent) / curvature)
        bent -= shares[-1] * change
    _, change, curvature = memory[-1]
    bent *= curvature / risk.dot(change, change)
    for step, change, curvature in memory:
        bent += (shares.pop() - risk.dot(change, bent) / curvature) * step
    return bent


def _line_search(risk: Risk, model: Floats, direction: Floats, width: float, rtol: float) -> float:
    """Return how far along the direction the rounded objective keeps falling."""
    margins, speeds = risk.margins(model), risk.margins(direction)
    start, growth = risk.space.dot(model, direction), risk.space.dot(direction, direction)
    prices = risk.C * speeds

    def slope(t: float) -> float:
        value = start + t * growth + prices @ _chord(risk.loss, margins + t * speeds, width)
        return value if np.isfinite(value) else np.finfo(float).max  # the loss overflowed

    if slope(0) >= 0:
        return 0
    near, far = 0.0, 1.0
    while slope(far) < 0:
        near, far = far, 4 * far
    return brentq(slope, near, far, xtol=1e-300, rtol=rtol, disp=False)


def _chord(loss: Loss, margins: Floats, width: float) -> Floats:
    """The loss's mean slope over m ± width, which is continuous even across a kink."""
    return (loss(margins + width) - loss(margins - width)) / (2 * width)


def _lines_below(loss: Loss, margins: Floats, width: float) -> tuple[Floats, Floats]:
    """Mix the tangents at m ± width into a line with the chord's slope, under a convex loss."""
    ends = margins - width, margins + width
    left, right = (loss.derivative(end) for end in ends)
    slopes = np.clip(_chord(loss, margins, width), np.minimum(left, right), np.maximum(left, right))
    mix = np.divide(slopes - left, right - left, out=np.zeros_like(slopes), where=left != right)
    heights = (1 - mix) * (loss(ends[0]) - left * ends[0]) + mix * (loss(ends[1]) - right * ends[1])
    return slopes, heights


def _clearance(risk: Risk, margins: Floats, slopes: Floats, heights: Floats) -> float:
    """How much of the objective is lost when each loss is replaced by its line."""
    return risk.C @ np.abs(risk.loss(margins) - heights - slopes * margins)


def objective_and_gap(risk: Risk, iterate: Iterate) -> tuple[float, float]:
    """Return the objective and, if the loss is convex, a bound on its excess over the optimum.

    With lines in place of the losses, the objective is a quadratic, least at w = Σ pull_i φ(x_i)
    if the pulls sum to zero. For the hinge, that least value is the SVM's dual at α = |pull|.
    """
    model, slopes, heights = iterate
    pulls = -risk.C * risk.y * slopes
    # Weaken the stronger side. A line under a non-negative loss stays under it when scaled down.
    stronger = pulls * np.sign(pulls.sum()) > 0
    scale = np.ones_like(pulls)
    if stronger.any():
        scale[stronger] = -pulls[~stronger].sum() / pulls[stronger].sum()
    margins = risk.margins(model)
    miss = model - risk.space.combine(scale * pulls)
    objective = risk.space.dot(model, model) / 2 + risk.C @ risk.loss(margins)
    clearance = _clearance(risk, margins, scale * slopes, scale * heights)
    return objective, abs(risk.space.dot(miss, miss)) / 2 + clearance


class Descent(NamedTuple):
    """Where a run ended, and the objective and the gap of each of its iterates."""

    model: Floats
    history: Floats
    converged: bool


def minimise(risk: Risk, iterates: Iterator[Iterate], tol: float, max_iter: int) -> Descent:
    """Follow a run until its objective is within a fraction ``tol`` of the optimum."""
    history = []
    with np.errstate(over="ignore", invalid="ignore"):
        for iterate in islice(iterates, max_iter):
            parallel.checkpoint()
            objective, gap = objective_and_gap(risk, iterate)
            if not np.isfinite(objective + gap):
                raise ValueError("The objective overflowed. Scale the features, or lower C.")
            history.append((objective, gap))
            if converged := gap <= tol * (objective - gap):
                break
    return Descent(iterate.model, np.array(history), bool(converged))
