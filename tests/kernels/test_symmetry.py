"""Large squares of a Gram matrix are evaluated below the diagonal only."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from svmlib import parallel
from svmlib.kernels import RBF, Polynomial


@pytest.mark.parametrize("fill", [1, 0.05], ids=["dense", "lists"])
@pytest.mark.parametrize("degree", [None, 0, 2, 3, 4, 7])
def test_blocks_and_sums_over_a_square(degree, fill):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 60)) * (random.random((1500, 60)) < fill)
    if degree is None:
        exact, K = RBF(0.01).gram(X), rbf_kernel(X, gamma=0.01)
    else:
        exact, K = Polynomial(degree, 0.01).gram(X), polynomial_kernel(X, degree=1, gamma=0.01)
        K **= degree
    assert bool(exact.layout.listed) == (fill < 1)
    rows, weights = random.permutation(1500)[:1031], random.normal(size=1031)
    columns = random.permutation(1500)[:1400]  # most of the rows, and others
    for gram in exact, exact.rough:
        tol = 4 * gram.rounding * K.max()
        assert_allclose(gram.block(rows, rows), K[np.ix_(rows, rows)], rtol=0, atol=tol)
        sums = []
        for n_jobs in 1, 3:
            with parallel.threads(n_jobs):
                sums.append(gram.apply(weights, rows, columns))
        assert_allclose(sums[0], weights @ K[np.ix_(rows, columns)], rtol=0, atol=100 * tol)
        assert_array_equal(*sums)
