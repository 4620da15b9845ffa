"""Every formulation reaches the optimum that independent solvers find."""

import numpy as np
import pytest
import sklearn.svm
from libsvm import svmutil
from numpy.testing import assert_allclose

import svmlib
from benchmarks.audit import audit
from svmlib.kernels.products import ProductGram
from tests.oracle import exact_kernel, optimum, simulate, values

KINDS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("solver", ["smo", "interior-point"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "laplacian"])
@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_clarabel(kind, kernel, solver):
    X, y = simulate(kind)
    X, weights = X + 1, np.random.default_rng(1).uniform(0.7, 1.5, len(X))
    model = getattr(svmlib, kind)(kernel=kernel, gamma=0.3, degree=2, coef0=1, solver=solver)
    found = model.fit(X, y, weights).certificate_
    k = exact_kernel(kernel, 0.3)
    assert found.dual == pytest.approx(optimum(model, k(X, X), y, weights), rel=1e-7)
    assert found.gap < 1e-8 * abs(found.dual)
    judged = audit(model, X, y, weights, k)
    assert judged.violation < 1e-8 and judged.infeasibility < 1e-12
    expansion = model.dual_coef_[0] @ k(X[model.support_], X) + model.intercept_
    assert_allclose(values(model, X), expansion, atol=1e-10)


@pytest.mark.parametrize("cache_size", [0.01, 200])
@pytest.mark.parametrize("kind", KINDS)
def test_many_blocks_with_float32_and_a_cache(kind, cache_size):
    X, y = simulate(kind, n=2000, d=100)
    model = getattr(svmlib, kind)(cache_size=cache_size, shrinking=cache_size > 1).fit(X, y)
    judged = audit(model, X, y)
    assert judged.violation <= model.tol and judged.infeasibility < 1e-12
    assert model.certificate_.dual == pytest.approx(judged.dual, rel=1e-9)
    assert model.certificate_.kkt_violation == pytest.approx(judged.violation, abs=1e-6)


def test_primal_is_the_objective_of_the_model_even_far_from_the_optimum():
    X, y = simulate("SVC", n=200)
    with pytest.warns(UserWarning, match="max_iter=20.*gap"):
        model = svmlib.SVC(C=3, kernel="linear", max_iter=20).fit(X, y)
    hinge = np.maximum(0, 1 - (2 * y - 1) * model.decision_function(X))
    assert model.certificate_.primal == pytest.approx((model.coef_**2).sum() / 2 + 3 * hinge.sum())
    assert not model.certificate_.converged and model.fit_status_ == 1 and model.n_iter_ == 20


def scaled(train, test):
    low, high = train.min(axis=0), train.max(axis=0)
    span = np.where(high > low, high - low, np.inf)
    return [np.where(high > low, 2 * (X - low) / span - 1, 0) for X in (train, test)]


@pytest.mark.parametrize(
    ("name", "options", "dual", "support", "bound"),
    [
        ("heart_scale", {"gamma": 1 / 13}, 100.87729, 132, 107),
        ("a1a", {"gamma": 0.05}, 567.7867, pytest.approx(691, abs=3), pytest.approx(585, abs=3)),
    ],
)
def test_known_solutions(load, name, options, dual, support, bound):
    model = svmlib.SVC(**options).fit(*load(name))
    assert model.certificate_.dual == pytest.approx(dual, abs=1e-4)
    assert (len(model.support_), (abs(model.dual_coef_.data) == 1).sum()) == (support, bound)


@pytest.mark.parametrize(
    ("name", "options", "value"),
    [
        ("a9a", {"gamma": 0.05}, 10725.85),
        ("w8a", {"C": 5, "gamma": 0.05}, 5513.93),
        ("ijcnn1", {"C": 32, "gamma": 2}, 33139.94),
        ("a9a", {"C": 0.05, "kernel": "linear"}, 577.2754),
    ],
)
def test_known_large_optima(load, name, options, value):
    assert svmlib.SVC(**options).fit(*load(name)).certificate_.dual == pytest.approx(
        value, abs=6e-3
    )


@pytest.mark.parametrize(
    ("name", "d", "scale", "C", "gamma", "right"),
    [
        ("svmguide1", 4, False, 1, 1 / 4, 2677),
        ("svmguide1", 4, True, 1, 1 / 4, 3846),
        ("svmguide1", 4, True, 2, 2, 3875),
        ("svmguide3", 22, True, 128, 1 / 8, 36),
    ],
)
def test_known_accuracies(load, name, d, scale, C, gamma, right):
    (X, y), (Z, labels) = load(name, d), load(f"{name}.t", d)
    X, Z = scaled(X.toarray(), Z.toarray()) if scale else (X, Z)
    model = svmlib.SVC(C=C, gamma=gamma).fit(X, y)
    margins = model.decision_function(Z) * np.where(labels == model.classes_[1], 1, -1)
    # The published counts are of solutions within tol, which can put a point this close to the
    # boundary on either side. One of svmguide1's is: the optimum itself scores 3845.
    assert (margins > 3e-4).sum() <= right <= (margins > -3e-4).sum()
    assert abs((model.predict(Z) == labels).sum() - right) <= (right == 3846)


