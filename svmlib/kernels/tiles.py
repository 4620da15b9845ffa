"""The compiled loops that evaluate kernels, one cache-sized tile at a time."""

from typing import NamedTuple

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.kernels.points import Points
from svmlib.vectorising import exp2, plus, unsigned

WIDTH = 128
#: Stands in for a degree: raise 2 to each entry.
EXPONENTIAL = -1


class Workspace(NamedTuple):
    """Room for the listed columns of one tile's targets. Column ``c`` is ``lists[slots[c]]``."""

    slots: Indices  # slot 0 holds zeros
    owners: Indices  # how many slots are in use, then the column in each
    lists: Floats
    hits: Indices
    factors: Floats


def workspace_for(targets: Points, width: int) -> Workspace | None:
    """``None`` if all columns are dense, which also spares compiling the loops for lists."""
    if not targets.listed:
        return None
    width, real = min(width, WIDTH), targets.dense.dtype
    most = min(targets.listed, width * targets.longest) + 4
    owners, hits = np.zeros((2, most), np.int32)
    slots = np.zeros(targets.listed, np.int32)
    return Workspace(slots, owners, np.empty((most, width), real), hits, np.empty(most, real))


@compiled
def sweep(
    sources: Points,
    rows: Indices,
    gathered: Floats,
    targets: Points,
    columns: Indices,
    first: int,
    last: int,
    square: bool,
    form: Floats,
    degree: int,
    workspace: Workspace | None,
    weights: Floats,
    sums: Floats,
    block: Floats,
) -> None:
    """Evaluate the kernel between ``rows`` and ``columns[first:last]``.

    With ``form = (a, b, c)``, an entry is ``a x·z + b (|x|² + |z|²) + c``, raised to ``degree``.
    The two extra columns of ``gathered``, which is ``sources.dense[rows]``, let one BLAS product
    give all of that. Entries are stored in ``block`` or, given ``weights``, added into ``sums``
    while they are still in the processor's cache. If the columns are the rows, ``square`` has each
    tile below the diagonal serve for its mirror image too.
    """
    depth, real = gathered.shape[1], gathered.dtype
    width, height = min(WIDTH, last - first), min(len(rows), max(256, 2 * depth))
    buffer, scratch = np.empty(height * width, real), np.empty(height * width, real)
    panel = np.empty((width, depth), real)
    for left in range(first, last, WIDTH):
        chosen = columns[left : min(left + WIDTH, last)]
        across = len(chosen)
        _lay_dense(targets, chosen, form, panel)
        if workspace is not None:
            _lay_lists(targets, chosen, form[0], workspace)
        for top in range(left if square else 0, len(rows), height):
            down = min(height, len(rows) - top)
            flat = buffer[: down * across]
            tile = flat.reshape(down, across)
            np.dot(gathered[top : top + down], panel[:across].T, tile)
            if workspace is not None:
                _add_lists(sources, rows[top : top + down], workspace, tile)
            _raise(flat, degree, scratch)
            mirrored = max(left + across - top, 0) if square else down  # the first such row
            if len(weights):
                _weigh_rows(tile, weights, top, scratch, sums, left)
                _weigh_columns(tile, mirrored, weights, left, sums, top)
            else:
                _store(tile, mirrored, block, top, left)


@inlined
def _lay_dense(targets: Points, chosen: Indices, form: Floats, panel: Floats) -> None:
    dense, last, scale = targets.dense, panel.shape[1] - 1, form[0]
    for c in range(len(chosen)):
        point = dense[chosen[c]]
        for k in range(last - 1):
            panel[c, k] = scale * point[k]
        panel[c, last - 1], panel[c, last] = form[1] * point[last] + form[2], form[1]


@inlined
def _lay_lists(targets: Points, chosen: Indices, scale: float, workspace: Workspace) -> None:
    """Write out in full the listed columns that the targets use."""
    slots, owners, lists, _, _ = workspace
    for slot in range(1, owners[0] + 1):
        slots[owners[slot]] = 0
    used = 0
    for c in range(lists.shape[1]):
        lists[0, c] = 0
    for c in range(len(chosen)):
        for k in range(targets.starts[chosen[c]], targets.starts[chosen[c] + 1]):
            column = targets.columns[k]
            if not slots[column]:
                used += 1
                slots[column], owners[used] = used, column
                for other in range(lists.shape[1]):
                    lists[used, other] = 0
            lists[slots[column], c] = scale * targets.values[k]
    owners[0] = used


@inlined
def _add_lists(sources: Points, rows: Indices, workspace: Workspace, tile: Floats) -> None:
    slots, _, lists, hits, factors = workspace
    for r in range(len(rows)):
        count = 0
        for k in range(sources.starts[rows[r]], sources.starts[rows[r] + 1]):
            hits[count], factors[count] = slots[sources.columns[k]], sources.values[k]
            count += hits[count] != 0
        for k in range(count, count + 3):
            hits[k], factors[k] = 0, 0
        for k in range(0, count, 4):  # four at a time, since storing is the slow part
            s, t, u, v = hits[k], hits[k + 1], hits[k + 2], hits[k + 3]
            a, b, d, e = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
            for c in range(tile.shape[1]):
                tile[r, c] += a * lists[s, c] + b * lists[t, c] + d * lists[u, c] + e * lists[v, c]


@inlined
def _raise(flat: Floats, degree: int, scratch: Floats) -> None:
    if degree == EXPONENTIAL:
        for k in range(len(flat)):
            flat[k] = exp2(flat[k])
    elif degree != 1:
        one = flat.dtype.type(1)
        for k in range(len(flat)):  # up to a cube in one pass
            base = flat[k]
            scratch[k] = square = base * base
            flat[k] = (base if degree % 2 else one) * (square if degree else one)
        for _ in range(degree // 2 - 1):
            for k in range(len(flat)):
                flat[k] *= scratch[k]


@inlined
def _store(tile: Floats, mirrored: int, block: Floats, top: int, left: int) -> None:
    down, across = tile.shape
    for r in range(down):
        for c in range(across):
            block[top + r, unsigned(left + c)] = tile[r, c]
    for band in range(mirrored, down, 32):  # columns any taller would evict each other
        for c in range(across):
            for r in range(band, min(band + 32, down)):
                block[left + c, unsigned(top + r)] = tile[unsigned(r), c]


@inlined
def _weigh_rows(
    tile: Floats, weights: Floats, top: int, scratch: Floats, sums: Floats, left: int
) -> None:
    down, across = tile.shape
    for c in range(across):
        scratch[c] = 0
    for r in range(0, down, 4):  # past the end, the last row counts with a weight of zero
        s, t, u = min(r + 1, down - 1), min(r + 2, down - 1), min(r + 3, down - 1)
        a, b = weights[top + r], weights[top + s] * (s > r)
        d, e = weights[top + t] * (t > s), weights[top + u] * (u > t)
        for c in range(across):
            scratch[c] += a * tile[r, c] + b * tile[s, c] + d * tile[t, c] + e * tile[u, c]
    for c in range(across):
        sums[unsigned(left + c)] += scratch[c]


@inlined
def _weigh_columns(
    tile: Floats, mirrored: int, weights: Floats, left: int, sums: Floats, top: int
) -> None:
    for r in range(mirrored, len(tile)):
        total = tile.dtype.type(0)
        for c in range(tile.shape[1]):
            total = plus(total, weights[unsigned(left + c)] * tile[r, c])
        sums[top + r] += total
