"""Large batches are first predicted in float32, which must never change a label."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification

from svmlib import SVC, NuSVC, OneClassSVM
from svmlib.estimators.multiclass import Scheme
from svmlib.kernels import products


def fitted(model, classes):
    X, y = make_classification(1500, 12, n_informative=8, n_classes=classes, random_state=0)
    return model.fit(X, y), X


def by_values(model, X):
    """The labels that the float64 values of ``decision_function`` call for."""
    values = model.decision_function(X)
    if isinstance(model, OneClassSVM):
        return np.where(values >= 0, 1, -1)
    if values.ndim == 1:
        return (values > 0).astype(int)
    return (values if model.break_ties or model.multi_class == "ovr" else values.round()).argmax(1)


def astride_the_boundary(model, X):
    """Pairs of samples a hair's breadth apart, whose labels differ."""
    labels = by_values(model, X)
    differ = (labels[:-1] != labels[1:]).nonzero()[0][:60]
    near, far = X[differ], X[differ + 1]
    for _ in range(26):
        middle = (near + far) / 2
        same = (by_values(model, middle) == labels[differ])[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    return np.vstack([near, far])


@pytest.fixture
def entries(monkeypatch):
    """Counts the kernel's entries, by the bytes of each."""
    counts, sweep = [], products.sweep

    def counting(gathered, targets, columns, first, last, *rest):
        counts.append((gathered.itemsize, len(gathered) * (last - first)))
        sweep(gathered, targets, columns, first, last, *rest)

    monkeypatch.setattr(products, "sweep", counting)
    return counts


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (SVC(), 2),
        (SVC(kernel="poly", coef0=1), 2),
        (NuSVC(), 2),
        (OneClassSVM(), 2),
        (SVC(), 5),
        (SVC(break_ties=True), 5),
        (SVC(multi_class="ovr"), 5),
    ],
)
def test_labels_are_those_of_float64_even_on_the_boundary(model, classes, container, entries):
    model, X = fitted(model, classes)
    Z = np.vstack([X, astride_the_boundary(model, X), X, X])
    expected = by_values(model, Z)
    entries.clear()
    assert np.array_equal(model.predict(container(Z)), expected)
    single, double = (sum(n for size, n in entries if size == each) for each in (4, 8))
    assert 0 < 5 * double < single


def test_samples_that_overflow_float32_are_still_predicted_or_refused():
    model, X = fitted(SVC(kernel="poly"), 2)
    Z = np.vstack([X, X, X[:50] * 1e15, X[:50] * 1e45])
    assert np.array_equal(model.predict(Z), by_values(model, Z))
    with pytest.raises(ValueError, match="overflow on X"):
        model.predict(np.vstack([Z, X[:1] * 1e120]))


def test_float32_is_given_up_where_it_settles_few(entries):
    model, X = fitted(SVC(n_jobs=1), 2)
    Z = np.tile(astride_the_boundary(model, X), (80, 1))
    expected = by_values(model, Z)
    entries.clear()
    assert np.array_equal(model.predict(Z), expected)
    single, double = (sum(n for size, n in entries if size == each) for each in (4, 8))
    assert 0 < 3 * single < double


@pytest.mark.parametrize(("classes", "one_vs_rest"), [(3, False), (6, False), (4, True)])
def test_no_move_within_the_lead_changes_the_winner(classes, one_vs_rest):
    rng, scheme = np.random.default_rng(0), Scheme(classes, one_vs_rest)
    values = rng.normal(size=(2000, scheme.machines))
    winners = scheme.scores(values).argmax(axis=1)
    leads = scheme.lead(values, winners)

    def overturned(share):
        moves = share * leads[:, None] * rng.choice([-1, 1], values.shape)
        return (scheme.scores(values + moves).argmax(axis=1) != winners)[leads > 0].any()

    assert not any(overturned(0.999) for _ in range(10))
    assert overturned(1.001)
