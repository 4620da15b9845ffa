"""What every kernel promises, held against formulas that are written here pair by pair."""

import functools
import itertools
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.gaussian_process import kernels as gp

from svmlib import SVC, kernels
from svmlib.kernels import (
    RBF,
    ChiSquared,
    Constant,
    Cosine,
    HistogramIntersection,
    Kernel,
    Laplacian,
    Linear,
    Matern,
    Modulated,
    Normalized,
    OnColumns,
    Polynomial,
    RationalQuadratic,
    Sigmoid,
    Spectrum,
    Subsequence,
    check_kernel,
    points,
)
from svmlib.kernels.rows import as_rows
from svmlib.kernels.views import Submatrix
from svmlib.solvers.handover import factorise


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X, float)


class Own(Kernel):
    def __init__(self, power=2):
        self.power = power

    def __call__(self, X, Z):
        return (1 + dense(X) @ dense(Z).T) ** self.power


class OwnWithDiag(Own):
    def diag(self, X):
        return (1 + (dense(X) ** 2).sum(axis=1)) ** self.power


class Doubled(RBF):
    def __call__(self, X, Z=None):
        return 2 * super().__call__(X, Z)


class SameLength(Kernel):
    def __call__(self, X, Z):
        return [[len(s) == len(t) for t in Z] for s in X]


def first_less_one(X):
    return dense(X)[:, 0] - 1


def rbf(gamma):
    return lambda x, z: math.exp(-gamma * math.dist(x, z) ** 2)


def matern(gamma, nu):
    return gp.Matern(1 / gamma, nu=nu)


def normalised(k):
    return lambda x, z: k(x, z) and k(x, z) / math.sqrt(k(x, x) * k(z, z))


def chi_squared(x, z):
    return math.exp(-0.3 * sum((a - b) ** 2 / (a + b) for a, b in zip(x, z, strict=True) if a + b))


@functools.cache
def spelt(string, length, decay, gaps):
    weights = Counter()
    for places in itertools.combinations(range(len(string)), length):
        span = places[-1] - places[0] + 1
        if gaps or span == length:
            weights["".join(string[i] for i in places)] += decay**span
    return weights


def shared(length, decay=1, gaps=False):
    def k(s, t):
        a, b = (spelt(string, length, decay, gaps) for string in (s, t))
        return sum(a[u] * b[u] for u in a.keys() & b.keys())

    return k


DISTANCES = [
    (RBF(0.3), rbf(0.3)),
    (RBF(0), rbf(0)),
    (RBF(1e-12), rbf(1e-12)),
    (RBF(1e12), rbf(1e12)),
    (Laplacian(0.3), lambda x, z: math.exp(-0.3 * math.dist(x, z))),
    (Laplacian(1e6), lambda x, z: math.exp(-1e6 * math.dist(x, z))),
    (Laplacian(0.3, norm="l1"), lambda x, z: math.exp(-0.3 * abs(x - z).sum())),
    (Laplacian(1e6, norm="l1"), lambda x, z: math.exp(-1e6 * abs(x - z).sum())),
    *((Matern(0.6, nu), matern(0.6, nu)) for nu in (0.5, 0.8, 1.5, 2.5, 3, 5.5, np.inf)),
    (Matern(1e300), lambda x, z: (x == z).all()),
    (RationalQuadratic(0.125, 0.7), gp.RationalQuadratic(length_scale=2, alpha=0.7)),
    (RationalQuadratic(0.3, 1e15), rbf(0.3)),
    (ChiSquared(0.3), chi_squared),
    (Doubled(0.3), lambda x, z: 2 * rbf(0.3)(x, z)),
    (RBF(0.1) * RBF(0.2) + RBF(0.1) ** 5, lambda x, z: rbf(0.3)(x, z) + rbf(0.5)(x, z)),
]
VECTORS = [
    *DISTANCES,
    (Linear(), np.dot),
    (Polynomial(3, 0.2, 0.5), lambda x, z: (0.2 * x @ z + 0.5) ** 3),
    (Sigmoid(0.02, 0.3), lambda x, z: math.tanh(0.02 * x @ z + 0.3)),
    (Sigmoid(0.01, -0.5), lambda x, z: math.tanh(0.01 * x @ z - 0.5)),
    (Cosine(), normalised(np.dot)),
    (HistogramIntersection(), lambda x, z: np.minimum(x, z).sum()),
    (Constant(2) + Linear() ** 0 + Linear(), lambda x, z: 3 + x @ z),
    (1e-30 * (1e30 * RBF(0.3)) + 0 * Linear(), rbf(0.3)),
    ((Linear() / 4 + 1) ** 3, lambda x, z: (x @ z / 4 + 1) ** 3),
    (
        0.5 * RBF(2) + Polynomial(2, 0.1) * Linear(),
        lambda x, z: rbf(2)(x, z) / 2 + (0.1 * x @ z + 1) ** 2 * (x @ z),
    ),
    (Modulated(RBF(0.3), first_less_one), lambda x, z: (x[0] - 1) * rbf(0.3)(x, z) * (z[0] - 1)),
    (Normalized(Polynomial(2, coef0=0)), normalised(lambda x, z: (x @ z) ** 2)),
    (
        OnColumns(RBF(0.3), [5, 0, -1]) + OnColumns(Linear(), slice(1, 4)),
        lambda x, z: rbf(0.3)(x[[5, 0, -1]], z[[5, 0, -1]]) + x[1:4] @ z[1:4],
    ),
    (Own(), lambda x, z: (1 + x @ z) ** 2),
    (Normalized(OwnWithDiag()), normalised(lambda x, z: (1 + x @ z) ** 2)),
    (OnColumns(Own(1), 0) * Doubled(0.3), lambda x, z: (1 + x[0] * z[0]) * 2 * rbf(0.3)(x, z)),
]
STRINGS = [
    (Spectrum(1), shared(1)),
    (Spectrum(3), shared(3)),
    (Subsequence(1, 0.7), shared(1, 0.7, gaps=True)),
    (Subsequence(3, 0.7), shared(3, 0.7, gaps=True)),  # by its features
    (Subsequence(5, 1), shared(5, 1, gaps=True)),  # pair by pair
    (Normalized(Subsequence(5, 0.4)), normalised(shared(5, 0.4, gaps=True))),
    (
        Normalized(Spectrum(2)) ** 2 + SameLength() + 1,
        lambda s, t: normalised(shared(2))(s, t) ** 2 + (len(s) == len(t)) + 1,
    ),
]


