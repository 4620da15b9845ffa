import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmlib import SVC, SurrogateClassifier, datasets, kernels, losses

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
X, y = datasets.overlapping_blobs(80, distance=2)


class Exponential(losses.Loss):
    def __call__(self, m):
        return np.exp(-m)

    def derivative(self, m):
        return -np.exp(-m)


class HingeAtTwo(losses.Loss):
    def __call__(self, m):
        return np.maximum(0, 2 - m)

    def derivative(self, m):
        return np.where(m < 2, -1, 0)


@parametrize_with_checks([SurrogateClassifier(), SurrogateClassifier("square", kernel="rbf")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_hinge_reaches_libsvms_objective_and_its_gap_is_a_true_bound(kernel, C):
    options = {"kernel": kernel, "C": C, "gamma": 0.3, "coef0": 1}
    K = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.3, coef0=1)
    reference = svm.SVC(tol=1e-8, **options).fit(X, y)
    beta, support = reference.dual_coef_[0], reference.support_
    optimum = abs(beta).sum() - beta @ K[np.ix_(support, support)] @ beta / 2

    model = SurrogateClassifier(**options).fit(X, y)
    linear = kernel == "linear"
    norm = model.coef_ @ model.coef_.T if linear else model.dual_coef_ @ K @ model.dual_coef_.T
    objective = norm.item() / 2 + C * np.maximum(0, 1 - y * model.decision_function(X)).sum()
    assert model.objective_ == pytest.approx(objective)
    assert objective == pytest.approx(optimum, rel=1e-3)
    assert np.all(model.history_["objective"] - model.history_["gap"] <= optimum * (1 + 1e-6))


@pytest.mark.parametrize(
    ("name", "C", "optimum"), [("svmguide1", 1, 376.376527), ("a9a", 0.05, 577.2754)]
)
def test_hinge_reaches_known_optima_of_real_sparse_data(load, name, C, optimum):
    assert SurrogateClassifier(C=C).fit(*load(name)).objective_ == pytest.approx(optimum, rel=1e-3)


def test_features_whose_scales_differ_by_five_orders_of_magnitude():
    data = load_breast_cancer(return_X_y=True)
    optimum = SVC(kernel="linear").fit(*data).certificate_.dual
    assert SurrogateClassifier().fit(*data).objective_ == pytest.approx(optimum, rel=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("loss", ["hinge", "square", "squared_hinge", "cross_entropy"])
def test_stochastic_descent_reaches_the_same_optimum(loss, kernel):
    model = SurrogateClassifier(loss, kernel=kernel, tol=1e-7)
    optimum = model.fit(X, y).objective_
    model.set_params(descent="stochastic", tol=1e-3, random_state=0).fit(X, y)
    assert model.objective_ == pytest.approx(optimum, rel=1e-3)
    assert np.all(model.history_["objective"] - model.history_["gap"] <= optimum * (1 + 1e-9))


@pytest.mark.parametrize("batch_size", [1, 32, 1000])
def test_stochastic_steps_do_not_overshoot_on_large_features_with_an_outlier(batch_size):
    data = 1000 * np.r_[X, [[50, 50]]], np.r_[y, 1]
    model = SurrogateClassifier(
        "square", descent="stochastic", batch_size=batch_size, max_iter=5, random_state=0
    )
    with pytest.warns(ConvergenceWarning):
        model.fit(*data)
    assert np.all(model.history_["objective"] < 81)  # the objective at w = 0


def test_a_seed_fixes_the_batches():
    first, again, other = (
        SurrogateClassifier(descent="stochastic", tol=0.1, random_state=seed).fit(X, y).coef_
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("loss", "peer"),
    [
        ("cross_entropy", LogisticRegression(C=1 / np.log(2), tol=1e-10)),
        ("square", RidgeClassifier(alpha=0.5)),
    ],
)
def test_other_losses_are_the_classifiers_that_go_by_other_names(loss, peer):
    weights = np.random.default_rng(0).uniform(0, 3, len(y))
    ours = SurrogateClassifier(loss, tol=1e-10, class_weight={1: 3}).fit(X, y, weights)
    peer.fit(X, y, weights * np.where(y == 1, 3, 1))
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("loss", [Exponential(), losses.SigmoidSquare()])
def test_a_smooth_loss_convex_or_not_ends_where_its_gradient_vanishes(loss):
    model = SurrogateClassifier(loss, C=10, tol=1e-10).fit(X, y)
    pulls = -10 * y * loss.derivative(y * model.decision_function(X))
    assert_allclose([*(pulls @ X), pulls.sum()], [*model.coef_[0], 0], atol=1e-3)


def test_a_users_kink_is_handled_like_the_hinges():
    doubled = SurrogateClassifier(HingeAtTwo(), C=2).fit(X, y).objective_
    assert doubled == pytest.approx(4 * SVC(kernel="linear").fit(X, y).certificate_.dual, rel=1e-3)


def test_many_classes_are_each_trained_against_the_rest():
    flowers, codes = load_iris(return_X_y=True)
    model = SurrogateClassifier(tol=1e-8).fit(flowers, np.array(["a", "b", "c"])[codes])
    machines = [SVC(kernel="linear", tol=1e-9).fit(flowers, codes == c) for c in range(3)]
    assert_allclose(model.coef_, [each.coef_[0] for each in machines], atol=2e-3)
    assert model.objective_ == pytest.approx(sum(each.certificate_.dual for each in machines))
    assert len(model.history_["objective"]) == model.n_iter_


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_shifting_the_features_only_moves_the_intercept(container):
    model = SurrogateClassifier("squared_hinge", tol=1e-9)
    expected = model.fit(X, y).decision_function(X)
    shifted = container(X + 1e4)
    assert_allclose(model.fit(shifted, y).decision_function(shifted), expected, atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": kernels.RBF(1)},
        {"kernel": lambda A, B: rbf_kernel(A, B, gamma=1)},
        {"kernel": "precomputed"},
        {"kernel": "rbf", "gamma": 1, "cache_size": 1e-3},
    ],
)
def test_every_way_to_give_a_kernel_gives_one_model(options):
    weights, new = np.arange(len(y)) % 3, X[:5] + 0.5
    model = SurrogateClassifier("square", kernel="rbf", gamma=1, tol=1e-9)
    expected = model.fit(X.repeat(weights, 0), y.repeat(weights)).decision_function(new)
    data = [rbf_kernel(A, X, gamma=1) if "precomputed" in options.values() else A for A in (X, new)]
    model.set_params(**options).fit(data[0], y, weights)
    assert_allclose(model.decision_function(data[1]), expected, atol=1e-4)
    assert_array_equal(model.dual_coef_[0] == 0, weights == 0)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("weight", [1e-30, 1e-100, 1e-200, 1e-300])
def test_tiny_weights_leave_the_majority(kernel, weight):
    model = SurrogateClassifier(kernel=kernel).fit(X[:60], y[:60], np.full(60, weight))
    assert_allclose(model.decision_function(X), 1, atol=1e-2)


@pytest.mark.parametrize("weight", [1e-12, 1e-30, 1e-100])
def test_rounding_is_not_blamed_on_the_kernel(weight):
    model = SurrogateClassifier(kernel="rbf", max_iter=100)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y, np.where(y > 0, weight, 1))
    assert_array_equal(model.predict(X), -1)


