"""Tiles are read as slices and mirrored by address, so a slip would leave the block."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from svmlib.compiling import compiled
from svmlib.kernels import Linear
from svmlib.kernels.tiles import mirror


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_mirror_writes_the_transpose_and_nothing_else(real):
    run = compiled(mirror)
    for height, width in itertools.product([-3, 0, 1, 7, 8, 9, 16, 21], [1, 7, 8, 13, 24]):
        K = np.arange(60 * 60, dtype=real).reshape(60, 60)
        rows, columns, right = slice(35, 35 + height), slice(3, 3 + width), K.copy()
        right[columns, rows] = K[rows, columns].T
        run(K, rows.start, rows.stop, columns.start, columns.stop)
        assert_array_equal(K, right)


def test_consecutive_rows_are_indexed_as_any_others():
    X, columns = np.random.default_rng(0).normal(size=(6, 3)), np.arange(6)
    gram = Linear().gram(X)
    for rows in [2, 3, 4], [2, 4, 3], [-1], [-3, -2], [-2, -1], [-1, 0]:
        assert_allclose(gram.block(np.array(rows), columns), X[rows] @ X.T)
    with pytest.raises(IndexError):
        gram.block(np.array([5, 6]), columns)
