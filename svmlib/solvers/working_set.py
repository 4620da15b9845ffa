"""Reading the gradient: how far the KKT conditions are from holding, and who is to blame."""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import brief, inlined
from svmlib.vectorising import larger, unsigned

#: The urge of a multiplier that cannot move that way. It is finite, so that it can be multiplied.
BLOCKED = -1e300


@brief
def survey(
    active: Indices,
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
    """
    violation, all_free = 0.0, 0
    for k in range(len(active)):
        slack[k] = np.inf
    for g in range(len(offsets)):
        up, down = urges[2 * g], urges[2 * g + 1]
        top, bottom, total, free = BLOCKED, BLOCKED, 0.0, 0
        for k in range(len(active)):
            v = unsigned(active[k])
            rises = (beta[v] < upper[v]) & (group[v] == g)
            falls = (beta[v] > lower[v]) & (group[v] == g)
            up[k], down[k] = (
                gradient[v] + BLOCKED * (not rises),
                BLOCKED * (not falls) - gradient[v],
            )
            top, bottom = larger(top, up[k]), larger(bottom, down[k])
            total += gradient[v] * (rises & falls)
            free += rises & falls
        violation, all_free = max(violation, top + bottom), all_free + free
        top, bottom = (top if top > BLOCKED else -bottom), (-bottom if bottom > BLOCKED else top)
        # With none free, any threshold between the two ends is optimal.
        offsets[g] = total / free if free else (top + bottom) / 2
        for k in range(len(active)):
            slack[k] = min(slack[k], bottom - up[k], -top - down[k])
    idle = 0
    for k in range(len(active)):
        idle += slack[k] > 0
    return violation, all_free, idle


@brief
def select_working_set(
    active: Indices,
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
    chosen, taken = np.empty(size, np.intp), np.empty(len(beta), np.bool_)
    scores, heap = np.empty(size), np.empty(size, np.intp)
    for v in range(len(beta)):
        taken[v] = False
    carried = 0
    for v in previous:
        if lower[v] < beta[v] < upper[v] and carried < size // 2:
            heap[carried], taken[v] = v, True
            carried += 1
    first = size - carried
    for k in range(carried):
        chosen[first + k] = heap[k]
    for end in range(len(urges)):
        places, urge = first // (len(urges) - end), urges[end]
        for k in range(places):
            scores[k], heap[k] = BLOCKED, -1
        for k in range(len(active)):
            if urge[k] > scores[0] and not taken[active[k]]:
                _replace_least(scores, heap, places, urge[k], active[k])
        for k in range(places):
            if heap[k] >= 0:
                first -= 1
                chosen[first], taken[heap[k]] = heap[k], True
    return chosen[first:]


@inlined
def _replace_least(scores: Floats, heap: Indices, size: int, score: float, item: int) -> None:
    """Put ``item`` in place of the root of a min-heap, and let it sink."""
    place, child = 0, 1
    while child < size:
        child += scores[min(child + 1, size - 1)] < scores[child]
        if scores[child] >= score:
            break
        scores[place], heap[place] = scores[child], heap[child]
        place, child = child, 2 * child + 1
    scores[place], heap[place] = score, item