@pytest.mark.parametrize(
    ("kind", "name", "flags"),
    [
        ("SVC", "svmguide2", "-s 0"),
        ("SVC", "svmguide4", "-s 0"),
        ("NuSVC", "heart_scale", "-s 1"),
        ("OneClassSVM", "heart_scale", "-s 2"),
        ("SVR", "abalone", "-s 3"),
        ("NuSVR", "abalone", "-s 4"),
    ],
)
def test_matches_libsvm_on_real_data(load, kind, name, flags):
    X, y = load(name)
    X, y = scaled(X[:900].toarray(), X[:900].toarray())[0], y[:900]
    options = {"gamma": 0.5, "tol": 1e-6}
    peer = getattr(sklearn.svm, kind)(**options).fit(X, y)
    ours = getattr(svmlib, kind)(**options, **({"break_ties": False} if "SVC" in kind else {}))
    assert ours.fit(X, y).certificate_.dual == pytest.approx(audit(peer, X, y).dual, rel=1e-5)
    trained = svmutil.svm_train(y, X, f"{flags} -g 0.5 -e 1e-6 -q")
    labels, _, margins = svmutil.svm_predict(y, X, trained, "-q")
    if kind == "OneClassSVM":  # LIBSVM flags about half of the points on the boundary
        assert_allclose(ours.decision_function(X), np.ravel(margins), atol=1e-4)
    else:
        assert_allclose(ours.predict(X), peer.predict(X), atol=1e-4)
        # LIBSVM gives a tied vote to the class that it met first.
        votes = np.sort(values(ours, X).round().reshape(len(X), -1))
        clear = votes[:, -1] > votes[:, -2] if votes.shape[1] > 1 else slice(None)
        assert_allclose(ours.predict(X)[clear], np.array(labels)[clear], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_warm_start_saves_steps_and_ends_at_the_same_optimum(kind):
    X, y = simulate(kind, n=1200)
    change = {"C": 1.1} if "C" in getattr(svmlib, kind)().get_params() else {"nu": 0.51}
    warm = getattr(svmlib, kind)(warm_start=True).fit(X, y).set_params(**change).fit(X, y)
    cold = getattr(svmlib, kind)(**change).fit(X, y)
    assert np.sum(warm.n_iter_) < np.sum(cold.n_iter_)
    assert audit(warm, X, y).violation <= 1e-3 and audit(warm, X, y).infeasibility < 1e-12
    assert_allclose(values(warm, X), values(cold, X), atol=1e-2)


def test_a_one_class_primal_is_that_of_the_lowered_threshold():
    X = np.random.default_rng(0).normal(size=(3000, 10))
    model = svmlib.OneClassSVM(nu=0.05, gamma=0.5, tol=0.01).fit(X)
    beta, scores, rho = model.dual_coef_[0], model.score_samples(X), model.offset_[0]
    primal = beta @ scores[model.support_] / 2 + (rho - scores).clip(0).sum() - beta.sum() * rho
    assert model.certificate_.primal == pytest.approx(primal, rel=1e-8)


def count_entries(monkeypatch):
    """A list that will hold the size of each block that is evaluated."""
    entries, block = [], ProductGram.block

    def counted(gram, rows, columns, out=None):
        entries.append(len(rows) * len(columns))
        return block(gram, rows, columns, out)

    monkeypatch.setattr(ProductGram, "block", counted)
    return entries


@pytest.mark.parametrize("kind", ["SVR", "NuSVR"])
@pytest.mark.parametrize("n", [100, 400, 800])
def test_a_wide_regression_evaluates_its_matrix_about_once(monkeypatch, kind, n):
    X, y = simulate(kind, n=n, d=300)
    entries = count_entries(monkeypatch)
    model = getattr(svmlib, kind)().fit(X, y)
    assert n**2 <= sum(entries) < 1.2 * n**2
    assert audit(model, X, y).violation <= model.tol


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, np.float32, ">f8"])
def test_any_numeric_array_is_read_as_its_values(dtype):
    X, y = simulate("SVC")
    X = abs(3 * X).round().astype(dtype)
    model, plain = svmlib.SVC().fit(X, y), svmlib.SVC().fit(X.astype(float), y)
    assert (model.decision_function(X) == plain.decision_function(X.astype(float))).all()
    with pytest.raises(ValueError, match="features"):
        model.predict(X[:, 1:])


def test_a_large_regression_with_few_support_vectors_skips_most_of_its_matrix(monkeypatch):
    rng = np.random.default_rng(0)
    hidden = rng.uniform(-1, 1, (4000, 2))
    X, y = hidden @ rng.normal(size=(2, 200)), 3 * hidden[:, 0]
    entries = count_entries(monkeypatch)
    assert len(svmlib.SVR().fit(X, y).support_) < 100
    assert sum(entries) < 4000**2 / 3