def test_constant_features_leave_the_majority():
    model = SurrogateClassifier().fit(np.ones((3, 2)), ["a", "b", "b"])
    assert model.objective_ == pytest.approx(2, rel=1e-3)
    assert model.predict([[1, 1]]) == ["b"]


@pytest.mark.parametrize("descent", ["full", "stochastic"])
def test_an_unfinished_fit_says_so(descent):
    with pytest.warns(ConvergenceWarning, match="3 passes.*too high"):
        model = SurrogateClassifier(descent=descent, max_iter=3).fit(X, y)
    assert not model.converged_


def altered(**methods):
    return type("Altered", (losses.Hinge,), methods)()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"loss": "zero_one"}, "slope is zero"),
        ({"loss": losses.ZeroOne()}, "slope is zero"),
        ({"loss": altered(derivative=lambda _, m: 1.0 * (m < 1))}, "does not match"),
        ({"loss": altered(__call__=lambda _, m: 1 - m)}, "not negative"),
        ({"loss": altered(derivative=lambda _, m: -1.0)}, "one slope for each"),
        ({"kernel": lambda A, B: -A @ B.T}, "not positive semidefinite"),
        ({"kernel": "sigmoid", "gamma": 2, "C": 10}, "not positive semidefinite"),
        ({"C": np.inf}, "'C' parameter"),
        ({"C": 1e300}, "overflowed"),
    ],
)
def test_a_refusal_gives_its_reason_and_leaves_the_model_as_it_was(options, reason):
    model = SurrogateClassifier().fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match=reason):
        model.set_params(**options).fit(X, y)
    assert_array_equal(model.decision_function(X), before)
