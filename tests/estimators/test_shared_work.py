"""Fits that take short cuts together must each pass the audit that a lone fit would."""

import tracemalloc

import numpy as np
import pytest
import sklearn.svm
from libsvm import svmutil
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV

import svmlib
from benchmarks.audit import audit
from svmlib.estimators import training_set
from svmlib.kernels import RBF, Linear, Polynomial, products
from svmlib.kernels.tiles import WIDTH
from tests.oracle import simulate

pytestmark = pytest.mark.filterwarnings("error")


def classes(n, d, k, noise=0.2):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, d))
    return X, (X[:, :k] + noise * random.normal(size=(n, k))).argmax(axis=1)


@pytest.mark.parametrize(
    "model",
    [
        svmlib.SVC(C=0.01),
        svmlib.SVC(C=100),
        svmlib.SVC(C=1e7),
        svmlib.SVC(kernel="linear"),
        svmlib.SVC(kernel="poly", coef0=1, tol=1e-7),
        svmlib.NuSVC(nu=0.3),
    ],
    ids=repr,
)
def test_pairs_large_enough_for_float32(model):
    X, y = classes(1200, 40, 4)
    judged = audit(model.fit(X, y), X, y)
    assert judged.violation <= model.tol and judged.infeasibility < 1e-12
    assert model.certificate_.dual == pytest.approx(judged.dual, rel=1e-8)
    assert model.certificate_.kkt_violation == pytest.approx(judged.violation, abs=1e-7)


@pytest.mark.parametrize("k", [2, 4])
def test_probabilities_leave_a_larger_model_as_it_was_and_match_libsvms(k):
    X, y = classes(1600, 40, k)
    plain, model = (svmlib.SVC(probability=flag).fit(X[:1200], y[:1200]) for flag in (False, True))
    assert_array_equal(plain.dual_coef_, model.dual_coef_)
    peer = svmutil.svm_train(y[:1200], X[:1200], f"-b 1 -g {model.kernel_.gamma} -q")
    right = np.array(svmutil.svm_predict([], X[1200:], peer, "-b 1 -q")[2])
    assert abs(model.predict_proba(X[1200:])[:, peer.get_labels()] - right).mean() < 0.015


@pytest.mark.parametrize(("n", "C"), [(300, 10), (2400, 1), (300, np.inf)])
def test_folds_solved_with_their_pair_give_the_sigmoids_of_lone_solves(n, C):
    X, y = classes(n, 40, 6)
    weights = np.random.default_rng(0).integers(1, 4, n)
    model = svmlib.SVC(C=C, probability=True, tol=1e-4).fit(X, y, weights)
    lone = clone(model).set_params(max_iter=10**9).fit(X, y, weights)  # never in the pairs' loop
    assert audit(model, X, y, weights).violation <= model.tol
    assert_allclose([model.probA_, model.probB_], [lone.probA_, lone.probB_], atol=1e-3)


@pytest.mark.parametrize("Cs", [[0.01, 0.1, 1, 30], [1e-14, 10]], ids=str)
@pytest.mark.parametrize("kind", ["SVC", "SVR"])
def test_outputs_carried_along_a_path_stay_true(kind, Cs):
    X, y = simulate(kind, n=1100, d=6)
    for model in svmlib.regularisation_path(getattr(svmlib, kind)(), X, y, Cs):
        judged = audit(model, X, y)
        assert judged.violation <= model.tol and judged.infeasibility < 1e-12
        assert model.certificate_.dual == pytest.approx(judged.dual, rel=1e-8)


def entries_swept(rows, targets, columns, first, last, square, *rest):
    """A square is evaluated from the diagonal down, a band of columns at a time."""
    bands = range(first, last, WIDTH)
    return sum((len(rows) - left * square) * min(WIDTH, last - left) for left in bands)


def test_a_small_step_along_a_path_evaluates_little(monkeypatch):
    X, y = simulate("SVC", n=3000, d=6)
    entries, sweep = [], products.sweep

    def counted(*arguments):
        entries.append(entries_swept(*arguments))
        sweep(*arguments)

    monkeypatch.setattr(products, "sweep", counted)
    costs = []
    for Cs in [0.01], [0.01, 0.0101]:
        entries.clear()
        svmlib.regularisation_path(svmlib.SVC(cache_size=0.1), X, y, Cs)
        costs.append(sum(entries))
    assert costs[1] < 1.6 * costs[0]


