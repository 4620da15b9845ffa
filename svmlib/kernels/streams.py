"""Reading a matrix that is in memory: weighted sums of its rows, and blocks."""

import numpy as np

from svmlib.arrays import Floats, Indices
from svmlib.compiling import brief, compiled
from svmlib.vectorising import unsigned

#: Rows are read in runs of this many columns, and a run that nobody wants is skipped.
RUN = 64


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
def stream(matrix: Floats, rows: Indices, weights: Floats, runs: Indices, sums: Floats) -> None:
    """Add the weighted ``rows`` to ``sums``, four at a time so that they are fetched together."""
    last = len(rows) - 1
    for r in range(0, len(rows), 4):  # past the end, the last row counts with a weight of zero
        s, t, u = min(r + 1, last), min(r + 2, last), min(r + 3, last)
        a, b, d, e = weights[r], weights[s] * (s > r), weights[t] * (t > s), weights[u] * (u > t)
        A, B, D, E = matrix[rows[r]], matrix[rows[s]], matrix[rows[t]], matrix[rows[u]]
        for first in runs:
            for k in range(min(RUN, len(sums) - first)):
                c = unsigned(first + k)
                sums[c] += (a * A[c] + b * B[c]) + (d * D[c] + e * E[c])


@compiled
def pick(matrix: Floats, rows: Indices, columns: Indices, places: Indices, block: Floats) -> None:
    """Copy ``matrix[rows][:, columns]`` to ``block[:, places]``. A negative row is skipped."""
    for r in range(len(rows)):
        if rows[r] >= 0:
            row = matrix[rows[r]]
            for c in range(len(columns)):
                block[r, unsigned(places[c])] = row[unsigned(columns[c])]
