"""Functions of a tile's entries, in place and faster than numpy's. Tiles must be contiguous."""

import math

from svmlib.arrays import Floats
from svmlib.compiling import compiled
from svmlib.vectorising import exp2

_LOG2_E = 1 / math.log(2)


def decay(values: Floats, rate: float) -> Floats:
    """Overwrite non-negative ``values`` with ``exp(-rate * values)``."""
    _exponentiate(values.reshape(-1), -rate * _LOG2_E)
    return values


@compiled
def _exponentiate(values: Floats, factor: float) -> None:
    for k in range(len(values)):
        values[k] = exp2(factor * values[k])


def squash(values: Floats) -> Floats:
    """Overwrite ``values`` with their hyperbolic tangents."""
    _tanh(values.reshape(-1))
    return values


@compiled
def _tanh(values: Floats) -> None:
    for k in range(len(values)):
        x = values[k]
        small = exp2(-2 * _LOG2_E * abs(x))
        ratio = math.copysign((1 - small) / (1 + small), x)
        series = x * (1 - x * x * (1 / 3 - x * x * (2 / 15)))  # near zero, 1 - small cancels
        values[k] = ratio if abs(x) > 4e-3 else series
