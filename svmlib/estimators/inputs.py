"""Checking what the caller hands to ``fit`` and ``predict``. Nothing here modifies it."""

import copy
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_array, column_or_1d
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_n_features,
    _check_sample_weight,
    _check_y,
    validate_data,
)

from svmlib import kernels
from svmlib.arrays import Floats, Indices, Samples
from svmlib.compiling import compiled
from svmlib.kernels.base import Kernel, as_samples, as_vectors
from svmlib.kernels.rows import Rows, as_rows
from svmlib.kernels.standard import COEF0, DEGREE, GAMMA
from svmlib.vectorising import unsigned

N_JOBS = [
    None,
    Interval(Integral, 1, None, closed="left"),
    Interval(Integral, None, -1, closed="right"),
]
CLASS_WEIGHT = [StrOptions({"balanced"}), dict, None]
KERNEL_PARAMETERS = {
    "kernel": [
        StrOptions({"linear", "poly", "rbf", "laplacian", "sigmoid", "precomputed"}),
        callable,
    ],
    "degree": DEGREE,
    "gamma": [StrOptions({"scale", "auto"}), *GAMMA],
    "coef0": COEF0,
}


def check_samples(estimator: Any, X: Any, reset: bool, kernel: Any = "linear") -> Samples:
    """``X`` in the form that ``kernel`` reads. Records or checks the features' names and number."""
    if isinstance(kernel, Kernel):
        samples = kernel.samples(X)
    elif callable(kernel):
        samples = as_samples(X)
    elif kernel == "precomputed" and not (type(X) is np.ndarray and X.dtype == np.float64):
        samples = check_array(X, dtype=[np.float64, np.float32], input_name="X")
    else:
        samples = as_vectors(X)
    nameless = X is samples or type(X) is np.ndarray
    if nameless and samples.ndim == 2 and not hasattr(estimator, "feature_names_in_"):
        _check_n_features(estimator, X, reset)  # looking for names takes a fifth of a prediction
    elif samples.ndim == 2:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    elif not len(samples):
        raise ValueError("X has no samples.")
    elif reset:  # these samples have no columns, whatever the last fit's had
        vars(estimator).pop("feature_names_in_", None)
        vars(estimator).pop("n_features_in_", None)
    return samples


def one_per_sample(y: Any, n: int) -> Any:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iubf"
    if not (plain and np.isfinite(y).all()):
        column = column_or_1d(y, warn=True)
        if column.dtype.kind == "O" or (column.dtype.kind == "U" and not hasattr(y, "dtype")):
            _check_objects(np.asarray(y, object).ravel())  # numpy would turn a NaN into "nan"
        y = _check_y(column)
    if len(y) != n:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n} and {len(y)}.")
    return y


def _check_objects(y: Any) -> None:
    """Refuse None, NaN and pandas' NA, which are not a class or a target of their own."""
    for row, value in enumerate(y):
        if value is None or ((same := value == value) is not True and same is not np.True_):
            raise ValueError(f"Input y contains NaN or a missing value: row {row} is {value!r}.")


def check_targets(y: Any, n: int) -> Floats:
    """The ``n`` finite targets of a regression."""
    y = one_per_sample(y, n)
    return y.astype(np.float64) if y.dtype.kind in "iubf" else one_per_sample(y.astype(float), n)


def check_weights(sample_weight: Any, X: Samples) -> Floats:
    """One finite, non-negative weight for each sample, not all zero."""
    n = X.shape[0]
    if sample_weight is None:
        return np.ones(n)
    weights = _check_sample_weight(
        sample_weight, np.empty(n), dtype=np.float64, ensure_non_negative=True
    )
    if not (weights.any() and np.isfinite(weights).all()):
        raise ValueError("sample_weight must be finite, and not zero for every sample.")
    return weights