@pytest.mark.parametrize("k", [0, 2, 3], ids=["regression", "binary", "pairs"])
def test_larger_searches_score_as_scikit_learns_do(k):
    X, y = classes(1300, 5, k) if k else simulate("SVR", n=1300, d=5)
    peer = sklearn.svm.SVC(break_ties=True) if k else sklearn.svm.SVR()
    right = GridSearchCV(peer, {"C": [0.03, 1, 30], "gamma": [0.3]}).fit(X, y).cv_results_
    for cache_size in 200, 8, 1:  # there is room for the matrix in float64, in float32, and none
        search = svmlib.SVCCV if k else svmlib.SVRCV
        found = search(Cs=[0.03, 1, 30], gammas=[0.3], cache_size=cache_size).fit(X, y).cv_results_
        assert_allclose(found["mean_test_score"], right["mean_test_score"], atol=1e-3)


@pytest.mark.parametrize("k", [2, 3])
def test_held_out_margins_carry_no_float32_error_at_a_large_C(k, monkeypatch):
    X, y = classes(1200, 10, k, noise=1)
    model = svmlib.SVC(C=3e4, gamma=0.003, probability=True)
    found = model.fit(X, y).probA_
    monkeypatch.setattr(products.ProductGram, "rough", property(lambda gram: gram))
    assert_allclose(found, model.fit(X, y).probA_, rtol=3e-4)


@pytest.mark.parametrize("cache_size", [200, 1])
def test_folds_that_stop_in_float32_are_within_tol(cache_size):
    X, y = classes(1500, 3, 2, noise=1)
    train = np.arange(1200)

    def violation(model, *held_out):
        return audit(model, X[train], y[train]).violation

    search = svmlib.SVCCV(Cs=np.geomspace(0.01, 300, 25), gammas=[0.003], cache_size=cache_size)
    search.set_params(cv=[(train, np.arange(1200, 1500))], scoring=violation, refit=False)
    assert search.fit(X, y).cv_results_["mean_test_score"].max() <= search.tol


@pytest.mark.parametrize("weighted", [False, True])
def test_pairs_along_a_path_in_a_search_are_within_tol(weighted):
    X, y = classes(1100, 7, 7, noise=0.5)
    train, weights = np.arange(1000), 1.0 + weighted * (np.arange(1100) % 3)

    def worst(model, *held_out, sample_weight):
        judged = audit(model, X[train], y[train], weights[train])
        return {"violation": judged.violation, "infeasibility": judged.infeasibility}

    search = svmlib.SVCCV(Cs=np.geomspace(0.001, 1e4, 8), gammas=[0.02, 1], scoring=worst)
    search.set_params(cv=[(train, np.arange(1000, 1100))], refit=False).fit(X, y, weights)
    assert search.cv_results_["mean_test_violation"].max() <= search.tol
    assert search.cv_results_["mean_test_infeasibility"].max() < 1e-12


def swept_along_a_small_folds_path(monkeypatch, **options):
    """The rows, the columns and the first column of each request, and the entries that it took."""
    X, y = classes(900, 40, 2, noise=1)
    sizes, sweep = [], products.sweep

    def counted(*arguments):
        request = len(arguments[0]), len(arguments[2]), arguments[3]
        sizes.append((request, entries_swept(*arguments)))
        sweep(*arguments)

    monkeypatch.setattr(products, "sweep", counted)
    cv = [(np.arange(800), np.arange(800, 900))]
    svmlib.SVCCV(Cs=[0.1, 1, 10], cv=cv, refit=False, **options).fit(X, y)
    return sizes


def test_a_small_folds_block_is_evaluated_once_for_every_C(monkeypatch):
    sizes = swept_along_a_small_folds_path(monkeypatch, kernel="linear")
    assert [request for request, _ in sizes].count((800, 800, 0)) == 1


def test_a_small_fold_evaluates_nothing_beyond_the_stored_matrix(monkeypatch):
    sizes = swept_along_a_small_folds_path(monkeypatch, gammas=[0.02])
    entries = sum(count for _, count in sizes)
    assert 900**2 / 2 < entries < 900**2


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("Cs", [np.geomspace(0.1, 1e5, 20), [1e-3, 1e6]], ids=["fine", "a leap"])
def test_separable_pairs_carry_no_rounding_along_a_path(kernel, Cs):
    for seed in range(8):
        X, y = make_blobs(100, centers=4, cluster_std=0.4, random_state=seed)
        for model in svmlib.regularisation_path(svmlib.SVC(kernel=kernel), X, y, Cs):
            assert audit(model, X, y).violation <= model.tol


