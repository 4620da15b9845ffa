"""An integer weight is a repeated row, and zero is a deleted one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import svmlib
from benchmarks.audit import audit
from svmlib import SVC, NuSVC
from tests.oracle import simulate, values

KINDS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


@pytest.mark.parametrize("n", [60, 1500])
@pytest.mark.parametrize("kind", KINDS)
def test_weights_equal_repeats_in_any_order(kind, n):
    X, y = simulate(kind, n, classes=3)
    y, rng = np.zeros(n) if y is None else y, np.random.default_rng(0)
    counts = rng.integers(0, 4, n)
    rows = rng.permutation(np.repeat(np.arange(n), counts))
    options = {"class_weight": "balanced", "probability": True} if "SVC" in kind else {}
    weighted = getattr(svmlib, kind)(**options).fit(X, y, counts)
    repeated = getattr(svmlib, kind)(**options).fit(X[rows], y[rows])
    assert_allclose(values(weighted, X), values(repeated, X), atol=1e-10)
    if options:
        assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-9)
    assert counts[weighted.support_].all()
    assert_array_equal(weighted.support_vectors_, X[weighted.support_])


@pytest.mark.parametrize("kind", KINDS)
def test_duplicates_each_stay_within_their_own_box(kind):
    X, y = simulate(kind)
    X, y = np.tile(X, (3, 1)), None if y is None else np.tile(y, 3)
    weights = np.random.default_rng(0).choice([0, 0.1, 0.7, 1.3], len(X))
    judged = audit(getattr(svmlib, kind)().fit(X, y, weights), X, y, weights)
    assert judged.violation < 1e-8 and judged.infeasibility < 1e-12


@pytest.mark.parametrize("kind", [SVC, NuSVC])
def test_class_weights_are_sample_weights(kind):
    X, y = simulate("SVC")
    by_class = kind(gamma=0.3, class_weight={1: 2}).fit(X, y).decision_function(X)
    assert_allclose(by_class, kind(gamma=0.3).fit(X, y, 1 + y).decision_function(X), atol=1e-9)
    assert abs(by_class - kind(gamma=0.3).fit(X, y).decision_function(X)).max() > 0.1


def test_a_class_without_weight_is_gone():
    X, y = simulate("SVC", classes=3)
    model = SVC(class_weight="balanced").fit(X, y, y != 1)
    assert model.classes_.tolist() == [0, 2]
    assert_allclose(
        model.decision_function(X), SVC().fit(X[y != 1], y[y != 1]).decision_function(X)
    )
    with pytest.raises(ValueError, match="1 class with a weight above zero"):
        SVC().fit(X, y, y == 1)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
@pytest.mark.parametrize("kind", KINDS)
def test_bad_weights_are_refused(kind, weight):
    X, y = simulate(kind)
    with pytest.raises(ValueError, match="sample_weight"):
        getattr(svmlib, kind)().fit(X, y, np.r_[weight, np.ones(59)])


@pytest.mark.parametrize("sizes", [(37, 61), (900, 700), (234, 4169), (900, 700, 300)], ids=str)
@pytest.mark.parametrize("path", [False, True])
def test_full_boxes_that_differ_by_rounding_leave_the_intercept_in_the_middle(sizes, path):
    y = np.repeat(range(len(sizes)), sizes)
    X = np.random.default_rng(5).normal(size=(len(y), 5)) + 2 * np.eye(5)[y]
    model = svmlib.SVC(C=1e-4, class_weight="balanced")
    model = svmlib.regularisation_path(model, X, y, [1e-4, 1])[0] if path else model.fit(X, y)
    for machine in model.estimators_:
        low, high = (machine.decision_function(X[y == label]) for label in machine.classes_)
        # Every point is inside the margin, and b may move until one of the two extremes is on it.
        assert low.min() + high.max() == pytest.approx(0, abs=1e-5)
