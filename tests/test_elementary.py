"""The vectorised elementary functions, against numpy's in extended precision."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from svmlib.elementary import exp2, tanh


@numba.njit
def both(values):
    powers, tangents = np.empty_like(values), np.empty_like(values)
    for k, value in enumerate(values):
        powers[k], tangents[k] = exp2(-abs(value)), tanh(value)
    return powers, tangents


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_relative_errors_stay_small_down_to_zero(real):
    values = np.geomspace(1e-20, 60, 5000).astype(real) * real([1, -1] * 2500)
    (powers, tangents), exact = both(values), values.astype(np.longdouble)
    assert_allclose(powers, 2 ** -abs(exact), rtol=3 * np.finfo(real).eps)
    assert_allclose(tangents, np.tanh(exact), rtol=40 * np.finfo(real).eps)


def test_an_overflowed_product_does_not_become_a_number():
    assert_array_equal(both(np.array([np.nan, np.inf, -np.inf, 0]))[1], [np.nan, 1, -1, 0])
