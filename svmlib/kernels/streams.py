"""Reading a matrix that is in memory: weighted sums of its rows, and blocks."""

from typing import Any

import numpy as np
from scipy import sparse

from svmlib.arrays import Floats, Indices
from svmlib.compiling import brief, compiled
from svmlib.vectorising import unsigned

#: Rows are read in runs of this many columns, and a run that nobody wants is skipped.
RUN = 64


def weighted(weights: Any, block: Floats) -> Floats:
    """``weights @ block``, which for CSR weights is several times quicker than scipy's."""
    if not sparse.issparse(weights) or block.shape[1] < 8:
        return weights @ block
    sums, block = np.zeros((weights.shape[0], block.shape[1])), np.ascontiguousarray(block)
    rows, bounds = (np.asarray(each, np.intp) for each in (weights.indices, weights.indptr))
    runs = np.arange(0, block.shape[1], RUN)
    for first in range(0, len(runs), 2):  # so narrow a band stays in the processor's cache
        stream(block, rows, weights.data, bounds, runs[first : first + 2], sums)
    return sums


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
    matrix: Floats, rows: Indices, weights: Floats, bounds: Indices, runs: Indices, sums: Floats
) -> None:
    """Add to ``sums[m]``, within ``runs``, the weighted ``rows[bounds[m]:bounds[m + 1]]``.

    They go four at a time, so that the memory fetches them together.
    """
    for m in range(len(sums)):
        last = bounds[m + 1] - 1  # past the end, this row counts with a weight of zero
        for r in range(bounds[m], last + 1, 4):
            s, t, u = min(r + 1, last), min(r + 2, last), min(r + 3, last)
            a, b = weights[r], weights[s] * (s > r)
            d, e = weights[t] * (t > s), weights[u] * (u > t)
            A, B, D, E = rows[r], rows[s], rows[t], rows[u]
            for first in runs:
                for k in range(min(RUN, sums.shape[1] - first)):
                    c = unsigned(first + k)
                    pair = a * matrix[A, c] + b * matrix[B, c]
                    sums[m, c] += pair + (d * matrix[D, c] + e * matrix[E, c])


@compiled
def pick(matrix: Floats, rows: Indices, columns: Indices, places: Indices, block: Floats) -> None:
    """Copy ``matrix[rows][:, columns]`` to ``block[:, places]``. A negative row is skipped."""
    for r in range(len(rows)):
        if rows[r] >= 0:
            row = matrix[rows[r]]
            for c in range(len(columns)):
                block[r, unsigned(places[c])] = row[unsigned(columns[c])]