def hybrid(seed, n):
    """Full columns, sparse ones, an empty row, near twins, and a column that only seed 1 fills."""
    random = np.random.default_rng(seed)
    X = random.uniform(0, 2, (n, 12)) * (random.random((n, 12)) < [1] * 3 + [0.4] + [0.12] * 8)
    X[:, 7] *= seed
    X[0], X[2] = 0, X[1]
    X[2, 0] += 1e-6
    return X


def words(seed, n):
    random = np.random.default_rng(seed)
    letters = ["a", "a", "a", "é", "支", "🐑", "\0", "\ud800", *"Z" * seed]
    picks = (random.integers(len(letters), size=random.integers(11)) for _ in range(n - 2))
    return ["", "a", *("".join(letters[i] for i in pick) for pick in picks)]


DATA = {
    "dense": (VECTORS, hybrid),
    "shifted": (DISTANCES, lambda seed, n: hybrid(seed, n) + 1e6 * (np.arange(12) % 2)),
    "strings": (STRINGS, words),
}
CASES = [
    pytest.param((kernel, formula, make), id=f"{name}-{type(kernel).__name__}")
    for name, (cases, make) in DATA.items()
    for kernel, formula in cases
]
N, M = 70, 9


@pytest.fixture(scope="module", params=CASES)
def case(request):
    """A kernel, two sets of samples, and the right values within the first and between the two."""
    kernel, formula, make = request.param
    X, Z = make(0, N), make(1, M)
    if isinstance(formula, gp.Kernel):
        return kernel, X, Z, formula(X - X[1]), formula(X - X[1], Z - X[1])
    K, between = (np.array([[formula(x, z) for z in W] for x in X], float) for W in (X, Z))
    return kernel, X, Z, K, between


@pytest.fixture(autouse=True)
def lists_however_few(monkeypatch):
    """These data are too narrow to be packed as lists otherwise, and both packings need testing."""
    monkeypatch.setattr(points, "LISTS_OVERHEAD", 0)


def assert_close(found, right, tol=1e-10):
    np.testing.assert_allclose(found, right, rtol=0, atol=tol * max(abs(right).max(initial=0), 1))


def containers(X):
    return [X, np.array(X, object)] if isinstance(X, list) else [X, sparse.csr_array(X)]


