import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import svm
from sklearn.model_selection import GridSearchCV

from svmlib import SVC, datasets
from svmlib.kernels import (
    RBF,
    ChiSquared,
    Kernel,
    Linear,
    Modulated,
    Normalized,
    OnColumns,
    Polynomial,
    Sigmoid,
    Sum,
)
from svmlib.kernels.products import GaussianGram


def test_repr_and_formula_show_the_algebra():
    kernel = np.float64(0.5) * (RBF(gamma=2) + 1) * Linear() ** 2
    assert repr(kernel) == "0.5 * (RBF(gamma=2) + Constant(1)) * Linear() ** 2"
    assert sum([Linear(), 1e-5 * Linear()]).formula() == (
        r"\mathbf{x} \cdot \mathbf{z} + 1 \times 10^{-5}\,\mathbf{x} \cdot \mathbf{z}"
    )
    assert "$" not in OnColumns(Linear(), ["cost in $ }"]).formula()


@pytest.mark.parametrize(
    "build",
    [
        lambda k: -1 * k,
        lambda k: k * np.nan,
        lambda k: k * np.inf,
        lambda k: -k,
        lambda k: k - k,
        lambda k: k - 1,
        lambda k: k / -2,
        lambda k: k**-1,
        lambda k: k**0.5,
    ],
)
def test_what_need_not_be_a_kernel_is_refused(build):
    with pytest.raises(ValueError, match="not negative"):
        build(RBF())


@pytest.mark.parametrize("name", ["left__weight", "right__value", "left__kernel__gamma"])
def test_a_refused_setting_changes_nothing(name):
    model = SVC(kernel=2 * RBF() + 1)
    with pytest.raises(ValueError, match="-1"):
        model.set_params(**{"kernel__left__weight": 5, f"kernel__{name}": -1})
    assert repr(model.kernel) == "2 * RBF() + Constant(1)"


def test_a_search_reaches_nested_parameters():
    X, y = datasets.rings(noise=0.3)
    gammas = [1e-3, 1, 1e3]
    search = GridSearchCV(SVC(kernel=RBF() + Linear()), {"kernel__left__gamma": gammas}, cv=3)
    peer = GridSearchCV(svm.SVC(), {"kernel": [RBF(g) + Linear() for g in gammas]}, cv=3)
    ours, theirs = (each.fit(X, y).cv_results_["mean_test_score"] for each in (search, peer))
    np.testing.assert_allclose(ours, theirs, atol=0.02)
    assert search.best_estimator_.kernel_.left.gamma == 1


def test_a_sum_leaves_weighted_sums_to_its_parts(monkeypatch):
    X = np.random.default_rng(0).normal(size=(9, 2))
    kernel, everyone = 2 * RBF() + Linear(), np.arange(9)
    right = X[:, 0] @ kernel(X)
    assert (2 * RBF() + RBF()).gram(X).rough.dtype == np.float32
    monkeypatch.delattr(GaussianGram.__base__, "block")
    monkeypatch.delattr(GaussianGram.__base__, "tile")
    np.testing.assert_allclose(kernel.gram(X).apply(X[:, 0], everyone, everyone), right)


@pytest.mark.parametrize(
    "kernel", [0.5 * RBF(2) + Polynomial(2, 0.1) * Linear(), Normalized(Polynomial()) + RBF() ** 3]
)
def test_a_fit_large_enough_for_float32_and_the_cache_meets_its_tolerance(kernel):
    X, y = datasets.rings(3000, noise=0.3)
    model = SVC(kernel=kernel).fit(X, y)
    beta = np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    gradient = y - kernel(X, model.support_vectors_) @ model.dual_coef_[0]
    can_rise, can_fall = beta < np.maximum(y, 0), beta > np.minimum(y, 0)
    assert model.certificate_.converged
    assert gradient[can_rise].max() - gradient[can_fall].min() <= model.tol


def test_a_users_kernel_sees_blocks_and_then_support_vectors_only():
    shapes = []

    class Spy(Kernel):
        def __call__(self, X, Z):
            shapes.append((len(X), len(Z)))
            return RBF()(X, Z)

    X, y = datasets.rings(1200)
    model = SVC(kernel=0.5 * Spy() + Linear()).fit(X, y)
    assert max(map(np.prod, shapes)) < len(X) ** 2 / 10
    shapes.clear()
    model.predict(X[:7])
    assert sum(map(np.prod, shapes)) == 7 * len(model.support_)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_by_name(frame):
    X = frame({"a": [1.0, 2], "b": [-3.0, 4], "c": [5.0, 0]})
    kernel = OnColumns(OnColumns(Linear(), "c"), ["c", "a"]) + OnColumns(ChiSquared(0), "a")
    np.testing.assert_allclose(kernel(X), [[26, 1], [1, 1]])
    np.testing.assert_allclose(kernel.diag(X), [26, 1])
    model = SVC(kernel=kernel).fit(X, [1, -1])
    np.testing.assert_allclose(model.decision_function(X), [1, -1])
    np.testing.assert_allclose(model.dual_coef_, [[-2 / 25, 2 / 25]])
    with pytest.raises(ValueError, match="differ in features"):
        kernel(X, X[["b", "a", "c"]])
    with pytest.raises(ValueError, match="column named 'd'"):
        OnColumns(Linear(), "d")(X)


@pytest.mark.parametrize(
    ("kernel", "X", "cause"),
    [
        (Linear() + ChiSquared(), [[1], [-2]], "Negative values.*ChiSquared"),
        (OnColumns(ChiSquared(), 1), [[1, 1], [1, -2]], "Negative values"),
        (RBF(), ["ACG", "TT"], "strings where numbers"),
        (OnColumns(RBF(), 2), [[1], [2]], "among X's 1 columns"),
        (OnColumns(RBF(), []), [[1], [2]], "must choose"),
        (OnColumns(RBF(), "a"), [[1], [2]], "no names"),
        (Sum(RBF(), "rbf"), [[1], [2]], "'right' parameter"),
        (Modulated(RBF(), np.sum), [[1], [2]], "g returned shape"),
        (Modulated(RBF(), lambda X: X * np.inf), [[1], [2]], "NaN or infinity"),
        (Normalized(Sigmoid(coef0=-9)), [[1], [2]], "cannot be negative"),
        (Normalized(Polynomial(400)), [[10], [2]], "overflow"),
        (Linear() ** 400, [[10], [2]], "overflow"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_input_is_refused_by_its_cause(kernel, X, cause):
    with pytest.raises(ValueError, match=cause):
        SVC(kernel=kernel).fit(X, [0, 1])
