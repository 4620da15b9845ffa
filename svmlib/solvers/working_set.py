"""Reading the gradient: how far the KKT conditions are from holding, and who is to blame."""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import brief, inlined
from svmlib.vectorising import larger, plus, unsigned

#: The gradient, the multipliers, their lower and upper bounds, and their groups.
Arrays = tuple[Floats, Floats, Floats, Floats, Indices]

#: The urge of a multiplier that cannot move that way. It is finite, so that it can be multiplied.
BLOCKED = -1e300
#: Rounding leaves no more multipliers of a group than this a hair from their bounds.
MOST_CRUMBS = 3


@brief
def survey(
    active: Indices | None,
    gradient: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    group: Indices,
    offsets: Floats,
    urges: Floats,
    slack: Floats,
) -> tuple[float, int, int]:
    """The largest violation among the ``active`` multipliers, and how many are free and idle.

    Fills in each group's threshold ``offsets``. Row ``2 g`` of ``urges`` gets the gradients of
    those in group ``g`` that can rise, and the next row minus the gradients of those that can fall.
    ``slack`` says how far each is from joining a violation: above zero if it is idle.

    ``None`` stands for all the multipliers, and lets the loops use the vector lanes.
    """
    violation, all_free = 0.0, 0
    for k in range(len(slack)):
        slack[k] = np.inf
    for g in range(len(offsets)):
        up, down = urges[2 * g], urges[2 * g + 1]
        top, bottom, total, free = BLOCKED, BLOCKED, 0.0, 0
        for k in range(len(slack)):
            v = _at(active, k)
            rises = (beta[v] < upper[v]) & (group[v] == g)
            falls = (beta[v] > lower[v]) & (group[v] == g)
            up[k], down[k] = (
                gradient[v] + BLOCKED * (not rises),
                BLOCKED * (not falls) - gradient[v],
            )
            top, bottom = larger(top, up[k]), larger(bottom, down[k])
            total = plus(total, gradient[v] * (rises & falls))
            free += rises & falls
        violation, all_free = max(violation, top + bottom), all_free + free
        top, bottom = (top if top > BLOCKED else -bottom), (-bottom if bottom > BLOCKED else top)
        # With none free, any threshold between the two ends is optimal.
        offsets[g] = total / free if free else (top + bottom) / 2
        if 0 < free <= MOST_CRUMBS:
            arrays = gradient, beta, lower, upper, group
            offsets[g] = _past_crumbs(active, len(slack), arrays, g, offsets[g])
        for k in range(len(slack)):
            slack[k] = -larger(-slack[k], larger(up[k] - bottom, down[k] + top))
    idle = 0
    for k in range(len(slack)):
        idle += slack[k] > 0
    return violation, all_free, idle


@inlined
def _at(active: Indices | None, k: int) -> np.uintp:
    return unsigned(k if active is None else active[k])


@inlined
def _past_crumbs(active: Indices | None, n: int, arrays: Arrays, g: int, threshold: float) -> float:
    """The middle of the optimal thresholds, if rounding alone keeps some multipliers free.

    They would pin it to one end. Balanced class weights and a low C do that, since the two classes'
    full boxes then differ only by rounding.
    """
    gradient, beta, lower, upper, group = arrays
    mass, top, bottom, free = 0.0, BLOCKED, BLOCKED, 0
    for k in range(n):
        mass = plus(mass, abs(beta[_at(active, k)]))
    for k in range(n):
        v = _at(active, k)
        crumb = min(1e-13 * mass, 1e-6 * (upper[v] - lower[v]))
        rises = (upper[v] - beta[v] > crumb) & (group[v] == g)
        falls = (beta[v] - lower[v] > crumb) & (group[v] == g)
        free += rises & falls
        top = larger(top, gradient[v] + BLOCKED * (not rises))
        bottom = larger(bottom, BLOCKED * (not falls) - gradient[v])
    return threshold if free or min(top, bottom) <= BLOCKED else (top - bottom) / 2


@brief
def select_working_set(
    active: Indices | None,
    urges: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    previous: Indices,
    size: int,
) -> Indices:
    """The strongest urges at both ends of each group, then the newest free ones of ``previous``.

    Without those carried over, consecutive rounds would undo each other's work.
    """
    n = urges.shape[1]
    chosen, taken = np.empty(size, np.intp), np.empty(len(beta), np.bool_)
    scores, found = np.empty(n), np.empty(max(n, size), np.intp)
    for v in range(len(beta)):
        taken[v] = False
    carried = 0
    for v in previous:
        if lower[v] < beta[v] < upper[v] and carried < size // 2:
            found[carried], taken[v] = v, True
            carried += 1
    first = size - carried
    for k in range(carried):
        chosen[first + k] = found[k]
    for end in range(len(urges)):
        places, urge = first // (len(urges) - end), urges[end]
        for k in range(n):
            scores[k] = urge[k] + BLOCKED * taken[_at(active, k)]
        low, high = _bracket(scores, places)
        count = 0
        for k in range(n):
            found[unsigned(count)] = k
            count += scores[k] >= low
        for strong in (True, False):  # those in the bracket get the places that are left
            for k in found[:count]:
                if (scores[k] > high) == strong and places:
                    first, places = first - 1, places - 1
                    chosen[first], taken[_at(active, k)] = _at(active, k), True
    return chosen[first:]


@inlined
def _bracket(scores: Floats, count: int) -> tuple[float, float]:
    """Two values, close in rank, between which the ``count`` highest scores end.

    Blocked scores are below both. Counting is vectorised, so bisection beats a heap.
    """
    high = depth = BLOCKED
    for k in range(len(scores)):
        high = larger(high, scores[k])
        depth = larger(depth, -scores[k] if scores[k] > BLOCKED else BLOCKED)
    low, reaching, above = -depth, len(scores), 0
    for _ in range(80):  # more halvings than a gradient has bits
        middle, beyond = (low + high) / 2, 0
        if 8 * (reaching - above) <= count or not low < middle < high:
            break
        for k in range(len(scores)):
            beyond += scores[k] > middle
        if beyond > count:
            low, reaching = middle, beyond
        else:
            high, above = middle, beyond
    return low, high