def test_every_public_kernel_is_here():
    present = {
        type(part)
        for kernel, _ in VECTORS + STRINGS
        for part in (kernel, *kernel.get_params().values())
    }
    public = {getattr(kernels, name) for name in kernels.__all__}
    assert public - present == {Kernel, kernels.KernelCheck, check_kernel}


def test_values(case):
    kernel, X, Z, K, between = case
    for rows, columns in itertools.product(containers(X), containers(Z)):
        assert_close(kernel(rows, columns), between)
    for rows in containers(X):
        assert_close(kernel(rows, rows), K)
        assert_close(kernel.diag(rows), K.diagonal())
    assert_close(kernel(X[5:6], Z[3:4]), between[5:6, 3:4])
    assert check_kernel(kernel, X).passed != isinstance(kernel, Sigmoid)


def test_copies(case):
    kernel, X, Z, _, between = case
    written = (
        eval(repr(kernel), vars(kernels) | globals() | {"inf": np.inf})
        if "<" not in repr(kernel)
        else kernel
    )
    for copy in clone(kernel), pickle.loads(pickle.dumps(kernel)), written:
        assert_close(copy(X, Z), between)
        assert copy.formula() == kernel.formula()
    latex = kernel._repr_mimebundle_()["text/latex"]
    assert latex.count("{") == latex.count("}") and latex.count("$") == 2


def test_gram(case):
    kernel, X, Z, K, between = case
    random = np.random.default_rng(0)
    gram = kernel.gram(kernel.samples(containers(X)[1]))
    chosen = random.permutation(N)[:40]
    views = [
        (gram, K),
        (gram.rough, K),
        (gram.against(kernel.samples(Z)), between),
        (Submatrix(gram, chosen), K[np.ix_(chosen, chosen)]),
        (Submatrix(gram, chosen).rough, K[np.ix_(chosen, chosen)]),
    ]
    for (view, right), height, width in zip(
        views, [300, 5, 70, 1, 33], [3, 300, 65, 9, 1], strict=True
    ):
        assert view.shape == right.shape
        rows = random.integers(right.shape[0], size=height)
        columns = random.integers(right.shape[1], size=width)
        part, tol = right[np.ix_(rows, columns)], max(4 * view.block_rounding, 1e-10)
        block = view.block(rows, columns)
        assert block.dtype == view.dtype
        assert_close(block / abs(K).max(), part / abs(K).max(), tol)
        weights = random.normal(size=height)
        sums = view.apply(weights, rows, columns)
        assert_close(sums / abs(K).max(), weights @ part / abs(K).max(), tol * height)
        assert not view.apply(np.empty(0), rows[:0], columns).any()
        if right is not between:
            assert_close(view.diagonal(), right.diagonal())
    assert gram.rough.rough is gram.rough
    assert np.linalg.matrix_rank(K) <= gram.rank
    if 2 * gram.rank < N:
        features = gram.features(chosen)
        if features is None:
            features = factorise(gram, gram.rank, accuracy=0)[chosen]
        assert_close(features @ features.T, K[np.ix_(chosen, chosen)])


def test_a_machine_agrees_with_libsvm_on_the_right_matrix(case):
    kernel, X, Z, K, between = case
    y = np.arange(N) % 3 == 0
    right = svm.SVC(kernel="precomputed", C=0.5, tol=1e-8).fit(K, y)
    beta, kept = right.dual_coef_[0], right.support_
    dual = abs(beta).sum() - beta @ K[np.ix_(kept, kept)] @ beta / 2
    for rows, columns in zip(containers(X), containers(Z)[::-1], strict=True):
        model = SVC(kernel=kernel, C=0.5, tol=1e-7).fit(rows, y)
        assert model.certificate_.converged
        assert model.certificate_.dual == pytest.approx(dual, rel=1e-5)
        expansion = dense(model.dual_coef_)[0] @ between[model.support_] + model.intercept_
        assert_close(model.decision_function(columns), expansion, 1e-8)


@pytest.mark.parametrize("kernel", [Linear(), RBF(0.3), Sigmoid(0.1, 1)], ids=repr)
def test_a_sparse_matrix_with_no_entries_is_all_zeros(kernel):
    X, Z = np.arange(1.0, 13).reshape(4, 3) / 9, sparse.csr_array((2, 3))
    rows = as_rows(Z)._replace(values=np.ones(6))  # what lies beyond its end must not be read
    found = kernel.gram(X).against(rows).block(np.arange(4), np.arange(2))
    assert_close(found, kernel(X, Z.toarray()))
    assert_close(kernel(X, Z), found)
