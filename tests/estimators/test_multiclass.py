"""Many classes, probabilities, and answers that agree with each other."""

import itertools

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from benchmarks.audit import audit
from svmlib import SVC, NuSVC
from svmlib.estimators import formulations
from svmlib.estimators.calibration import couple, deal
from svmlib.estimators.sigmoids import fit_sigmoids
from tests.oracle import simulate


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("model", [SVC(C=10), NuSVC(nu=0.9)])
@pytest.mark.parametrize(("n", "classes"), [(90, 3), (700, 14), (1500, 3)])
def test_every_pair_is_optimal(model, kernel, n, classes):
    X, y = simulate("SVC", n=n, d=12, classes=classes)
    model.set_params(kernel=kernel).fit(X + 3, y)
    judged = audit(model, X + 3, y)
    assert judged.violation <= model.tol and judged.infeasibility < 1e-12
    assert model.certificate_.converged
    assert model.certificate_.dual == pytest.approx(judged.dual, rel=1e-8)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_each_pair_is_an_ordinary_model(kernel):
    X, y = simulate("SVC", classes=4)
    X, y = X + 5, np.array(list("abcd"))[y]
    model = SVC(kernel=kernel, gamma=0.5, decision_function_shape="ovo").fit(X, y)
    for m, pair in enumerate(itertools.combinations("abcd", 2)):
        rows, machine = np.flatnonzero(np.isin(y, pair)), model.estimators_[m]
        alone = SVC(kernel=kernel, gamma=0.5).fit(X[rows], y[rows])
        assert_allclose(machine.decision_function(X), alone.decision_function(X), atol=1e-8)
        assert_allclose(model.decision_function(X)[:, m], -alone.decision_function(X), atol=1e-8)
        assert_array_equal(machine.support_, rows[alone.support_])
        assert_array_equal(machine.predict(X), alone.predict(X))


def test_one_vs_rest_trains_each_class_against_all_others():
    X, y = simulate("SVC", classes=4)
    model = SVC(multi_class="ovr").fit(X, y)
    for c, machine in enumerate(model.estimators_):
        expected = sklearn.svm.SVC(tol=1e-9).fit(X, y == c).decision_function(X)
        assert_allclose(model.decision_function(X)[:, c], expected, atol=1e-5)
        assert_allclose(machine.decision_function(X), expected, atol=1e-5)


def test_ties_are_broken_by_score_under_either_shape():
    X, y = simulate("SVC", classes=5)
    Z = np.random.default_rng(0).normal(size=(3000, 4)) * 3
    best = SVC(kernel="linear").fit(X, y).decision_function(Z).argmax(axis=1)
    for shape in "ovr", "ovo":
        model = SVC(kernel="linear", decision_function_shape=shape).fit(X, y)
        assert_array_equal(model.predict(Z), best)
    by_votes = SVC(kernel="linear", break_ties=False).fit(X, y).predict(Z)
    assert (by_votes != best).any()
    assert_array_equal(by_votes, sklearn.svm.SVC(kernel="linear", tol=1e-9).fit(X, y).predict(Z))


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
@pytest.mark.parametrize(("n", "classes"), [(8, 2), (200, 2), (200, 4), (1300, 3)])
def test_probabilities_agree_with_predict_and_leave_margins_alone(n, classes, scheme):
    (X, y), (Z, _) = simulate("SVC", n, classes=classes), simulate("SVC", 400, seed=1)
    model = SVC(probability=True, multi_class=scheme).fit(X, y)
    p = model.predict_proba(Z)
    assert_allclose(p.sum(axis=1), 1)
    assert_array_equal(model.predict(Z), p.argmax(axis=1))
    assert_allclose(model.predict_proba(Z[:1]), p[:1], atol=1e-12)
    plain = SVC(multi_class=scheme).fit(X, y)
    assert_array_equal(model.decision_function(Z), plain.decision_function(Z))
    assert (model.predict(Z) == plain.predict(Z)).mean() > 0.8
    assert_array_equal(SVC(probability=True, multi_class=scheme).fit(X, y).predict_proba(Z), p)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("n", [300, 1700])
def test_probabilities_are_as_good_as_libsvms_on_an_overfitted_model(n, classes):
    X, y = simulate("SVC", n + 1000, classes=classes)
    models = [kind(C=100, probability=True, random_state=0) for kind in (SVC, sklearn.svm.SVC)]
    ours, theirs = (log_loss(y[n:], m.fit(X[:n], y[:n]).predict_proba(X[n:])) for m in models)
    assert ours < 1.05 * theirs


def test_probabilities_keep_the_class_weights():
    X, y = simulate("SVC", n=1500, classes=12)
    rare = y == 11

    def recall(**options):
        return SVC(C=0.3, **options).fit(X, rare).predict(X[rare]).mean()

    weighted = recall(class_weight="balanced")
    assert recall() < weighted - 0.2
    assert recall(class_weight="balanced", probability=True) == pytest.approx(weighted, abs=0.05)


@pytest.mark.parametrize("weights", [10, 2.5, np.linspace(3, 30, 200)])
def test_large_weights_do_not_leak_into_the_folds(weights):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(0, 2, 200)
    model = SVC(probability=True, gamma=10).fit(X, y, weights)
    assert model.predict_proba(X).max(axis=1).mean() < 0.7


