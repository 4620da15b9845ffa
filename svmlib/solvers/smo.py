"""Sequential minimal optimisation on a block of the dual problem.

Maximise ``p @ beta - beta @ K @ beta / 2`` with ``lower <= beta <= upper`` and a fixed sum. The
functions keep ``gradient = p - K @ beta`` current. Raising ``beta[i]`` and lowering ``beta[j]`` by
the same amount keeps the sum, and gains whenever ``gradient[i] > gradient[j]``.

The book prints these functions, so their lines are short.
"""

import numpy as np

from svmlib.arrays import Flags, Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.kernels.streams import Pending, fetch
from svmlib.solvers.momentum import PLAIN_STEPS, coast, interval, trail_from
from svmlib.vectorising import larger, lowest_like, tag_of, tagged, tiniest_like, unsigned

# fmt: off


@inlined
def negligible(value: float) -> float:
    """Next to nothing beside ``value``, yet safe to divide by."""
    real = type(value)
    return real(1e-14) * abs(value) + real(tiniest_like(value) ** (1 / 3))


@inlined
def curvature(K_ii: float, K_jj: float, K_ij: float) -> float:
    """η. If it is not positive, a floor sends the step to the box."""
    two = type(K_ij)(2)  # so that float32 stays float32
    return larger(K_ii + K_jj - two * K_ij, negligible(K_ii))


@inlined
def settle(value: float, bound: float, t: float) -> float:
    """Land exactly on a bound that only rounding would miss."""
    near = abs(value - bound) <= 1e-14 * max(t, abs(value))
    return bound if near else value


@compiled
def select_pair(
    K: Floats, diagonal: Floats, gradient: Floats,
    can_rise: Flags, can_fall: Flags,
) -> tuple[int, int, float]:
    """The next pair (i, j), and the largest KKT violation."""
    lowest, zero = lowest_like(K), K.dtype.type(0)
    # i: the steepest gradient among those that can rise.
    best = lowest
    for k in range(len(gradient)):
        score = gradient[k]
        best = larger(best, tagged(score if can_rise[k] else lowest, k))
    i = tag_of(best)
    if not can_rise[i]:
        return -1, -1, 0.0
    # j: the partner that can fall, and promises the most.
    best, violation = lowest, zero
    for k in range(len(gradient)):
        slope = gradient[i] - gradient[k]
        slope = slope if can_fall[k] else zero
        eta = curvature(diagonal[i], diagonal[k], K[i, k])
        best = larger(best, tagged(slope / eta * abs(slope), k))
        violation = larger(violation, slope)
    return i, tag_of(best), violation


@compiled
def step_pair(
    K: Floats, gradient: Floats,
    beta: Floats, lower: Floats, upper: Floats, i: int, j: int,
) -> float:
    """Move weight t from beta[j] to beta[i], as far as pays."""
    eta = curvature(K[i, i], K[j, j], K[i, j])
    newton = (gradient[i] - gradient[j]) / eta
    t = min(newton, upper[i] - beta[i], beta[j] - lower[j])
    beta[i] = settle(beta[i] + t, upper[i], t)
    beta[j] = settle(beta[j] - t, lower[j], t)
    length = K.dtype.type(t)  # so that float32 stays float32
    for k in range(len(beta)):
        gradient[k] -= length * (K[i, k] - K[j, k])
    return t


# fmt: on

# The same two functions, for the loop below to take in whole. A call costs a tenth of a step.
_select_pair, _step_pair = inlined(select_pair), inlined(step_pair)


@inlined
def padded(size: int) -> int:
    """The next size that fills the vector lanes. A remainder can be a third of a short step."""
    return (size + 15) & -16


@inlined
def step_cost(K: Floats) -> float:
    """About how many nanoseconds a step takes on this block."""
    return 60 + 0.14 * K.itemsize * len(K)


@inlined
def _mark(
    beta: Floats, lower: Floats, upper: Floats, group: Indices, can_rise: Flags, can_fall: Flags
) -> None:
    """A row of flags for each group, whose turn finds all other multipliers unable to move."""
    for g in range(len(can_rise)):
        for k in range(len(beta)):
            can_rise[g, k] = (group[k] == g) & (beta[k] < upper[k])
            can_fall[g, k] = (group[k] == g) & (beta[k] > lower[k])


@compiled
def smo(
    K: Floats,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    groups: int,
    tol: float,
    most_steps: int,
    coasts: bool = False,
    pending: Pending | None = None,
) -> int:
    """Step, in place, until no pair violates by more than ``tol``. Returns the steps taken.

    If it ``coasts``, it has momentum. Rows of ``K`` that are ``pending`` are fetched when needed.
    """
    n = len(beta)
    diagonal = np.empty(n, K.dtype)
    can_rise, can_fall = np.empty((groups, n), np.bool_), np.empty((groups, n), np.bool_)
    for k in range(n):
        if pending is not None and len(pending.missing):
            K[k, k] = pending.matrix[pending.points[k], pending.points[k]]
        diagonal[k] = K[k, k]
    _mark(beta, lower, upper, group, can_rise, can_fall)
    steps = g = rested = calm = 0
    trail = trail_from(beta, gradient)
    while rested < groups and steps < most_steps:
        i, j, violation = _select_pair(K, diagonal, gradient, can_rise[g], can_fall[g])
        if violation > tol:
            i, j = unsigned(i), unsigned(j)  # type: ignore[assignment]
            if pending is not None:
                if fetch(K, pending, i):
                    continue  # j was chosen without row i
                fetch(K, pending, j)
            _step_pair(K, gradient, beta, lower, upper, i, j)
            for k in (i, j):
                rises, falls = beta[k] < upper[k], beta[k] > lower[k]
                # The next selection would have to wait for a flag that has just been written.
                if (rises != can_rise[g, k]) | (falls != can_fall[g, k]):
                    can_rise[g, k], can_fall[g, k] = rises, falls
                    calm = max(calm - 1, 0)  # while steps meet the box, they do not zigzag
            steps, rested, calm = steps + 1, 0, calm + coasts
            if calm > interval(n) and steps > PLAIN_STEPS:
                coast(K, gradient, beta, lower, upper, group, groups, trail)
                _mark(beta, lower, upper, group, can_rise, can_fall)
                calm = 0
        else:
            rested += 1
        g = g + 1 if g + 1 < groups else 0
    return steps
