import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

from svmlib import SVC, SVR, datasets, regularisation_path

CS = [1e4, 0.05, 3, 3, 1e5, 200]


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (SVC(kernel="linear", class_weight={0: 2}), datasets.forty_points()),
        (SVC(gamma=2, probability=True), load_iris(return_X_y=True)),
        (SVR(gamma=30, epsilon=0.4), datasets.noisy_curve(20)),
    ],
)
def test_the_path_is_the_separate_fits(model, data):
    X, y = data
    path = regularisation_path(model, X, y, CS)
    assert not hasattr(model, "support_")
    for C, fitted in zip(CS, path, strict=True):
        alone = clone(model).set_params(C=C).fit(X, y)
        assert fitted.get_params() == alone.get_params()
        methods = "decision_function", "predict", "predict_proba"
        for method in (name for name in methods if hasattr(alone, name)):
            assert_allclose(getattr(fitted, method)(X), getattr(alone, method)(X), atol=1e-5)
        assert fitted.certificate_.primal == pytest.approx(alone.certificate_.primal, rel=1e-5)
    if len(path[4].intercept_) == 1:  # small pairs are solved afresh, which is quicker still
        assert path[4].n_iter_ == 0  # past the end of the path


def test_the_certificate_is_true_past_the_end_of_the_path():
    X, y = datasets.rings(1500, noise=0.05)
    first, last = regularisation_path(SVC(gamma=30, tol=0.05), X, y, [10, 1000])
    assert last.n_iter_ == 0
    beta, vectors = last.dual_coef_[0], last.support_vectors_
    slack = np.maximum(0, 1 - y * last.decision_function(X)).sum()
    primal = beta @ last.kernel_(vectors) @ beta / 2 + 1000 * slack
    assert last.certificate_.primal == pytest.approx(primal, rel=1e-4)
    assert primal > 2 * first.certificate_.primal


def test_other_models_are_refused():
    with pytest.raises(TypeError, match="sklearn"):
        regularisation_path(svm.SVC(), *datasets.xor(), [1])


@pytest.mark.parametrize(
    "model", [SVC(max_iter=1400), SVR(kernel="linear", max_iter=1000)], ids=str
)
def test_under_max_iter_a_path_climbs_in_small_moves(model):
    random = np.random.default_rng(0)
    X = random.normal(size=(1300, 8))
    y = X[:, 0] + X[:, 1] + random.normal(size=1300)
    y = y > 0 if isinstance(model, SVC) else y
    path = regularisation_path(model, X, y, np.logspace(-3, 0.5, 15))
    assert all(fitted.certificate_.converged for fitted in path)
    with pytest.warns(ConvergenceWarning):
        clone(path[-1]).fit(X, y)
