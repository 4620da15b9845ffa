"""However its rows are kept, a matrix gives the same blocks and sums."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from svmlib.kernels import RBF
from svmlib.solvers.cache import cached
from svmlib.solvers.store import stored

N = 701


@pytest.mark.parametrize("d", [3, 200])
@pytest.mark.parametrize(
    "keep",
    [
        lambda gram: stored(gram, 8 * N * N).gram,
        lambda gram: stored(gram, 4 * N * N).gram,
        lambda gram: stored(gram, 8 * N * N, error=1e-4).gram,
        lambda gram: cached(gram, 4 * N * N, shared=True),
        lambda gram: cached(gram, 2 * N * N, shared=True),
    ],
    ids=["float64", "rounded", "float32", "as needed", "half"],
)
def test_kept_rows_give_the_matrix(keep, d):
    random = np.random.default_rng(0)
    X = random.normal(size=(N, d))
    K, gram = rbf_kernel(X, gamma=1 / d), keep(RBF(1 / d).gram(X))
    assert not gram.cacheable and gram.rough.dtype is np.float32
    for view in gram.rough, gram:
        for height, width in (1, N), (6, 1), (N, 650), (N, 90), (450, 450), (203, N):
            rows, columns = (random.integers(N, size=size) for size in (height, width))  # repeats
            part, weights = K[np.ix_(rows, columns)], random.normal(size=height)
            sums = view.apply(weights, rows, columns)
            assert_allclose(
                sums, weights @ part, rtol=0, atol=view.rounding * abs(weights).sum() + 1e-14
            )
            assert_allclose(view.block(rows, columns), part, rtol=0, atol=4 * view.block_rounding)


def test_a_matrix_that_does_not_fit_is_not_stored():
    assert stored(RBF().gram(np.eye(N, 3)), 3.9 * N * N) is None
