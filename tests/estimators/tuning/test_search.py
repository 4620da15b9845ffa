import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import make_classification, make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import make_scorer, r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmlib import SVC, SVCCV, SVR, SVRCV, kernels

CS, GAMMAS = [10, 0.3, 1000], [0.3, "scale", 0.02]


def blobs(classes=2, n=90):
    shares = np.arange(1, classes + 1) / sum(range(classes + 1))
    return make_classification(
        n, 5, n_informative=3, n_classes=classes, n_clusters_per_class=1, weights=shares,
        flip_y=0.1, random_state=0,
    )  # fmt: skip


def margin_score(model, X, y):
    """Unlike accuracy, this changes with the slightest change in the model."""
    return np.tanh(model.decision_function(X)).std()


def assert_same(search, peer, tolerance=1e-5):
    ours, theirs = search.cv_results_, peer.cv_results_
    assert list(ours) == list(theirs)
    assert ours["params"] == theirs["params"]
    for key in theirs:
        if "test" in key or key.startswith("param_"):
            compare = assert_array_equal if "param" in key else assert_allclose
            compare(ours[key], theirs[key], **({} if "param" in key else {"atol": tolerance}))
    assert (search.best_index_, search.best_params_) == (peer.best_index_, peer.best_params_)


def compare(kind, base, X, y, gammas=GAMMAS, Cs=CS, fit=None, cv=3, scoring=None, **parameters):
    """Run the search and GridSearchCV over ``base``, and hold them to the same results."""
    grid = {"C": Cs} | ({"gamma": gammas} if gammas else {})
    peer = GridSearchCV(base(**parameters), grid, cv=cv, scoring=scoring).fit(X, y, **fit or {})
    search = kind(Cs=Cs, gammas=gammas, cv=cv, scoring=scoring, **parameters)
    assert_same(search.fit(X, y, **fit or {}), peer)
    assert_allclose(search.score(X, y), peer.score(X, y), atol=1e-5)
    return search


@parametrize_with_checks([SVCCV(Cs=2, gammas=1, cv=2), SVRCV(Cs=[1, 10], gammas=1, cv=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("scoring", [None, "f1_macro"])
def test_scores_and_ties_are_those_of_scikit_learn(classes, scoring):
    options = {"class_weight": "balanced", "break_ties": True, "tol": 1e-6}
    # A smaller γ would leave pairs with no free support vector, where b is not unique.
    X, y = blobs(classes)
    compare(SVCCV, svm.SVC, X, y, [3, "scale"], Cs=[10, 3, 1000], scoring=scoring, **options)


def test_regression_scores_are_those_of_scikit_learn():
    X, y = make_friedman1(60, 5, random_state=0)
    search = SVRCV(Cs=[10, 0.3], gammas=[3, "scale"], cv=3, epsilon=0.3).fit(X, y)
    peer = GridSearchCV(
        svm.SVR(epsilon=0.3, tol=1e-7), {"C": [10, 0.3], "gamma": [3, "scale"]}, cv=3
    )
    assert_same(search, peer.fit(X, y))


@pytest.mark.parametrize(
    "parameters",
    [
        {"cache_size": 0.01},
        {"multi_class": "ovr"},
        {"kernel": "laplacian"},
        {"kernel": "poly", "degree": 2, "coef0": 1},
        {"kernel": "linear", "gammas": None},
        {"kernel": rbf_kernel, "gammas": None},
        {"kernel": kernels.RBF(0.2), "gammas": None},
        {"probability": True, "scoring": "neg_log_loss", "gammas": [0.3]},
        {"cv": ShuffleSplit(2, test_size=0.2, train_size=0.5, random_state=0)},
    ],
)
def test_sharing_changes_no_margin(parameters):
    X, y = blobs(3)
    compare(SVCCV, SVC, X + 5, y, **{"scoring": margin_score, "gammas": [0.3]} | parameters)


def test_weights_groups_and_duplicates():
    X, y = blobs(3)
    X[60:] = X[:30]  # some with another label
    random = np.random.default_rng(0)
    fit = {"sample_weight": random.integers(0, 4, 90), "groups": random.integers(0, 9, 90)}
    compare(SVCCV, SVC, X, y, fit=fit, cv=GroupKFold(3), class_weight="balanced")
    compare(SVRCV, SVR, X, X[:, 0] + y, gammas=[0.3], fit=fit, cv=GroupKFold(3))


def test_a_bootstrap_sample_repeats_rows():
    train = np.random.default_rng(0).integers(0, 90, 90)
    splits = [(train, np.setdiff1d(range(90), train))]
    compare(SVCCV, SVC, *blobs(), cv=splits, scoring=margin_score)


def test_a_class_missing_from_a_fold():
    X, y = blobs(3)
    order = y.argsort()
    assert len(set(y[order][30:])) == 2
    compare(SVCCV, SVC, X[order], np.array(["a", "b", "c"])[y[order]], cv=KFold(3))


@pytest.mark.parametrize(
    "container", [sparse.coo_array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist]
)
def test_containers(container):
    X, y = blobs()
    options = {"Cs": CS, "gammas": [0.3], "cv": 3, "scoring": "roc_auc"}
    search, dense = SVCCV(**options).fit(container(X), y), SVCCV(**options).fit(X, y)
    assert_same(search, dense)
    assert_array_equal(search.predict(container(X)), dense.predict(X))


def test_a_precomputed_kernel():
    X, y = blobs()
    search = compare(SVCCV, svm.SVC, rbf_kernel(X), y, None, kernel="precomputed", tol=1e-6)
    assert search.best_params_.keys() == {"C"}


def test_a_kernel_object_has_its_own_gamma_searched():
    X, y = blobs()
    kernel, gammas = kernels.RBF(7), [0.1, 1]
    search = SVCCV(Cs=CS, gammas=gammas, kernel=kernel).fit(X, y)
    assert kernel.gamma == 7
    assert_same(
        search, GridSearchCV(SVC(kernel=kernel), {"C": CS, "kernel__gamma": gammas}).fit(X, y)
    )


def test_a_kernel_on_named_columns():
    X, y = blobs()
    kernel = kernels.OnColumns(kernels.RBF(0.3), ["b", "d"])
    frame = pd.DataFrame(X, columns=list("abcde"))
    compare(SVCCV, SVC, frame, y, None, kernel=kernel, scoring=margin_score)


def test_strings():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("acgt"), 12)) for _ in range(40)]
    y = ["ac" in word for word in words]
    compare(SVCCV, SVC, words, y, None, kernel=kernels.Spectrum(2), scoring=margin_score)


