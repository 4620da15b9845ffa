"""Problems on which SVM solvers are known to hang, or to be silently wrong."""

import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import svmlib
from benchmarks.audit import audit
from svmlib import SVC, SVR, NuSVC, OneClassSVM
from tests.oracle import exact_kernel, maximise, simulate, values

KINDS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
pytestmark = pytest.mark.filterwarnings(
    "error::sklearn.exceptions.ConvergenceWarning", "error::RuntimeWarning"
)


def noisy_sign(n=100, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, np.sign(X[:, 0] + rng.normal(size=n))


@pytest.mark.parametrize("seed", range(3))
def test_features_times_a_thousand(seed):
    X, y = noisy_sign(seed=seed)
    model = SVC(kernel="linear").fit(X * 1000, y)
    # The same problem in small units, where C is a million times larger.
    best = maximise(1e6 * (X @ X.T) * np.outer(y, y), np.ones(100), np.ones(100), [y], [0])
    assert best is None or model.certificate_.dual == pytest.approx(best, rel=1e-6)
    assert model.certificate_.gap < 1e-5 and model.n_iter_ < 10**5
    assert audit(model, X * 1000, y).violation <= 1e-3


@pytest.mark.parametrize("solver", ["auto", "interior-point"])
def test_raw_svmguide1_with_a_linear_kernel(load, solver):
    model = SVC(kernel="linear", solver=solver).fit(*load("svmguide1"))
    assert model.certificate_.primal == pytest.approx(376.376527, abs=2e-6)


def test_raw_cpusmall_reaches_the_optimum_that_it_cannot_certify(load):
    X, y = load("cpusmall")
    with pytest.warns(ConvergenceWarning):
        model = SVR(kernel="linear").fit(X, y)
    best = svmlib.LinearSVR(epsilon=0.1).fit(X, y).certificate_.primal
    loss = np.maximum(abs(model.predict(X) - y) - 0.1, 0).sum()
    assert loss + model.coef_.power(2).sum() / 2 == pytest.approx(best, rel=1e-3)


def test_a_smooth_kernel_at_a_huge_C_is_solved_through_its_low_rank():
    X, y = noisy_sign(2500)
    model = SVC(C=1e5, cache_size=20).fit(X[:, :2], y)
    assert audit(model, X[:, :2], y).violation <= 1e-3 and model.n_iter_ < 2e6


@pytest.mark.parametrize("n", [200, 4000])
@pytest.mark.parametrize("kind", KINDS)
def test_polynomial_kernel_on_uncentred_data(kind, n):
    X, y = simulate(kind, n, d=3)
    model = getattr(svmlib, kind)(kernel="poly", **({"nu": 0.7} if "Nu" in kind else {}))
    assert audit(model.fit(X + 15, y), X + 15, y).violation <= 1e-3
    assert np.sum(model.n_iter_) < 10**6


@pytest.mark.parametrize("scale", [1e7, 1e12])
def test_what_float64_cannot_certify_is_reported_and_still_useful(scale):
    X, y = noisy_sign()
    with pytest.warns(ConvergenceWarning, match="gap is .*Scale the features"):
        model = SVC(kernel="linear").fit(X * scale, y)
    assert not model.certificate_.converged
    expected = SVC(kernel="linear", C=1e6).fit(X, y).decision_function(X)
    assert_allclose(model.decision_function(X * scale), expected, atol=0.05 * abs(expected).max())


@pytest.mark.parametrize("n", [80, 700])
def test_indefinite_kernels_terminate_at_a_stationary_point(n):
    X, y = simulate("SVC", n)
    model = SVC(kernel="sigmoid", gamma=2, coef0=-1, C=100).fit(X, y)
    assert audit(model, X, y).violation <= 1e-3
    with pytest.raises(ValueError, match="positive semidefinite"):
        model.set_params(solver="interior-point").fit(X, y)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "laplacian"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_shift_changes_nothing(kind, kernel, container):
    if (kind, kernel) == ("OneClassSVM", "linear"):
        pytest.skip("it measures from the origin")
    X, y = simulate(kind, 150)
    model = getattr(svmlib, kind)(kernel=kernel, gamma=0.5)
    expected = values(model.fit(X, y), X)
    assert_allclose(values(model.fit(container(X + 1e6), y), X + 1e6), expected, atol=1e-6)


def test_shifting_targets_moves_only_the_intercept():
    X, y = simulate("SVR")
    assert_allclose(SVR().fit(X, y + 1e9).predict(X) - 1e9, SVR().fit(X, y).predict(X), atol=1e-5)


def test_tiny_targets_are_still_fitted():
    X, y = simulate("SVR", 1200)
    tiny = SVR(C=1e-6, epsilon=1e-7).fit(X, y * 1e-6).predict(X)
    assert_allclose(tiny * 1e6, SVR().fit(X, y).predict(X), atol=0.01)


@pytest.mark.parametrize(
    ("C", "gamma", "scale"),
    [(1e4, 0.1, 1), (1, 1e8, 1), (1e4, 1e-8, 1), (10, 1, 1e6), (1e3, 1, 30)],
)
def test_converged_means_within_tol(C, gamma, scale):
    X, y = simulate("SVC", 2500, d=5)
    X = np.vstack([X * scale, X[:50] * scale + 0.3]).astype(np.float32)
    y = np.r_[y, 1 - y[:50]]
    model = SVC(C=C, gamma=gamma).fit(X, y)
    assert audit(model, X, y, kernel=exact_kernel("rbf", gamma)).violation <= 1e-3


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(("n", "nu"), [(300, 0.01), (300, 0.3), (3000, 0.01), (300, 1e-4)])
def test_at_most_nu_is_flagged(n, nu, kernel):
    X = np.random.default_rng(0).normal(size=(n, 10))
    model = OneClassSVM(nu=nu, kernel=kernel).fit(X)
    flags = model.predict(X)
    assert (flags < 0).mean() <= nu
    assert_array_equal(flags, np.sign(model.decision_function(X)))
    assert_array_equal(flags[:300], [model.predict(x[None])[0] for x in X[:300]])


@pytest.mark.parametrize("nu", [0.1, 1])
def test_one_class_on_identical_rows(nu):
    model = OneClassSVM(nu=nu).fit(np.full((20, 3), 0.1))
    assert model.predict([[0.1] * 3, [5] * 3]).tolist() == [1, -1]


def test_nu_at_and_past_its_limit():
    X, y = simulate("SVC", classes=4)
    assert audit(NuSVC(nu=0.5).fit(X, y == 0), X, y == 0).violation < 1e-8
    with pytest.raises(ValueError, match=r"infeasible.*0 < nu <= 0\.5\."):
        NuSVC(nu=0.51).fit(X, y == 0)
    assert len(OneClassSVM(nu=1).fit(X).support_) == 60


@pytest.mark.parametrize("n", [100, 3000])
def test_a_collapsed_margin_is_an_error(n):
    with pytest.raises(ValueError, match="margin collapses"):
        NuSVC(nu=0.1, kernel="linear").fit(*noisy_sign(n))


def test_a_margin_that_is_only_badly_scaled_is_no_error():
    X, y = noisy_sign(150)
    with pytest.warns(ConvergenceWarning, match=r"badly scaled.*raise nu, or"):
        model = NuSVC(nu=0.8, kernel="poly", gamma=1.0).fit(X + 300, y)
    assert model.score(X + 300, y) > 0.7


@pytest.mark.parametrize("kernel", ["linear", "poly"])
@pytest.mark.parametrize("n", [200, 5000])
def test_hard_margin_on_overlapping_classes(n, kernel):
    with pytest.raises(ValueError, match="not separable"):
        SVC(kernel=kernel, C=np.inf).fit(*noisy_sign(n))


@pytest.mark.parametrize("kernel", ["linear", "rbf", "precomputed"])
def test_hard_margin_with_one_point_in_both_classes(kernel):
    X = np.array([[0.0, 1], [3, 1], [0, 1]])
    with pytest.raises(ValueError, match="not separable"):
        SVC(kernel=kernel, C=np.inf).fit(X @ X.T if kernel == "precomputed" else X, [0, 0, 1])


def test_hard_margin_under_rbf_is_solved_or_blames_precision():
    X, y = noisy_sign(200)
    model = SVC(C=np.inf).fit(X, y)
    assert (y * model.decision_function(X)).min() > 1 - 1e-3
    assert model.certificate_.gap < 1e-2 * model.certificate_.dual
    with pytest.raises(ValueError, match="precision ran out"):
        SVC(C=np.inf, gamma=1e-3).fit(X[:, :1], y)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_hard_margin_at_any_scale(scale):
    X = np.array([[1, 1], [2, 2], [2, 1], [3, 2]]) * scale
    model = SVC(kernel="linear", C=np.inf).fit(X, [1, 1, -1, -1])
    assert_allclose([*model.coef_[0] * scale, *model.intercept_], [-2, 2, 1])


def test_degenerate_shapes():
    two = SVC(kernel="linear", C=10).fit([[0], [2]], ["a", "b"])
    assert_allclose(two.decision_function([[0], [1], [2]]), [-1, 0, 1], atol=1e-12)
    opposed = SVC().fit([[1, 1]] * 2, [0, 1])
    assert opposed.dual_coef_.tolist() == [[-1, 1]] and opposed.intercept_ == 0
    empty = SVC(kernel="linear").fit(sparse.csr_array((5, 3)), [0, 1, 1, 1, 1])
    assert empty.predict(np.eye(3)).tolist() == [1] * 3
    lone = SVC(C=100, probability=True).fit([[0], [1], [2], [9]], [0, 0, 0, 1])
    assert lone.predict([[1], [9]]).tolist() == [0, 1]
    assert SVR().fit([[1]], [4]).predict([[7]]) == pytest.approx(4)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_no_support_vectors(kernel, container):
    model = SVR(kernel=kernel, epsilon=5).fit(container(np.eye(3)), [1, 2, 3])
    assert model.support_vectors_.shape == (0, 3)
    assert_allclose(model.predict(np.eye(3)), 2)


def test_constant_columns_and_many_features():
    X, y = simulate("SVC", 20, d=5000)
    padded = np.c_[X, np.full(20, 1e8)]
    expected = SVC(gamma=1e-4).fit(X, y).decision_function(X)
    assert_allclose(SVC(gamma=1e-4).fit(padded, y).decision_function(padded), expected, atol=1e-9)


def test_overflow_is_named():
    X, y = simulate("SVC")
    for model, scale in (SVC(kernel="poly", degree=99, gamma=1), 1e3), (SVC(), 1e200):
        with pytest.raises(ValueError, match="overflow"):
            model.fit(X * scale, y)
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly").fit(X, y).predict(X * 1e200)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [(lambda A, B: A @ B.T * np.nan, "NaN"), (lambda A, B: (A @ B.T)[:, 0], "shape")],
)
def test_a_faulty_kernel_is_named(kernel, cause):
    with pytest.raises(ValueError, match=f"kernel returned {cause}"):
        SVC(kernel=kernel).fit(*simulate("SVC"))


