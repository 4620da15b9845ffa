import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import is_classifier
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from svmlib import SVC, SVR, datasets, leave_one_out

IRIS = tuple(each[::4] for each in load_iris(return_X_y=True))
BLOBS = datasets.overlapping_blobs(30)


def by_brute_force(model, X, y, weights=None):
    method = "decision_function" if is_classifier(model) else "predict"
    params = {} if weights is None else {"sample_weight": weights}
    return cross_val_predict(model, X, y, cv=LeaveOneOut(), method=method, params=params)


@pytest.mark.parametrize(
    ("ours", "theirs", "parameters", "data"),
    [
        (SVC, svm.SVC, {"kernel": "linear"}, (BLOBS[0] + 3, BLOBS[1])),
        (SVC, svm.SVC, {"gamma": 1, "C": 5}, (sparse.csr_array(BLOBS[0]), BLOBS[1])),
        (SVC, svm.SVC, {"kernel": "precomputed"}, (rbf_kernel(BLOBS[0]), BLOBS[1])),
        (SVC, svm.SVC, {"gamma": 0.5, "class_weight": {1: 3}, "break_ties": True}, IRIS),
        (SVR, svm.SVR, {"gamma": 2, "epsilon": 0.2}, datasets.noisy_curve(30)),
    ],
)
def test_it_is_scikit_learn_refitted_for_every_row(ours, theirs, parameters, data):
    found, peer = leave_one_out(ours(**parameters), *data), theirs(**parameters, tol=1e-8)
    assert_allclose(found.decision_values, by_brute_force(peer, *data), atol=1e-4)
    assert_allclose(found.predictions, cross_val_predict(peer, *data, cv=LeaveOneOut()), atol=1e-4)
    assert found.refits == np.count_nonzero(sparse.csr_array(found.model.dual_coef_).data)


@pytest.mark.parametrize("model", [SVC(gamma=1), SVC(gamma=1, multi_class="ovr"), SVR(gamma=1)])
def test_weights_and_duplicates(model):
    X, y = IRIS[0].copy(), IRIS[1]
    X[1::3] = X[:-1:3]
    weights = np.random.default_rng(0).integers(0, 4, len(y)) / 3
    found = leave_one_out(model, X, y, weights)
    assert_allclose(found.decision_values, by_brute_force(model, X, y, weights), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SVC(kernel="linear", C=0.1), [0, 0, 0, 1, 1, 1]),
        (SVR(kernel="linear", epsilon=9), [0, 1, 3, 7, 2, 5]),
    ],
)
def test_with_no_free_support_vector_another_point_can_move_b(model, y):
    X, y = np.array([[-9], [-6], [-1], [1], [5.5], [9]]), np.array(y)
    found = leave_one_out(model, X, y)
    assert_allclose(found.decision_values, by_brute_force(model, X, y), atol=1e-9)
    in_sample = found.model._evaluate(X, np.ravel)
    moved = np.flatnonzero(abs(found.decision_values - in_sample) > 1e-3)
    assert set(moved) - set(found.model.support_)


def test_scale_and_balanced_are_settled_on_all_rows():
    X, y = BLOBS[0][5:], BLOBS[1][5:]
    found = leave_one_out(SVC(class_weight="balanced"), X, y)
    factors = dict(zip([-1, 1], found.model.class_weight_, strict=True))
    settled = SVC(gamma=1 / (2 * X.var()), class_weight=factors)
    assert_array_equal(found.predictions, cross_val_predict(settled, X, y, cv=LeaveOneOut()))


def test_refusals():
    with pytest.raises(ValueError, match="Class 'b' has only one row"):
        leave_one_out(SVC(), [[0], [1], [2]], ["a", "a", "b"])
    with pytest.raises(ValueError, match="probability=False"):
        leave_one_out(SVC(probability=True), *BLOBS)
    with pytest.raises(ValueError, match="two rows"):
        leave_one_out(SVR(), [[0]], [1])


@pytest.mark.parametrize("C", [1e8, np.inf])
def test_a_hard_margin_refits_its_support_vectors_only(C):
    X, y = datasets.rings(60, noise=0.05)
    found = leave_one_out(SVC(C=C, gamma=2), X, y)
    assert found.refits == len(found.model.support_)
