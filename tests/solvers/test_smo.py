"""The pair selection, in both precisions, against its formula."""

import numpy as np
import pytest

from svmlib.solvers.smo import select_pair, smo


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("n", [2, 37, 4096])
def test_the_pair_is_the_formulas_up_to_the_digits_that_hold_its_index(real, n):
    random = np.random.default_rng(n)
    z = random.normal(size=n).astype(real)
    K, gradient = np.exp(-((z[:, None] - z) ** 2)), random.normal(size=n).astype(real)
    can_rise, can_fall = random.random((2, n)) < 0.6
    gradient[[0, -1]], can_rise[-1], can_fall[0] = (-5, 5), True, True
    i, j, violation = select_pair(K, K.diagonal().copy(), gradient, can_rise, can_fall)
    slopes = np.where(can_fall, 5 - gradient, 0)
    promise = slopes**2 / np.maximum(2 - 2 * K[-1], 1e-14)
    assert (i, violation) == (n - 1, 10)
    assert can_fall[j] and promise[j] >= promise.max() * (0.999 if real is np.float32 else 1)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_points_at_the_origin_go_to_their_bounds(real):
    y, beta = np.array([1.0, -1, 1, -1]), np.zeros(4)
    box = np.minimum(0, 3 * y), np.maximum(0, 3 * y)
    assert (
        smo(np.zeros((4, 4), real), y.astype(real), beta, *box, np.zeros(4, int), 1, 1e-3, 9) == 2
    )
    assert (beta == 3 * y).all()


def test_no_pair_if_nobody_can_rise():
    nobody = np.zeros(3, bool)
    assert select_pair(np.eye(3), np.ones(3), np.arange(3.0), nobody, ~nobody) == (-1, -1, 0)


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("groups", [1, 2])
def test_momentum_meets_the_kkt_conditions_in_half_the_steps(real, groups):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(208, 4)), random.choice([-1.0, 1.0], 208)
    K = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 4).astype(real)
    caps, group = y * random.uniform(20, 100, 208), np.arange(208) % groups
    lower, upper, steps = np.minimum(caps, 0), np.maximum(caps, 0), []
    for coasts in False, True:
        beta = np.zeros(208)
        steps.append(smo(K, y.astype(real), beta, lower, upper, group, groups, 1e-3, 10**6, coasts))
    gradient = y - K.astype(float) @ beta
    assert (lower <= beta).all() and (beta <= upper).all()
    for member in group == np.arange(groups)[:, None]:
        assert abs(beta[member].sum()) < 1e-11
        violation = (
            gradient[member & (beta < upper)].max() - gradient[member & (beta > lower)].min()
        )
        assert violation < (2e-3 if real is np.float32 else 1.001e-3)
    assert 2 * steps[1] < steps[0]