@pytest.mark.parametrize("seed", range(5))
def test_the_models_past_the_end_of_a_path_tie_exactly(seed):
    X = np.random.default_rng(seed).normal(size=(40, 60))
    search = SVCCV(Cs=[10, 100, 1000], kernel="linear", scoring=margin_score).fit(X, X[:, 0] > 0)
    assert search.cv_results_["rank_test_score"].tolist() == [1, 1, 1]


def test_folds_too_large_for_one_block():
    X, y = blobs(n=900)
    options = {"gammas": [0.3], "Cs": [1, 10], "tol": 1e-6}
    compare(SVCCV, SVC, X, y, scoring=margin_score, **options)
    compare(SVRCV, SVR, X, y, **options)


def test_a_scorer_gets_a_real_model():
    def scoring(model, X, y):
        elsewhere = model.decision_function(X + 1).mean()
        return len(model.support_) + elsewhere + model.certificate_.primal / model.C

    compare(SVCCV, SVC, *blobs(), scoring=scoring)


def test_several_scorers_and_a_rule_for_refitting():
    X, y = blobs()
    for options in (
        {"scoring": ["accuracy", "roc_auc"], "refit": "roc_auc"},
        {"refit": lambda results: int(results["mean_test_score"].argmin())},
    ):
        search = SVCCV(Cs=CS, gammas=[0.3], **options).fit(X, y)
        peer = GridSearchCV(SVC(), {"C": CS, "gamma": [0.3]}, **options).fit(X, y)
        assert_same(search, peer)
        assert search.score(X, y) == pytest.approx(peer.score(X, y))


def test_the_kernel_is_evaluated_once_for_all_folds_and_predictions():
    X, y = blobs(3)
    entries = []

    def counted(A, B):
        entries.append(len(A) * len(B))
        return rbf_kernel(A, B)

    SVCCV(kernel=counted, refit=False, n_jobs=1).fit(X, y)
    assert len(y) ** 2 <= sum(entries) < 1.5 * len(y) ** 2


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_many_machines_predict_together_from_sparse_rows(kernel, multi_class):
    X, y = blobs(4, n=150)
    options = {"kernel": kernel, "multi_class": multi_class, "scoring": margin_score}
    compare(
        SVCCV,
        SVC,
        sparse.csr_array(X * (X > 0)),
        y,
        gammas=None if kernel == "linear" else GAMMAS,
        Cs=[0.3, 10],
        **options,
    )


def test_matrices_that_need_both_caches_are_held_one_at_a_time():
    X, y = blobs(n=2000)
    search = SVCCV(Cs=[0.1], gammas=[0.1, 0.2, 0.3], cv=3, cache_size=8, n_jobs=2).fit(X, y)
    tracemalloc.start()
    search.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 4 * len(y) ** 2 < peak < 2 * 4 * len(y) ** 2


