"""Reading a matrix that is in memory: weighted sums of its rows, and blocks."""

from typing import NamedTuple

import numpy as np

from svmlib.arrays import Flags, Floats, Indices
from svmlib.compiling import brief, compiled, inlined
from svmlib.vectorising import prefetch, unsigned

#: Rows are read in runs of this many columns, and a run that nobody wants is skipped.
RUN = 64
#: The bytes of a cache line, and of a matrix so small that asking for its rows early only costs.
LINE, NEAR = 64, 2**22
#: Nanoseconds to stream one stored byte, and to pick out one stored entry.
STREAM_COST, PICK_COST = 0.04, 2.0


@brief
def runs_of(columns: Indices, n: int) -> Indices:
    """The first column of each run that holds one of ``columns``."""
    firsts, count = np.empty(n // RUN + 1, np.intp), 0
    for run in range(len(firsts)):
        firsts[run] = -1
    for column in columns:
        firsts[unsigned(column) // unsigned(RUN)] = column & -RUN
    for run in range(len(firsts)):
        firsts[count] = firsts[run]
        count += firsts[run] >= 0
    return firsts[:count]


@compiled
def stream(
    matrix: Floats, rows: Indices, weights: Floats, runs: Indices | range, sums: Floats
) -> None:
    """Add the weighted ``rows`` to ``sums``, four at a time so that they are fetched together."""
    last, foreseen = len(rows) - 1, len(rows) if matrix.nbytes > NEAR else 0
    for r in range(0, len(rows), 4):  # past the end, the last row counts with a weight of zero
        s, t, u = min(r + 1, last), min(r + 2, last), min(r + 3, last)
        a, b, d, e = weights[r], weights[s] * (s > r), weights[t] * (t > s), weights[u] * (u > t)
        A, B, D, E = matrix[rows[r]], matrix[rows[s]], matrix[rows[t]], matrix[rows[u]]
        for first in runs:
            for ahead in range(r + 4, min(r + 8, foreseen)):
                for column in range(0, RUN, LINE // matrix.itemsize):
                    prefetch(matrix, (rows[ahead], first + column))
            for k in range(min(RUN, len(sums) - first)):
                c = unsigned(first + k)
                sums[c] += (a * A[c] + b * B[c]) + (d * D[c] + e * E[c])


_runs_of, _stream = inlined(runs_of), inlined(stream)


@compiled
def weighted_rows(matrix: Floats, rows: Indices, weights: Floats, columns: Indices) -> Floats:
    """``weights @ matrix[rows][:, columns]``."""
    sums, wanted = np.empty(matrix.shape[1]), np.empty(len(columns))
    for c in range(len(sums)):
        sums[c] = 0
    _stream(matrix, rows, weights, _runs_of(columns, len(sums)), sums)
    for c in range(len(columns)):
        wanted[c] = sums[unsigned(columns[c])]
    return wanted


@compiled
def pick(matrix: Floats, rows: Indices, columns: Indices, block: Floats) -> None:
    """Copy ``matrix[rows][:, columns]`` to ``block``. A negative row is skipped."""
    for r in range(len(rows)):
        if rows[r] >= 0:
            _pick_row(matrix, rows[r], columns, block, r)


class Pending(NamedTuple):
    """The ``missing`` rows of a square block are still to be picked from these ``points``.

    With no points at all, the block is already whole.
    """

    matrix: Floats
    points: Indices
    missing: Flags


@inlined
def fetch(block: Floats, pending: Pending, r: int) -> bool:
    """Make sure of row ``r``. Was it missing?"""
    if r >= len(pending.missing) or not pending.missing[r]:
        return False
    pending.missing[r] = False
    _pick_row(pending.matrix, pending.points[r], pending.points, block, r)
    return True


@inlined
def _pick_row(matrix: Floats, row: int, columns: Indices, block: Floats, r: int) -> None:
    for c in range(block.shape[1]):
        block[r, c] = matrix[row, unsigned(columns[c])]
