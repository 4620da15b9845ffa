"""Which solver runs when.

Coordinate ascent is cheap and may stall; Newton's method is dear and does not. So coordinate
ascent goes first, for a fraction of what Newton's method would cost, and hands over what it has.
"""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from svmlib.arrays import EPSILON, Floats
from svmlib.solvers.certificate import Certificate
from svmlib.solvers.linear import conjugate, newton
from svmlib.solvers.linear.certificate import Solution, certify
from svmlib.solvers.linear.coordinate import ascend
from svmlib.solvers.linear.lasso import descent as lasso
from svmlib.solvers.linear.matrix import BLAS_SPEED, SLICE, Design, Matrix, combination
from svmlib.solvers.linear.multipliers import Descent, refine
from svmlib.solvers.linear.newton import MOST_FACTORED
from svmlib.solvers.linear.problem import Losses, Problem, Settings
from svmlib.solvers.linear.row_space import RowSpace
from svmlib.solvers.linear.smooth import Smooth

#: Up to this many features a fit always ends with Newton's exact steps, which are then cheap.
ALWAYS_EXACT = 64
#: About how many products conjugate gradients need for one of Newton's steps.
USUAL_PRODUCTS = 150
#: Wide rows that are unrelated need no more passes than this.
EASY_PASSES = 30
#: The passes in a bout of coordinate ascent. It earns another by narrowing the gap by this factor.
BOUT, NARROWING = 500, 3.0
#: While cost times squared norm is below this, most of a hinge's multipliers jump to their bound.
MILD = 0.25

#: The w, b and β of an earlier fit.
Start = tuple[Floats, float, Floats]


class Model(NamedTuple):
    """f(x) = w·x + b in the caller's coordinates, with a signed multiplier for each row."""

    w: Floats
    b: float
    beta: Floats
    certificate: Certificate
    steps: int = 0


def solve(problem: Problem, settings: Settings, start: Start | None = None) -> Model:
    """Solve ``problem``, from the w, b and β of a similar one if those are given."""
    design, losses, l1 = problem
    # An intercept absorbs an offset common to all targets, and the solvers never see it.
    offset = _offset(losses) if design.matrix.lift else 0.0
    if offset:
        losses = losses._replace(floor=losses.floor - offset, ceiling=losses.ceiling - offset)
        problem = Problem(design, losses, l1)
    size = max(design.radius, losses.unit(), 1.0)
    if not size * size * max(design.total_cost, 1.0) < 1e150:
        raise ValueError("The features, the targets or C are so large that sums would overflow.")

    theta, beta = np.zeros(design.features + 1), np.zeros(len(losses.cost))
    # Where f = 0 has no loss it is the optimum, which iterates from elsewhere only approach.
    if start is not None and not losses.floor.max() <= 0 <= losses.ceiling.min():
        last_w, last_b, last_beta = start
        theta = design.theta(last_w, last_b - offset)
        beta = _within_box(last_beta, losses)
        settings = dataclasses.replace(settings, warm=True)
    found, used = None, 0
    passes = _passes(problem, settings)
    if min(passes, settings.max_iter / 2) >= 2 and not _would_undo(problem, theta, beta, settings):
        if start is None and losses.one_sided and design.matrix.lift:
            # At a low C, b ends near the mean label, and the sweeps would take long to get there.
            labels = np.sign(losses.floor + losses.ceiling)
            theta[-1] = losses.cost @ labels / design.total_cost / design.matrix.lift
        found, used = _ascend(problem, theta, beta, settings, passes)
    if found is None and _is_wide(problem):
        found, more = _in_row_space(problem, theta, beta, settings, settings.max_iter - used)
        used += more
    if found is None or design.features <= ALWAYS_EXACT:
        found, more = _finish(problem, theta, beta, settings, settings.max_iter - used)
        used += more
    if settings.report:
        settings.report(found.certificate.kkt_violation)

    w, b = design.model(found.theta)
    certificate = found.certificate
    # Far from the origin, rounding b can cost more than the solver left.
    rounding = EPSILON * (abs(w) @ abs(design.centres) + abs(offset))
    if certificate.kkt_violation + rounding > settings.tol:
        violation = certificate.kkt_violation + float(rounding)
        certificate = dataclasses.replace(certificate, kkt_violation=violation, converged=False)
    return Model(w, b + offset, found.beta, certificate, used)


def _would_undo(problem: Problem, theta: Floats, beta: Floats, settings: Settings) -> bool:
    """Ascent rebuilds w from β. After an unfinished fit, a few passes do not repair the loss."""
    if not settings.warm or settings.max_iter / 2 >= EASY_PASSES:
        return False
    rebuilt = np.append(combination(problem.design.matrix, beta, len(theta))[:-1], theta[-1])
    before, after = (certify(problem, at, beta, 0).certificate.primal for at in (theta, rebuilt))
    return after > 1.01 * before


def _offset(losses: Losses) -> float:
    """The middle of the targets, or of the constants that fit them all. Labels have none."""
    floor, ceiling = losses.floor, losses.ceiling
    if losses.one_sided:
        return 0.0
    if floor.max() <= ceiling.min():
        return float(floor.max() + ceiling.min()) / 2
    return float(floor.sum() + ceiling.sum()) / (2 * len(floor))