def test_memory_stays_within_the_cache():
    X, y = blobs(n=2500)
    search = SVCCV(Cs=[0.1, 0.3], gammas=[0.1], cv=2, cache_size=4)
    search.fit(X, y)  # so that compiling is not counted
    tracemalloc.start()
    search.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2**20  # the Gram matrix has 48 MB


def test_real_data(load):
    X, y = load("svmguide1")
    X = StandardScaler().fit_transform(X.toarray())[::3]
    grid = {"C": [1, 30], "gamma": [0.1, 1]}
    search = SVCCV(Cs=grid["C"], gammas=grid["gamma"], tol=1e-6).fit(X, y[::3])
    assert_same(search, GridSearchCV(svm.SVC(tol=1e-6), grid).fit(X, y[::3]))


def test_default_grids_follow_the_units():
    X, y = make_friedman1(50, 5, random_state=0)
    plain, large = SVRCV(cv=2).fit(X, y), SVRCV(cv=2, epsilon=100).fit(X * 10, y * 1000)
    assert len(plain.cv_results_["params"]) == 25
    assert plain.cv_results_["params"][12] == pytest.approx(
        {"C": y.std(), "gamma": 1 / (5 * X.var())}, rel=1e-5
    )
    assert_allclose(*(each.cv_results_["mean_test_score"] for each in (plain, large)), atol=1e-3)


def test_the_refitted_model_in_a_pipeline_and_a_pickle():
    X, y = blobs()
    pipeline = make_pipeline(StandardScaler(), SVCCV(Cs=3, gammas=2)).fit(X, y)
    search = pickle.loads(pickle.dumps(pipeline))[-1]
    direct = SVC(**search.best_params_).fit(pipeline[0].transform(X), y)
    assert search.certificate_ == direct.certificate_
    assert_array_equal(search.support_, direct.support_)


def test_without_a_refit_there_is_no_model():
    X, y = blobs()
    search = SVCCV(Cs=2, gammas=1).fit(X, y).set_params(refit=False).fit(X, y)
    assert search.best_score_ > 0.5
    assert not hasattr(search, "certificate_")
    with pytest.raises(AttributeError, match="refit=False"):
        search.predict(X)


def test_threads_change_nothing():
    options = {"Cs": CS, "gammas": [0.1, 1], "scoring": margin_score, "cv": 3}
    assert_same(*(SVCCV(n_jobs=n, **options).fit(*blobs(3)) for n in (1, 3)), tolerance=0)


def test_verbose_shows_one_bar(capsys):
    SVCCV(Cs=2, gammas=2, verbose=True, refit=False).fit(*blobs())
    shown = capsys.readouterr().err
    assert "SVCCV: 100%" in shown
    assert "SVC:" not in shown


def test_unconverged_folds_warn_once():
    with pytest.warns(ConvergenceWarning, match="6 of the 6 fits") as caught:
        SVCCV(Cs=2, gammas=1, cv=3, max_iter=1, refit=False).fit(*blobs())
    assert len(caught) == 1


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"Cs": []}, "Cs must be"),
        ({"Cs": [1, -1]}, "Cs must be"),
        ({"Cs": [np.inf]}, "Cs must be"),
        ({"Cs": 0.5}, "'Cs' parameter"),
        ({"gammas": []}, "gammas is empty"),
        ({"gammas": [-1]}, "'gamma' parameter"),
        ({"gammas": [1], "kernel": "linear"}, "has no gamma"),
        ({"scoring": "best"}, "'scoring' parameter"),
        ({"scoring": lambda *_: np.nan}, "Every mean score is NaN"),
        ({"cv": []}, "no splits"),
        ({"cv": [([0], [1])]}, "(?s)greater than one.*split 0"),
        ({"kernel": "precomputed"}, "square"),
    ],
)
def test_bad_input_names_its_cause(parameters, message):
    search = SVCCV(**{"Cs": 1} | parameters)
    with pytest.raises(ValueError, match=message):
        search.fit(*blobs())
    assert not hasattr(search, "n_features_in_")


@pytest.mark.filterwarnings("ignore:R.2 score is not well-defined", "ignore:One or more of the")
@pytest.mark.parametrize("fold", ["ordinary", "one row", "constant", "constant but for rounding"])
def test_the_default_score_of_a_regression_is_scikit_learns(fold):
    X, y = make_friedman1(60, random_state=0)
    y[50:] = {"constant": 2.0, "constant but for rounding": 0.3}.get(fold, y[50:])
    cv = [(np.arange(50), np.arange(50, 51 if fold == "one row" else 60))]
    search = SVRCV(Cs=[1, 10], gammas=[0.3], cv=cv, refit=lambda results: 0)
    ours = search.fit(X, y).cv_results_["mean_test_score"]
    theirs = search.set_params(scoring=make_scorer(r2_score)).fit(X, y).cv_results_
    assert_allclose(ours, theirs["mean_test_score"], rtol=1e-12)