def test_few_patterns_with_mixed_labels_get_their_frequencies():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (2000, 1)).astype(float)
    y = rng.random(2000) < 0.1 + 0.8 * X[:, 0]
    p = SVC(probability=True).fit(X, y).predict_proba([[0], [1]])[:, 1]
    assert_allclose(p, [0.1, 0.9], atol=0.03)


def test_a_pairs_probabilities_couple_into_the_models():
    X, y = simulate("SVC", n=150, classes=3)
    model = SVC(probability=True).fit(X, y)
    wins = np.column_stack([machine.predict_proba(X)[:, 0] for machine in model.estimators_])
    assert_allclose(couple(wins, 3), model.predict_proba(X), atol=1e-12)


def test_coupling_recovers_consistent_probabilities():
    p = np.random.default_rng(0).dirichlet(np.ones(5), size=10)
    i, j = np.triu_indices(5, 1)
    assert_allclose(couple(p[:, i] / (p[:, i] + p[:, j]), 5), p)


def test_sigmoid_minimises_platts_loss():
    rng = np.random.default_rng(0)
    y, weights = np.repeat([1.0, -1.0], [30, 70]), rng.random(100)
    margins, targets = y + rng.normal(size=100), np.where(y > 0, 31 / 32, 1 / 72)

    def loss(theta):
        p = expit(theta[0] * margins + theta[1])
        return -weights @ (targets * np.log(p) + (1 - targets) * np.log(1 - p))

    three = np.r_[-margins, margins, 40 * margins + 7]
    folds = np.tile(weights, 3) * (np.arange(300) % 2 == [[0], [1]])
    counts, bounds = np.tile([[30], [70]], 3), len(y) * np.arange(4)
    found = fit_sigmoids(np.where(folds, three, np.nan), np.tile(y, 3), folds, counts, bounds)
    slope, offset = minimize(loss, [0, 0]).x
    assert found[0, 0] == 0
    assert_allclose(found[1:], [[slope, offset], [slope / 40, offset - 7 * slope / 40]], atol=1e-4)


def test_folds_are_stratified_and_hold_each_row_out_once():
    copies = np.array([1, 1, 1, 7, 1, 1, 2, 1])
    held = deal(copies, np.array([0, 4, 8]), seed=3).held_out
    assert_allclose(held.sum(axis=0), 1)
    assert_allclose(np.add.reduceat(held * copies, [0, 4], axis=1), [[2, 1]] * 5)


@pytest.mark.parametrize("outlier", [0, 1e4, -1e4, 1e7])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("noise", [0.01, 0.3, 1])
def test_sigmoid_is_stationary_on_awkward_margins(noise, scale, outlier):
    y = np.repeat([1.0, -1.0], [3000, 40])
    margins = y + noise * np.random.default_rng(0).normal(size=len(y))
    margins[0] += outlier
    weights, counts = np.ones((1, len(y))), np.array([[3000], [40]])
    found = fit_sigmoids(scale * margins[None], y, weights, counts, np.array([0, len(y)]))[0]
    errors = expit(found[0] * scale * margins + found[1]) - np.where(y > 0, 3001 / 3002, 1 / 42)
    slope = errors @ margins / len(y) / margins.std()
    assert abs(errors.mean()) < 1e-7
    assert abs(slope) < 1e-7 if found[0] else slope > 0


def test_each_pair_of_a_nu_classifier_spends_its_own_budget():
    random = np.random.default_rng(0)
    y, weights = np.arange(120) % 6, random.uniform(0.2, 3, 120)
    model = NuSVC(nu=0.4).fit(random.normal(size=(120, 3)) + y[:, None], y, weights)
    for machine in model.estimators_:
        alpha, own = abs(machine.dual_coef_[0]), weights[machine.support_]
        budget = 0.4 * weights[np.isin(y, machine.classes_)].sum()
        assert alpha.sum() / (alpha / own).max() == pytest.approx(budget, rel=1e-9)
        assert machine.dual_coef_.sum() == pytest.approx(0, abs=1e-9 * alpha.sum())


@pytest.mark.parametrize("model", [SVC(C=100), NuSVC(nu=0.7)])
@pytest.mark.parametrize("n", [150, 1500])
def test_max_iter_limits_each_pair_and_changes_nothing_until_it_is_reached(model, n):
    X, y = simulate("SVC", n=n, d=12, classes=6)
    free = clone(model).fit(X, y)
    ample = clone(model).set_params(max_iter=10**6).fit(X, y)
    assert_array_equal(ample.dual_coef_, free.dual_coef_)
    for limit in 0, 3, int(np.median(free.n_iter_)) // 2:
        with pytest.warns(ConvergenceWarning):
            short = clone(model).set_params(max_iter=limit).fit(X, y)
        assert short.n_iter_.max() == limit
        assert audit(short, X, y).infeasibility < 1e-12


@pytest.mark.parametrize("tol", [1e-3, 1e-7])
def test_the_pairs_loop_finishes_its_pairs_at_any_tolerance(tol, monkeypatch):
    monkeypatch.delattr(formulations, "solve")  # the general solver
    X, y = simulate("SVC", n=2400, d=12, classes=6)
    assert audit(SVC(tol=tol).fit(X, y), X, y).violation <= tol