def _within_box(beta: Floats, losses: Losses) -> Floats:
    """Only a floor can push f up, and only a ceiling down."""
    cap = np.inf if losses.squared else losses.cost
    lowest = np.where(losses.ceiling < np.inf, -cap, 0)
    highest = np.where(losses.floor > -np.inf, cap, 0)
    return beta.clip(lowest, highest)


def _factoring(size: int, design: Design) -> float:
    """What it costs to factor a system of this ``size``, in passes over the rows."""
    return size**3 / 3 / BLAS_SPEED / design.entries


def _is_wide(problem: Problem) -> bool:
    """Whether Newton's system is best factored in the span of the rows."""
    design, losses, l1 = problem
    n, d = len(losses.cost), design.features
    if d > MOST_FACTORED:  # and so the other way is conjugate gradients
        return not l1 and n <= MOST_FACTORED and _factoring(n, design) < USUAL_PRODUCTS
    return not l1 and d > max(1.5 * n, 2 * ALWAYS_EXACT)


def _passes(problem: Problem, settings: Settings) -> float:
    """How many passes over the rows coordinate ascent may make."""
    design, losses, l1 = problem
    n, wide = len(losses.cost), _is_wide(problem)
    if l1 or settings.ascend is False:
        return 0
    if settings.ascend or (design.features > MOST_FACTORED and not wide):
        return math.inf
    worth = _factoring(n if wide else design.features, design) * (4 if losses.squared else 15)
    if wide:  # a twin's rows are dense, which doubles the cost of its steps
        products, python = n / BLAS_SPEED, 1e6 / design.entries
        return 2 * worth + products + python + EASY_PASSES
    worth += design.entries / n / 4 / BLAS_SPEED  # the first Hessian
    if not losses.squared and design.features > ALWAYS_EXACT:
        mild = losses.cost @ design.squared_norms < MILD * n
        worth += 15 * bool(mild)  # about ten passes are then enough
    return 0 if settings.warm and worth < min(BOUT, settings.max_iter / 2) else worth


def _ascend(
    problem: Problem, theta: Floats, beta: Floats, settings: Settings, passes: float
) -> tuple[Solution | None, int]:
    """One bout of coordinate ascent, and more of them while they keep narrowing the gap.

    A later bout counts as one step, as does a Newton step with its hundreds of products.
    """
    found, steps = ascend(problem, theta, beta, settings, min(passes, BOUT, settings.max_iter / 2))
    bouts = 1
    while found is None and BOUT <= steps < settings.max_iter and bouts * BOUT < passes:
        if not certify(problem, theta, beta, settings.tol).relative_gap < NARROWING**-bouts:
            break
        found, _ = ascend(problem, theta, beta, settings, BOUT)
        bouts, steps = bouts + 1, steps + 1
    return found, steps


def _in_row_space(
    problem: Problem, theta: Floats, beta: Floats, settings: Settings, steps: int
) -> tuple[Solution | None, int]:
    """Newton's method on the narrow twin, and the steps that it took.

    Inner products lose the digits of small features beside a huge one. If the twin's answer is then
    not the problem's, there is no solution, and the steps that are left must start over.
    """
    space = RowSpace(problem.design)
    twin = problem._replace(design=space.narrow)
    found, taken = _finish(twin, space.narrowed(theta), beta, settings, steps)
    found = certify(problem, space.widened(found.theta), found.beta, settings.tol)
    return found if found.certificate.converged or taken >= steps else None, taken


def _finish(
    problem: Problem, theta: Floats, beta: Floats, settings: Settings, steps: int
) -> tuple[Solution, int]:
    descend, accuracy = _descent(problem, settings.tol)
    return refine(problem, descend, theta, beta, settings, steps, accuracy)


def _descent(problem: Problem, tol: float) -> tuple[Descent, float]:
    """The Newton-type method for this problem, and the accuracy that it reaches at little cost."""
    design, _, l1 = problem
    d, matrix = design.features, design.matrix
    batch = design.rows_in_a_slice(min(d, MOST_FACTORED))
    if l1:
        # The pull on b is at most the lift times the total cost, which may itself be below tol.
        goal = tol / 10 * min(1.0, matrix.lift * design.total_cost or 1.0)
        rounding = 8 * EPSILON * design.total_cost * design.radius
        return functools.partial(lasso.descend, batch=batch, goal=goal, rounding=rounding), tol
    if d > MOST_FACTORED:
        squares = matrix._replace(dense=matrix.dense**2, values=matrix.values**2)
        return functools.partial(conjugate.descend, squares=squares, goal=tol), tol
    hessian, slots = np.zeros((d + 1, d + 1)), np.arange(d)
    step = d**3 / 3 / BLAS_SPEED + design.entries + len(matrix.members) * (20 + SLICE / batch)
    most = math.ceil(SLICE / step)

    def descend(rows: Matrix, state: Smooth, steps: int) -> tuple[int, bool]:
        return newton.descend(rows, state, min(steps, most), hessian, slots, batch)

    return descend, min(tol, tol**2.5)