def test_too_many_features_are_refused():
    with pytest.raises(ValueError, match="limit is 100,000,000"):
        SVC().fit(sparse.csr_array((2, 2**40)), [0, 1])


def test_a_dense_system_too_large_is_refused():
    with pytest.raises(ValueError, match="Raise cache_size"):
        SVC(solver="interior-point").fit(*simulate("SVC", 20_000))


@pytest.mark.parametrize("scale", [1e3, 1e5, 3e5, 1e6])
def test_the_certificate_brackets_the_optimum_even_where_rounding_is_large(scale):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 2)) * scale, random.integers(2, size=300)
    reached = svmlib.LinearSVC(loss="hinge", tol=1e-8).fit(X, y).certificate_
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = svmlib.SVC(kernel="linear").fit(X, y).certificate_
    assert found.dual <= reached.primal and reached.dual <= found.primal


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weight", [1e-200, 1e12])
def test_a_common_weight_only_scales_a_one_class_model(weight):
    X = np.random.default_rng(0).normal(size=(100, 2))
    plain, scaled = (svmlib.OneClassSVM().fit(X, sample_weight=[w] * 100) for w in (1, weight))
    assert_allclose(scaled.decision_function(X) / weight, plain.decision_function(X), atol=1e-7)


@pytest.mark.parametrize("model", [svmlib.SVC(), svmlib.LinearSVC()])
def test_whole_amounts_taken_for_classes_get_a_warning(model):
    with pytest.warns(UserWarning, match="unique classes"):
        model.fit(np.eye(30), 100 * np.arange(30))