def test_a_pair_with_no_free_multiplier_keeps_the_middle_intercept_along_a_path():
    X, y = make_blobs(100, centers=4, random_state=1)
    for model in svmlib.regularisation_path(svmlib.SVC(gamma=0.01), X, y, np.logspace(-1, 2, 20)):
        alone = svmlib.SVC(C=model.C, gamma=0.01).fit(X, y)
        assert_allclose(model.intercept_, alone.intercept_, atol=1e-6)


def test_separable_pairs_carry_no_rounding_from_fold_to_fold():
    X, y = make_blobs(100, centers=4, cluster_std=0.2, random_state=17)
    slopes = [
        svmlib.SVC(C=C, kernel="linear", probability=True).fit(X, y).probA_ for C in (1e3, 1e5)
    ]
    assert_allclose(*slopes, rtol=1e-6)


@pytest.mark.parametrize("cache_size", [200, 10])
@pytest.mark.parametrize("largest_C", [30, 1e5])
@pytest.mark.parametrize("kind", ["two classes", "four classes", "regression", "small targets"])
def test_held_out_values_from_a_stored_matrix_are_the_models_own(kind, largest_C, cache_size):
    X, y = classes(1300, 4, 4 if kind == "four classes" else 2, noise=1)
    search, unit = svmlib.SVCCV(decision_function_shape="ovo"), 1
    if "classes" not in kind:
        unit = 1e-4 if kind == "small targets" else 1
        search, y = svmlib.SVRCV(epsilon=0.1 * unit), unit * (y + 0.3 * X[:, 2])

    def error(model, X, y):
        values = getattr(model, "decision_function", model.predict)
        return abs(values(X) - values(X.copy())).max()  # a copy is evaluated afresh

    # Each matrix overwrites the last.
    search.set_params(Cs=[unit, largest_C * unit], gammas=[0.01, 0.1, 3], n_jobs=1, refit=False)
    cv = [(np.arange(1000), np.arange(1000, 1300))]
    search.set_params(cv=cv, scoring=error, cache_size=cache_size).fit(X, y)
    assert search.cv_results_["mean_test_score"].max() < search.tol * unit / 4


@pytest.mark.parametrize("cache_size", [200, 12])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_a_nearly_constant_kernel_still_ranks_held_out_rows(kernel, cache_size):
    X, y = classes(1500, 8, 2)
    search = svmlib.SVCCV(kernel=kernel, coef0=1, Cs=[1], gammas=[1e-10], scoring="roc_auc")
    assert search.set_params(cache_size=cache_size).fit(X, y).best_score_ > 0.95


def test_a_matrix_that_needs_float64_may_take_twice_the_cache():
    X, y = classes(1000, 3, 2)
    entries = []

    def counted(A, B):
        entries.append(len(A) * len(B))
        return np.exp(-cdist(A, B))

    svmlib.SVCCV(kernel=counted, Cs=[1, 10], cache_size=4, refit=False).fit(X, y)
    assert sum(entries) < len(y) ** 2


def test_folds_are_within_tol_when_entries_dwarf_the_diagonal():
    X, y = simulate("SVR", n=1200, d=8)
    X, y, train = 1000 * X, 1000 * y, np.arange(1000)

    def kernel(A, B):
        return -cdist(A, B) - 1e-3

    def violation(model, *held_out):
        beta = np.zeros(len(train))
        beta[model.support_] = model.dual_coef_[0]
        residuals = y[train] - kernel(X[train], X[train]) @ beta
        rising = residuals - np.where(beta < 0, -model.epsilon, model.epsilon)
        falling = residuals - np.where(beta > 0, model.epsilon, -model.epsilon)
        return rising[beta < 1].max() - falling[beta > -1].min()

    cv = [(train, np.arange(1000, 1200))]
    search = svmlib.SVRCV(kernel=kernel, Cs=[1], cv=cv, scoring=violation, refit=False).fit(X, y)
    assert search.cv_results_["mean_test_score"][0] <= search.tol