def check_labels(y: Any, weights: Floats, class_weight: Any) -> tuple[Any, Indices, Floats]:
    """The classes, each sample's place among them, and each class's weight.

    A weight of zero equals deleting: a class with no weight is left out, and its samples get -1.
    """
    y = one_per_sample(y, len(weights))
    if y.dtype.kind == "O" and (kinds := {type(v).__name__ for v in y if not isinstance(v, str)}):
        raise ValueError(
            f"Unknown label type: y has dtype object and holds {', '.join(sorted(kinds))}. "
            "Convert it with y.astype(int) or y.astype(str)."
        )
    classes, codes = np.unique(y, return_inverse=True)
    kind = y.dtype.kind
    discrete = kind in "iubUO" or (kind == "f" and (classes == np.rint(classes)).all())
    if not discrete or 2 * len(classes) > len(y) > 20:
        check_classification_targets(y)  # refuses a quantity, and warns of what looks like one
    totals = np.bincount(codes, weights)
    factors = np.ones(len(classes))
    if class_weight == "balanced":
        np.divide(totals.sum() / np.count_nonzero(totals), totals, out=factors, where=totals > 0)
    elif class_weight is not None:
        factors = _class_factors(class_weight, classes.tolist())
    kept = totals * factors > 0
    if kept.sum() < 2:
        reason = "" if kept.all() else " with a weight above zero"
        raise ValueError(
            f"The number of classes has to be greater than one; got {kept.sum()} class{reason}."
        )
    if not kept.all():
        codes = np.where(kept, kept.cumsum() - 1, -1)[codes]
    return classes[kept], codes, factors[kept]


def _class_factors(class_weight: dict[Any, float], classes: list[Any]) -> Floats:
    """Each class's factor. A key may name an absent class only if every class has a key."""
    # scikit-learn's compute_class_weight looks the label "1" up as the number 1, and misses it.
    unweighted = [label for label in classes if label not in class_weight]
    if unweighted and len(classes) - len(unweighted) < len(class_weight):
        unknown = [key for key in class_weight if key not in classes]
        raise ValueError(
            f"The classes, {unweighted}, are not in class_weight, and its keys {unknown} are not "
            "classes of y."
        )
    factors = np.array([class_weight.get(label, 1) for label in classes], float)
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(f"class_weight must be finite and not negative; got {class_weight}.")
    return factors


def resolve_kernel(
    estimator: Any, X: Samples, weights: Floats
) -> Kernel | Callable[..., Any] | str:
    """The estimator's kernel as an object with a numeric γ, or its function, or "precomputed"."""
    kernel, gamma = estimator.kernel, estimator.gamma
    if isinstance(kernel, type):
        raise ValueError(f"kernel is the class {kernel.__name__}. Pass {kernel.__name__}().")
    if isinstance(kernel, Kernel):
        kernel.check_parameters()
        named = kernel.for_columns(getattr(estimator, "feature_names_in_", None))
        return copy.deepcopy(named)  # so that set_params cannot change a fitted model
    if callable(kernel) or kernel == "precomputed":
        return kernel
    if kernel == "linear":
        return kernels.Linear()
    if isinstance(gamma, str):
        rows = as_rows(X)
        variance = _variance(rows, weights) if gamma == "scale" else 1.0
        gamma = 1 / (rows.width * variance) if variance else 1.0
        if not 0 < gamma < np.inf:
            raise ValueError("The variance of X overflows or underflows. Scale the features.")
    if kernel == "poly":
        return kernels.Polynomial(estimator.degree, gamma, estimator.coef0)
    if kernel == "sigmoid":
        return kernels.Sigmoid(gamma, estimator.coef0)
    return kernels.RBF(gamma) if kernel == "rbf" else kernels.Laplacian(gamma)


@compiled
def _variance(rows: Rows, weights: Floats) -> float:
    """The variance of all entries, with each row counted as often as its weight says."""
    mean = spread = 0.0
    for _ in range(3):  # again about the mean, if that would cancel
        total = shift = spread = 0.0
        for i in range(len(weights)):
            zeros, first, second = float(rows.width), 0.0, 0.0
            for k in range(rows.starts[i], rows.stops[i]):
                value = rows.values[unsigned(k)]
                filled = np.ceil(min(abs(value), 1.0))  # value != 0, without a branch
                deviation = value - mean * filled  # zeros are counted apart, stored or not
                zeros, first = zeros - filled, first + deviation
                second += deviation * deviation  # for ** numba would compile a function
            total += weights[i] * rows.width
            shift += weights[i] * (first - zeros * mean)
            spread += weights[i] * (second + zeros * (mean * mean))
        shift, spread = shift / total, spread / total
        if shift * shift <= 0.9 * spread:
            return spread - shift * shift
        mean += shift
    return spread
