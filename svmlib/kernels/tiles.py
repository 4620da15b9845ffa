"""The compiled loops that evaluate kernels, one cache-sized tile at a time."""

from typing import NamedTuple

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import compiled, inlined
from svmlib.elementary import LANES, exp2_lanes, tanh
from svmlib.kernels.points import Points
from svmlib.vectorising import SQUARE, mirror_square, plus, unsigned

#: A tile's sides. It is higher where points have many features.
HEIGHT, WIDTH = 256, 128
#: These stand in for a degree: raise 2 to each entry, or take its hyperbolic tangent.
EXPONENTIAL, SQUASHED = -1, -2


class Lists(NamedTuple):
    """The listed columns of the sources and of the targets, and room for those of one tile."""

    rows: Indices
    source_values: Floats
    source_columns: Indices
    source_starts: Indices
    target_values: Floats
    target_columns: Indices
    target_starts: Indices
    slots: Indices  # column c is written out in written[slots[c]], and slot 0 holds zeros
    owners: Indices  # how many slots are in use, then the column in each
    written: Floats
    hits: Indices
    factors: Floats


def lists_for(sources: Points, rows: Indices, targets: Points, width: int) -> Lists | None:
    """``None`` if all columns are dense, which also spares compiling the loops for lists."""
    if not targets.listed:
        return None
    width, real = min(width, WIDTH), targets.dense.dtype
    most = min(targets.listed, width * targets.longest) + 4
    owners, hits = np.zeros((2, most), np.int32)
    return Lists(
        *(rows, sources.values, sources.columns, sources.starts),
        *(targets.values, targets.columns, targets.starts, np.zeros(targets.listed, np.int32)),
        *(owners, np.empty((most, width), real), hits, np.empty(most, real)),
    )


@compiled
def sweep(
    gathered: Floats,
    targets: Floats,
    columns: Indices,
    first: int,
    last: int,
    square: bool,
    form: Floats,
    degree: int,
    lists: Lists | None,
    weights: Floats,
    sums: Floats,
    block: Floats,
) -> None:
    """Evaluate the kernel between the ``gathered`` points and ``targets[columns[first:last]]``.

    With ``form = (a, b, c)``, an entry is ``a x·z + b (|x|² + |z|²) + c``, raised to ``degree``.
    The two extra columns of a point's dense part let one BLAS product give all of that. Entries are
    stored in ``block`` or, given ``weights``, added into ``sums`` while they are still in the
    processor's cache. If the columns are the rows, ``square`` has each tile below the diagonal
    serve for its mirror image too.
    """
    depth, real = gathered.shape[1], gathered.dtype
    width, height = min(WIDTH, last - first), min(len(gathered), max(HEIGHT, 2 * depth))
    buffer, scratch = np.empty(height * width + LANES, real), np.empty(height * width, real)
    panel = np.empty((width, depth), real)
    for left in range(first, last, WIDTH):
        chosen = columns[left : min(left + WIDTH, last)]
        across = len(chosen)
        _lay_dense(targets, chosen, form, panel)
        if lists is not None:
            _lay_lists(lists, chosen, form[0])
        for top in range(left if square else 0, len(gathered), height):
            down = min(height, len(gathered) - top)
            flat = buffer[: down * across]
            tile = flat.reshape(down, across)
            np.dot(gathered[top : top + down], panel[:across].T, tile)
            if lists is not None:
                _add_lists(lists, top, tile)
            _raise(flat, degree, scratch)
            mirrored = max(left + across - top, 0) if square else down  # the first such row
            if len(weights):
                _weigh_rows(tile, weights, top, scratch, sums, left)
                _weigh_columns(tile, mirrored, weights, left, sums, top)
            else:
                store_tile(tile, mirrored, block, top, left)


@inlined
def _lay_dense(targets: Floats, chosen: Indices, form: Floats, panel: Floats) -> None:
    last, scale = panel.shape[1] - 1, form[0]
    for c in range(len(chosen)):
        point = chosen[c]
        for k in range(last - 1):
            panel[c, k] = scale * targets[point, k]
        panel[c, last - 1], panel[c, last] = form[1] * targets[point, last] + form[2], form[1]


@inlined
def _lay_lists(lists: Lists, chosen: Indices, scale: float) -> None:
    """Write out in full the listed columns that the targets use."""
    slots, owners, written, starts = lists.slots, lists.owners, lists.written, lists.target_starts
    for slot in range(1, owners[0] + 1):
        slots[owners[slot]] = 0
    used = 0
    for c in range(written.shape[1]):
        written[0, c] = 0
    for c in range(len(chosen)):
        for k in range(starts[chosen[c]], starts[chosen[c] + 1]):
            column = lists.target_columns[k]
            if not slots[column]:
                used += 1
                slots[column], owners[used] = used, column
                for other in range(written.shape[1]):
                    written[used, other] = 0
            written[slots[column], c] = scale * lists.target_values[k]
    owners[0] = used


@inlined
def _add_lists(lists: Lists, top: int, tile: Floats) -> None:
    written, hits, factors, starts = lists.written, lists.hits, lists.factors, lists.source_starts
    for r in range(len(tile)):
        row, count = lists.rows[top + r], 0
        for k in range(starts[row], starts[row + 1]):
            hits[count] = lists.slots[lists.source_columns[k]]
            factors[count] = lists.source_values[k]
            count += hits[count] != 0
        for k in range(count, count + 3):
            hits[k], factors[k] = 0, 0
        for k in range(0, count, 4):  # four at a time, since storing is the slow part
            s, t, u, v = hits[k], hits[k + 1], hits[k + 2], hits[k + 3]
            a, b, d, e = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
            for c in range(tile.shape[1]):
                pair = a * written[s, c] + b * written[t, c]
                tile[r, c] += pair + d * written[u, c] + e * written[v, c]


@inlined
def _raise(flat: Floats, degree: int, scratch: Floats) -> None:
    if degree == EXPONENTIAL:
        for k in range(0, len(flat), LANES):  # the buffer has room beyond the end
            exp2_lanes(flat, k)
    elif degree == SQUASHED:
        for k in range(len(flat)):
            flat[k] = tanh(flat[k])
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
def store_tile(tile: Floats, mirrored: int, block: Floats, top: int, left: int) -> None:
    """Put ``tile`` at ``block[top, left]``, and mirror its rows from ``mirrored`` on."""
    down, across = tile.shape
    for r in range(down):
        for c in range(across):
            block[top + r, unsigned(left + c)] = tile[r, c]
    mirror(block, top + mirrored, top + down, left, left + across)


@inlined
def mirror(K: Floats, top: int, bottom: int, left: int, right: int) -> None:
    """Copy ``K[top:bottom, left:right]``, which lies off the diagonal, to its mirror image."""
    if min(bottom - top, right - left) < SQUARE:
        for c in range(left, right):
            for r in range(top, bottom):
                K[c, r] = K[r, c]
        return
    for column in range(left, right, SQUARE):
        for row in range(top, bottom, SQUARE):
            r, c = min(row, bottom - SQUARE), min(column, right - SQUARE)  # the last ones overlap
            mirror_square(K, r, c)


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
