"""A whole Gram matrix for many solves to share: in which precision, and whether it fits."""

from typing import NamedTuple

import numpy as np

from svmlib.arrays import FLOAT32_EPSILON, Floats
from svmlib.kernels.gram import Gram
from svmlib.kernels.memory import InMemory
from svmlib.kernels.views import RoughBlocks, WithRough


class Store(NamedTuple):
    #: As exact as the original. It is its rough twin that is sure to read from ``matrix``.
    gram: Gram
    matrix: Floats


def stored(
    gram: Gram, room: float, error: float = 0.0, spares: list[Floats] | None = None
) -> Store | None:
    """``gram`` in ``room`` bytes, or None if it does not fit even in float32.

    Its entries are the cheapest that are within ``error``, or else the best that fit. It takes one
    of the ``spares`` to overwrite, since fresh memory costs as much as cheap entries.
    """
    entries = gram.shape[0] ** 2
    if not gram.cacheable or 4 * entries > room:
        return None
    diagonal = gram.diagonal()
    largest, roomy = abs(diagonal).max(), 8 * entries <= room
    if not (roomy or 1e-12 < largest < 1e12):
        return None
    exact = roomy and not (1e-12 < largest < 1e12 and FLOAT32_EPSILON * largest <= error)
    real = np.dtype(np.float64 if exact else np.float32)
    matrix = spares.pop() if spares else np.empty(0)
    if (matrix.shape, matrix.dtype) != (gram.shape, real):
        matrix = np.empty(gram.shape, real)
    if exact:
        kept = InMemory(gram, matrix)
        return Store(WithRough(kept, RoughBlocks(kept, kept), diagonal), matrix)
    source = gram.rough if gram.rough.block_rounding * largest <= error else gram
    return Store(WithRough(gram, InMemory(source, matrix), diagonal), matrix)
