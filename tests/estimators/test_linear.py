import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmlib import SVC, LinearSVC, LinearSVR
from svmlib.solvers.linear import multipliers

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

KINDS = {
    "squared-hinge": lambda **options: LinearSVC(**options),
    "hinge": lambda **options: LinearSVC(loss="hinge", **options),
    "l1": lambda **options: LinearSVC(penalty="l1", **options),
    "tube": lambda **options: LinearSVR(epsilon=0.1, **options),
    "squared-tube": lambda **options: LinearSVR(loss="squared_epsilon_insensitive", **options),
}
every_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)


def noisy(n=60, d=4, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, (X[:, :classes] + rng.normal(size=(n, classes))).argmax(axis=1)


def assert_same_model(one, other, atol=1e-5):
    assert_allclose(one.coef_, other.coef_, atol=atol)
    assert_allclose(one.intercept_, other.intercept_, atol=atol)


@parametrize_with_checks([LinearSVC(), LinearSVC(loss="hinge"), LinearSVR()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["LinearSVC", "LinearSVR"])
def test_defaults_are_scikit_learns(name):
    ours = globals()[name]().get_params()
    assert ours == {**getattr(svm, name)().get_params(), "warm_start": False, "n_jobs": None}


@every_kind
def test_without_an_intercept_it_is_scikit_learns_model(make):
    X, y = noisy(classes=3)
    ours = make(fit_intercept=False).fit(X, y)
    options = {**ours.get_params(), "tol": 1e-8, "max_iter": 10**6, "random_state": 0}
    del options["warm_start"], options["n_jobs"]
    assert_same_model(ours, getattr(svm, type(ours).__name__)(**options).fit(X, y), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "C", "primal", "digits"), [("svmguide1", 1, 376.376527, 6), ("a9a", 0.05, 577.2754, 4)]
)
def test_known_optima(load, name, C, primal, digits):
    model = LinearSVC(loss="hinge", C=C).fit(*load(name))
    assert round(model.certificate_.primal, digits) == primal


@pytest.mark.parametrize("name", ["cadata", "cpusmall"])
def test_raw_regression_data(load, name):
    X, y = load(name)
    model = LinearSVR().fit(X, y)
    primal = model.coef_ @ model.coef_ / 2 + abs(y - model.predict(X)).sum()
    assert model.certificate_.dual == pytest.approx(primal, rel=1e-9)


@pytest.mark.parametrize("kind", ["squared-hinge", "hinge", "l1"])
def test_sparse_text(load, kind):
    X, y = load("reuters")
    X_test, y_test = load("reuters.t", X.shape[1])
    model = KINDS[kind]().fit(X, y)
    assert model.certificate_.gap <= 1e-4 * model.certificate_.primal
    assert model.score(X_test, y_test) > 0.97


def test_a_matrix_too_large_to_densify():
    rng = np.random.default_rng(0)
    n, d = 20_000, 2_000_000
    X = sparse.csr_array((np.ones(3 * n), (np.arange(3 * n) // 3, rng.integers(d, size=3 * n))))
    y = rng.integers(2, size=n)
    assert_array_equal(LinearSVC().fit(X, y).predict(X), y)


def test_the_hinge_is_the_kernel_machine_even_with_no_free_multiplier():
    X, _ = noisy()
    y = X[:, 0] > np.median(X[:, 0])
    for C in (1e-4, 1):
        kernel_machine = SVC(kernel="linear", C=C, tol=1e-9).fit(X, y)
        assert_same_model(LinearSVC(loss="hinge", C=C).fit(X, y), kernel_machine, atol=1e-8)


@every_kind
def test_shifting_features_moves_only_the_intercept(make):
    X, y = noisy()
    plain, shifted = make().fit(X, y), make().fit(X + 1e6, y)
    assert_allclose(shifted.coef_, plain.coef_, atol=1e-6)
    assert_allclose(shifted.intercept_ + 1e6 * shifted.coef_.sum(), plain.intercept_, atol=1e-6)


def test_shifting_targets_moves_only_the_intercept():
    X, _ = noisy()
    y = np.sin(X).sum(axis=1)
    plain, shifted = LinearSVR().fit(X, y), LinearSVR().fit(X, y + 1e6)
    assert_allclose(shifted.predict(X) - 1e6, plain.predict(X), atol=1e-7)


def test_a_shift_that_rounding_cannot_hold_is_reported():
    X, y = noisy()
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        assert not LinearSVC().fit(X + 1e14, y).certificate_.converged


@every_kind
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_dense_and_sparse_give_the_same_numbers(make, container):
    X, y = noisy(n=80, d=300)
    X[:, 5:] *= abs(X[:, 5:]) > 1.5
    before = X.copy()
    dense, other = make().fit(X, y), make().fit(container(X), y)
    assert_array_equal(dense.coef_, other.coef_)
    assert_allclose(dense.predict(container(X)), other.predict(X), atol=1e-12)
    assert_array_equal(X, before)


@every_kind
def test_weights_repeat_and_delete_rows(make):
    X, y = noisy(classes=3)
    counts = np.arange(len(y)) % 4
    options = {"class_weight": "balanced"} if isinstance(make(), LinearSVC) else {}
    weighted = make(**options).fit(X, y, counts)
    assert_same_model(weighted, make(**options).fit(X.repeat(counts, axis=0), y.repeat(counts)))
    assert not weighted.dual_coef_.toarray()[:, counts == 0].any()


@every_kind
@pytest.mark.parametrize("weight", [1e-30, 1e-100, 1e-200, 1e-300])
def test_tiny_weights_leave_the_best_constant(make, weight):
    X, _ = noisy()
    y = np.arange(len(X)) % 3 // 2 if isinstance(make(), LinearSVC) else np.arange(len(X)) % 3
    model = make().fit(X, y, np.full(len(y), weight))
    best = {"hinge": -1, "squared_hinge": -1 / 3}.get(model.loss, 1)
    assert model.intercept_ == pytest.approx(best, abs=getattr(model, "epsilon", 0) + 1e-4)


@every_kind
def test_huge_weights_leave_the_unpenalised_model(make):
    X, y = noisy()
    assert_same_model(make().fit(X, y, np.full(len(y), 1e12)), make(C=1e6).fit(X, y), atol=1e-4)


@every_kind
@pytest.mark.parametrize("weight", [1e-100, 1e-320])
def test_rows_of_negligible_weight_are_as_good_as_deleted(make, weight):
    X, _ = noisy(n=80)
    y = np.arange(80) % 2
    weights = np.where(np.arange(80) < 40, weight, 1)
    assert_same_model(make().fit(X, y, weights), make().fit(X[40:], y[40:]))


@pytest.mark.parametrize(("C", "weight"), [(1e4, 1e8), (1, 1e12)])
def test_a_class_of_huge_weight_is_certified_under_the_hinge(C, weight):
    X, y = np.random.default_rng(0).normal(size=(30, 20)), np.arange(30) % 2
    assert LinearSVC(loss="hinge", C=C, class_weight={0: weight}).fit(X, y).certificate_.converged


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("C", [1, 1e13, 1e16])
def test_the_primal_value_covers_the_exact_loss_at_a_huge_C(C):
    exact = np.vectorize(Fraction, [object])
    for seed in range(20):
        X, y = noisy(n=6, d=8, seed=seed)[0], np.arange(6) % 2 * 2 - 1
        model = LinearSVC(loss="hinge", C=C).fit(X, y)
        w, b = exact(model.coef_[0]), Fraction(model.intercept_[0])
        objective = w @ w / 2 + Fraction(C) * np.maximum(1 - y * (exact(X) @ w + b), 0).sum()
        assert objective <= model.certificate_.primal * (1 + 1e-6)


def test_a_rare_class_at_a_low_C_takes_few_passes():
    random = np.random.default_rng(0)
    X = sparse.csr_array(random.random((2000, 3000)) < 0.004, dtype=float)
    assert LinearSVC(C=1e-4).fit(X, random.random(2000) < 0.05).n_iter_ <= 14  # from b = 0, 18


def test_a_tiny_share_of_a_huge_weight_is_kept():
    X, y = [[0], [1], [2], [3]], [0, 1, 0, 1]
    model = LinearSVC(loss="hinge").fit(X, y, [1, 1e12, 1, 1e12])
    assert_allclose([*model.coef_[0], *model.intercept_], [0, 1], atol=1e-9)
    assert_allclose(model.dual_coef_.toarray(), [[-1, 2, -1, 0]], atol=1e-6)


def test_class_weights_are_row_weights():
    X, y = noisy(classes=3)
    by_class = LinearSVC(class_weight={0: 3, 2: 0.5}).fit(X, y)
    assert_same_model(by_class, LinearSVC().fit(X, y, np.array([3, 1, 0.5])[y]), atol=1e-12)


@every_kind
def test_a_warm_start_reaches_the_same_model(make):
    X, y = noisy(n=300, d=10)
    warm = make(warm_start=True)
    for C in (0.1, 1, 0.3):
        cold = make(C=C).fit(X, y)
        assert_same_model(warm.set_params(C=C).fit(X, y), cold, atol=1e-4)
    assert warm.fit(X, y).n_iter_ <= 2
    for other in (noisy(n=40, d=10), noisy(d=3), (X, 1 - y)):
        assert_same_model(warm.fit(*other), make(C=C).fit(*other), atol=1e-4)


def test_each_machine_is_an_ordinary_model():
    X, y = load_iris(return_X_y=True)
    model = LinearSVC().fit(X, np.array(["a", "b", "c"])[y])
    for k, machine in enumerate(model.estimators_):
        alone = LinearSVC().fit(X, y == k)
        assert_same_model(machine, alone, atol=0)
        assert_array_equal(pickle.loads(pickle.dumps(machine)).predict(X), alone.predict(X))
        assert machine.certificate_ == alone.certificate_ == model.certificates_[k]
    assert model.certificate_.primal == sum(each.primal for each in model.certificates_)


def test_threads_do_not_change_the_model():
    X, y = noisy(n=300, d=400, classes=4)
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda jobs: LinearSVC(n_jobs=jobs).fit(X, y), [1, 2, -1]))
    assert all((model.coef_ == models[0].coef_).all() for model in models)


def test_sparsified_weights_still_predict():
    X, y = noisy(classes=3)
    model = LinearSVC(penalty="l1", C=0.05).fit(X, y)
    values = model.decision_function(X)
    assert model.sparsify().coef_.nnz < 12
    assert_allclose(model.decision_function(sparse.csr_array(X)), values)


@pytest.mark.parametrize(
    ("X", "y", "w", "b"),
    [
        ([[0.0], [2]], [0, 1], [1], -1),
        ([[0.0, 7], [2, 7]], [0, 1], [1, 0], -1),  # a constant column
        ([[1.0], [1]], [0, 1], [0], 0),  # one point with both labels
        ([[900.0], [900], [-100]], [0, 1, 1], [0], 1),
        ([[0.0], [0], [0]], [0, 1, 1], [0], 1),  # empty rows
    ],
)
def test_degenerate_shapes(X, y, w, b):
    model = LinearSVC(loss="hinge", C=10).fit(X, y)
    assert_allclose([*model.coef_[0], *model.intercept_], [*w, b], atol=1e-9)


def test_a_tube_that_holds_every_target():
    model = LinearSVR(epsilon=5).fit([[0], [1], [2], [3]], [0, 0, 0, 9])
    assert (model.coef_[0], model.intercept_[0], model.dual_coef_.nnz) == (0, 4.5, 0)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearSVC(multi_class="crammer_singer"), "crammer_singer"),
        (LinearSVC(intercept_scaling=10), "intercept_scaling=10"),
        (LinearSVR(intercept_scaling=10), "intercept_scaling=10"),
        (LinearSVC(penalty="l1", loss="hinge"), "loss='hinge'"),
        (LinearSVC(penalty="l1", dual=True), "dual=True"),
        (LinearSVC(class_weight={0: -1}), "class_weight"),
        (LinearSVR(epsilon=-1), "epsilon"),
        (LinearSVC(C=1e200), "overflow"),
        (LinearSVC(C=1e-320), "underflow"),
    ],
)
def test_refusals_name_their_cause(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*noisy())