@pytest.mark.parametrize("case", ["three folds", "repeats", "interior point", "class weights"])
def test_folds_that_finish_in_float64_read_the_stored_matrix(monkeypatch, case):
    X, y = classes(1200, 60, 2, noise=1)
    search = svmlib.SVCCV(Cs=[0.1, 1, 10], gammas=[0.01], refit=False)
    if case == "repeats":
        X[600:], y[600:] = X[:600], y[:600]
    options = {
        "three folds": {"cv": 3},
        "interior point": {"solver": "interior-point", "Cs": [1]},
        "class weights": {"class_weight": {0: 1e4, 1: 1e4}},
    }
    entries, sweep = [], products.sweep

    def counted(*arguments):
        entries.append(entries_swept(*arguments))
        sweep(*arguments)

    monkeypatch.setattr(products, "sweep", counted)
    search.set_params(**options.get(case, {})).fit(X, y)
    assert sum(entries) < len(np.unique(X, axis=0)) ** 2


@pytest.mark.parametrize("lowest", [1e-9, 1e-3, 0.02])
@pytest.mark.parametrize("weighting", ["none", "uneven", "extreme"])
def test_pairs_that_start_from_full_boxes_are_feasible_and_optimal(weighting, lowest):
    X, y = classes(700, 8, 7)
    spread = {"none": 0, "uneven": 0.5, "extreme": 4}[weighting]
    weights = 10 ** -(spread * (np.random.default_rng(0).random(700) + y / 3))
    for model in svmlib.regularisation_path(svmlib.SVC(), X, y, [lowest, 0.1, 5], weights):
        judged = audit(model, X, y, weights)
        assert judged.violation <= model.tol and judged.infeasibility < 1e-12


def test_a_path_takes_in_each_support_vector_of_its_lowest_C_about_once(monkeypatch):
    X, y = classes(3000, 2, 2, noise=0.05)
    entries, sweep = [], products.sweep

    def counted(*arguments):
        entries.append(entries_swept(*arguments))
        sweep(*arguments)

    monkeypatch.setattr(products, "sweep", counted)
    model = svmlib.SVC(cache_size=0.1)
    path = svmlib.regularisation_path(model, X, y, [0.003, 1])
    assert len(path[0].support_) > 5 * len(path[1].support_)
    together, entries[:] = sum(entries), []
    svmlib.SVC(C=0.003, cache_size=0.1).fit(X, y)
    assert together < 1.3 * sum(entries)


@pytest.mark.parametrize("search", [svmlib.SVCCV, svmlib.SVRCV])
def test_each_split_is_prepared_once_for_every_gamma(monkeypatch, search):
    X, y = classes(300, 3, 2)
    sizes, fingerprint = [], training_set._fingerprint

    def counted(rows, keys):
        sizes.append(len(keys))
        return fingerprint(rows, keys)

    monkeypatch.setattr(training_set, "_fingerprint", counted)
    search(gammas=[0.1, 1, 3], cv=3, n_jobs=1).fit(X, y)
    assert sizes.count(200) == 3


def test_a_spare_matrix_makes_room_for_one_of_another_precision():
    X, y = classes(2500, 3, 2)  # 24 MB in float32, which the second gamma does not suit
    search = svmlib.SVCCV(Cs=[0.1], gammas=[1, 1e-10], cache_size=25, n_jobs=1).fit(X, y)
    tracemalloc.start()
    search.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    assert 47 < peak < 60


@pytest.mark.parametrize(
    "kernel",
    [RBF(0.2), Linear(), RBF(0.2) + 0.01 * Linear(), Polynomial(2, 0.02, 1)],
    ids=str,
)
def test_small_pairs_of_a_cheap_kernel_are_searched_with_no_stored_matrix(kernel):
    X, y = classes(3000, 8, 8)
    X += 2  # a linear kernel moves its origin

    def error(model, X, y):
        return abs(model.decision_function(X) - model.decision_function(X.copy())).max()

    search = svmlib.SVCCV(kernel=kernel, Cs=[0.01, 0.3], cv=2, scoring=error, n_jobs=1)
    search.set_params(decision_function_shape="ovo", refit=False).fit(X, y)
    assert search.cv_results_["mean_test_score"].max() < search.tol / 4
    tracemalloc.start()
    search.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(X) ** 2


def test_a_small_fold_with_a_vast_held_out_set_is_scored_in_pieces():
    X, y = classes(50_000, 3, 3, noise=1)
    search = svmlib.SVCCV(Cs=[0.1, 1], gammas=[0.3], refit=False, n_jobs=1)
    search.set_params(cv=[(np.arange(2400), np.arange(2400, len(y)))]).fit(X, y)
    tracemalloc.start()
    search.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    assert peak < 100