def test_an_asymmetric_part_of_a_kernel_is_noticed():
    class Lopsided(svmlib.kernels.Kernel):
        def __call__(self, X, Z):
            return X @ Z.T + X[:, :1]

    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.warns(UserWarning, match="not symmetric"):
        svmlib.SVC(kernel=svmlib.kernels.RBF() + 2 * Lopsided()).fit(X, X[:, 0] > 0)


def test_a_column_of_text_is_named():
    frame = pd.DataFrame({"size": [1.0, 2.0], "town": ["Ely", "Rye"]})
    with pytest.raises(ValueError, match=r"strings where numbers.*\['town'\]"):
        svmlib.SVC().fit(frame, [0, 1])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("C", [1, 1e11, 1e13])
@pytest.mark.parametrize("on_a_path", [False, True])
def test_the_primal_value_covers_the_exact_slack_at_a_huge_C(C, on_a_path):
    exact = np.vectorize(Fraction, [object])
    for seed in range(40):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(5, 1)), random.normal(size=5)
        K = np.exp(-((X - X.T) ** 2))
        model = SVR(C=C, kernel="precomputed").fit(K, y)
        if on_a_path:
            model = svmlib.regularisation_path(model, K, y, [1e3, 1e4, C])[-1]
        beta = exact(model.dual_coef_[0])
        outputs = beta @ exact(K[model.support_])
        misses = abs(exact(y) - outputs - Fraction(model.intercept_[0])) - Fraction(model.epsilon)
        objective = beta @ outputs[model.support_] / 2 + Fraction(C) * np.maximum(misses, 0).sum()
        assert objective <= model.certificate_.primal * (1 + 1e-6)