def test_bad_data_are_refused():
    X, y = noisy()
    with pytest.raises(ValueError, match=r"Negative values .* `sample_weight`"):
        LinearSVR().fit(X, y, -np.ones(len(y)))
    with pytest.raises(ValueError, match="overflow"):
        LinearSVC().fit(X * 1e200, y)


@every_kind
@pytest.mark.parametrize("max_iter", [0, 1])
def test_stopping_early_is_reported_with_true_bounds(make, max_iter):
    X, y = noisy(n=200)
    options = {"epsilon": 0.4} if isinstance(make(), LinearSVR) else {}
    optimum = make().set_params(**options).fit(5 * X**3, y).certificate_.primal
    with pytest.warns(ConvergenceWarning, match="max_iter.*gap"):
        found = make(max_iter=max_iter).set_params(**options).fit(5 * X**3, y).certificate_
    assert not found.converged
    assert found.dual <= optimum <= found.primal


def test_ctrl_c_leaves_the_last_model(monkeypatch):
    X, y = noisy()
    model = LinearSVC(warm_start=True).fit(X, y)
    before = model.coef_.copy()
    monkeypatch.setattr(multipliers, "checkpoint", lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, 1 - y)
    assert_array_equal(model.coef_, before)


def test_verbose_shows_the_gap(capsys):
    LinearSVC(loss="hinge", verbose=1).fit(*noisy(classes=3))
    shown = capsys.readouterr().err
    assert "100%" in shown
    assert "KKT gap" in shown


