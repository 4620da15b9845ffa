"""Newton's method on the free multipliers, against the equations that it solves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.audit import audit
from svmlib import SVC, SVR, NuSVR
from svmlib.solvers.face import climb_face
from tests.oracle import simulate

pytestmark = pytest.mark.filterwarnings("error")


def face(n, groups, cap, real=np.float64):
    """A Gaussian block in which the first five multipliers sit at a bound."""
    random = np.random.default_rng(n)
    K = rbf_kernel(random.normal(size=(n, 6)), gamma=0.2)
    beta = np.r_[np.zeros(5), random.uniform(0.1, 0.9, n - 5)]
    lower, upper = np.r_[np.zeros(5), np.full(n - 5, 1 - cap)], np.full(n, cap)
    gradient, group = random.normal(size=n), np.arange(n) % groups
    return K.astype(real), gradient.astype(real), beta, lower, upper, group, groups


@pytest.mark.parametrize(("real", "accuracy"), [(np.float32, 1e-2), (np.float64, 1e-9)])
@pytest.mark.parametrize("groups", [1, 2])
def test_without_bounds_in_the_way_one_move_solves_the_linear_system(groups, real, accuracy):
    K, gradient, beta, _, _, group, _ = block = face(40, groups, np.inf, real)
    sums = group[5:] == np.arange(groups)[:, None]
    system = np.block([[K[5:, 5:], sums.T], [sums, np.zeros((groups, groups))]])
    right = beta[5:] + np.linalg.solve(system, np.r_[gradient[5:], np.zeros(groups)])[:-groups]
    assert climb_face(*block) == 1
    assert_allclose(beta, np.r_[np.zeros(5), right], rtol=0, atol=accuracy)


@pytest.mark.parametrize(("real", "accuracy"), [(np.float32, 1e-3), (np.float64, 1e-10)])
@pytest.mark.parametrize("groups", [1, 2])
def test_it_turns_at_bounds_and_ends_level_on_a_smaller_face(groups, real, accuracy):
    K, gradient, beta, lower, upper, group, _ = block = face(60, groups, 12.0, real)
    before, pull = beta.copy(), gradient + beta @ K
    moves, free = climb_face(*block), (lower < beta) & (beta < upper)
    assert moves > 3 and free.sum() == 55 - (moves - 1)
    assert ((lower <= beta) & (beta <= upper)).all()
    assert_allclose(np.bincount(group, beta), np.bincount(group, before), rtol=1e-13)
    assert_allclose(gradient, pull - beta @ K, rtol=0, atol=accuracy)
    assert max(np.ptp(gradient[free & (group == g)]) for g in range(groups)) < accuracy


def test_an_indefinite_face_is_left_alone():
    K, _, beta, *_ = block = face(30, 1, 5.0)
    K *= -1
    before = beta.copy()
    assert climb_face(*block) == 0
    assert_array_equal(beta, before)


@pytest.mark.parametrize("model", [SVC(C=1e4), SVR(C=1e3), NuSVR(C=1e3)], ids=repr)
def test_climbs_save_most_steps_on_a_hard_problem(model):
    X, y = simulate(type(model).__name__, n=1000, d=4)
    plain = np.sum(model.set_params(solver="smo").fit(X, y).n_iter_), model.certificate_.dual
    model.set_params(solver="auto").fit(X, y)
    assert audit(model, X, y).violation <= model.tol
    assert model.certificate_.dual == pytest.approx(plain[1], rel=1e-5)
    assert 2 * np.sum(model.n_iter_) < plain[0]
