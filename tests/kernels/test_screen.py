"""The bound on a float32 sum's error holds, and is not far too wide."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from svmlib.kernels import RBF, Laplacian, Polynomial, Sigmoid
from svmlib.kernels.screen import screen_for

SAMPLES = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "one-signed": lambda rng, n, d: rng.random((n, d)),
    # Equal terms are rounded the same way again and again.
    "two values": lambda rng, n, d: 0.7 * (rng.random((n, d)) < 0.45),
    "sparse": lambda rng, n, d: 0.7 * (rng.random((n, d)) < max(0.05, 1 / d)),
    "heavy tails": lambda rng, n, d: rng.standard_t(3, (n, d)) / 3,
}


def errors_and_bounds(kernel, X, Z, weights):
    if isinstance(kernel, RBF):
        K = np.exp(-kernel.gamma * cdist(X, Z, "sqeuclidean"))
    else:
        K = (kernel.gamma * X @ Z.T + kernel.coef0) ** kernel.degree
    screen = screen_for(kernel.gram(X), weights)
    rough, bounds = screen.against(Z)
    everyone = np.arange(len(X)), np.arange(len(Z))
    if weights.shape[0] == 1:
        sums = rough.apply(screen.weights[0], *everyone)
    else:
        sums = screen.weights @ rough.block(*everyone)
    assert rough.dtype is screen.weights.dtype.type is np.float32
    return abs(sums - weights @ K).max(axis=0), bounds


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("d", [3, 40, 900])
@pytest.mark.parametrize("power", [None, 1, 2, 5])
def test_no_sum_is_further_off_than_its_bound(kind, d, power):
    rng = np.random.default_rng(d)
    X, Z = SAMPLES[kind](rng, 600, d), SAMPLES[kind](rng, 60, d)
    Z = np.vstack([X[:60], Z, 30 * Z, 1e-25 * Z, 1e4 * Z[:5]])
    kernel = RBF(2 / d) if power is None else Polynomial(power, 2 / d, coef0=power % 2)
    lone = np.eye(1, 600), np.full((1, 600), 0.3), rng.normal(size=(1, 600)) * 1e-42
    many = np.full((3, 600), 0.3), sparse.random_array((5, 600), density=0.3, rng=rng).tocsr()
    for weights in *lone, *many:
        errors, bounds = errors_and_bounds(kernel, X, Z, weights)
        assert (errors <= bounds).all()


def test_the_bound_is_near_enough_to_be_of_use():
    X = np.random.default_rng(0).normal(size=(600, 3))
    errors, bounds = errors_and_bounds(RBF(0.3), X, X, np.ones((1, 600)))
    assert bounds.max() < 1000 * errors.max()


@pytest.mark.parametrize(
    "kernel", [Laplacian(), Sigmoid(), Polynomial(3, coef0=-1), RBF(1e4), RBF(1e-9), RBF() + RBF(2)]
)
def test_a_kernel_with_no_known_bound_has_no_screen(kernel):
    X = np.random.default_rng(0).normal(size=(50, 3))
    assert screen_for(kernel.gram(X), np.ones((1, 50))) is None