@pytest.mark.parametrize("rows", [120, 500])
@pytest.mark.parametrize("max_iter", [2, 3, 5, 10])
def test_short_warm_fits_add_up_to_the_optimum(rows, max_iter):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 8)) @ rng.normal(size=(8, 400)) + 0.1 * rng.normal(size=(rows, 400))
    y = X[:, 0] + 3 * rng.normal(size=rows) > 0
    model = LinearSVC(warm_start=True, max_iter=max_iter)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert any(model.fit(X, y).certificate_.converged for _ in range(40))
    assert model.certificate_.primal == pytest.approx(
        LinearSVC().fit(X, y).certificate_.primal, 1e-4
    )


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("max_iter", [4, 5, 8])
def test_short_warm_fits_on_spectra_do_not_go_round_in_a_circle(loss, max_iter):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 1000)).cumsum(axis=1) / 10
    y = X[:, 10] + 0.3 * rng.normal(size=150) > 0
    model = LinearSVC(loss=loss, warm_start=True, max_iter=max_iter)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert any(model.fit(X, y).certificate_.converged for _ in range(60))


@pytest.mark.parametrize("max_iter", [5, 12])
def test_short_warm_fits_on_thousands_of_sparse_features_do_not_diverge(max_iter):
    rng = np.random.default_rng(0)
    X = sparse.random_array((2100, 2100), density=0.01, rng=rng, data_sampler=rng.normal).tocsr()
    y = rng.integers(2, size=2100)
    model = LinearSVC(C=100, warm_start=True, max_iter=max_iter)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert any(model.fit(X, y).certificate_.converged for _ in range(100))


def test_no_steps_on_other_rows_leave_a_warm_model_as_it_was():
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 0] + X[:, 1] ** 2 > 0.5
    model = LinearSVC(warm_start=True).fit(X, y)
    w = model.coef_.copy()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.set_params(max_iter=0).fit(X[:40], y[:40])
    assert model.coef_ == pytest.approx(w)


def test_a_wide_fit_needs_no_more_steps_than_it_reports():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 400)) * np.logspace(-2, 2, 400), rng.integers(2, size=120)
    steps = LinearSVC(dual=False).fit(X, y).n_iter_
    assert LinearSVC(dual=False, max_iter=steps).fit(X, y).certificate_.converged


def test_the_l1_penalty_allows_for_rounding_at_an_enormous_C():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 40)), rng.integers(2, size=600)
    assert LinearSVC(penalty="l1", C=1e15).fit(X, y).n_iter_ < 100
