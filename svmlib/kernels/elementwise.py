"""The exponential of a tile's entries, in place and faster than numpy's. It must be contiguous."""

import math

from svmlib.arrays import Floats
from svmlib.compiling import compiled
from svmlib.elementary import exp2

_LOG2_E = 1 / math.log(2)


def decay(values: Floats, rate: float) -> Floats:
    """Overwrite non-negative ``values`` with ``exp(-rate * values)``."""
    _exponentiate(values.reshape(-1), -rate * _LOG2_E)
    return values


@compiled
def _exponentiate(values: Floats, factor: float) -> None:
    for k in range(len(values)):
        values[k] = exp2(factor * values[k])
