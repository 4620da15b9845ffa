"""Between a fitted estimator and the contents of its file."""

import dataclasses
import math
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from svmlib import kernels
from svmlib.arrays import Indices, as_csr, as_dense
from svmlib.estimators.multiclass import scheme_for
from svmlib.estimators.one_class import OneClassSVM
from svmlib.estimators.svc import SVC, NuSVC
from svmlib.estimators.svr import SVR, NuSVR
from svmlib.io.contents import KERNEL_TYPES, LABELS, Contents
from svmlib.solvers.certificate import Certificate

ESTIMATORS: dict[str, Any] = {
    "c_svc": SVC,
    "nu_svc": NuSVC,
    "one_class": OneClassSVM,
    "epsilon_svr": SVR,
    "nu_svr": NuSVR,
}
KERNELS: dict[str, Any] = {
    "linear": kernels.Linear,
    "polynomial": kernels.Polynomial,
    "rbf": kernels.RBF,
    "sigmoid": kernels.Sigmoid,
}
#: All that can be said of the optimum without the training data.
UNCERTIFIED = Certificate(math.inf, -math.inf, math.inf, converged=False)


def from_estimator(model: Any) -> Contents:
    """The contents of the model's file, or a ``ValueError`` that says why it can have none."""
    if any(kind.__name__ in ("LinearSVC", "LinearSVR") for kind in type(model).__mro__):
        return _from_linear(model)
    svm_type = next((name for name, kind in ESTIMATORS.items() if isinstance(model, kind)), None)
    if svm_type is None:
        _refuse_kind(model)
    check_is_fitted(model)
    kernel_type = _kernel_type(model.kernel_)
    parameters = {
        name: (int if name == "degree" else float)(getattr(model.kernel_, name))
        for name in KERNEL_TYPES[kernel_type]
    }
    precomputed = kernel_type == "precomputed"
    vectors = model.support_ if precomputed else sparse.csr_array(model.support_vectors_)
    # A loaded model has seen no rows. Once it is fitted again, its file's lines no longer apply.
    kept = {} if model.shape_fit_[0] else model._libsvm_lines
    rho, coefficients = -model.intercept_, as_dense(model.dual_coef_)
    contents = Contents(svm_type, kernel_type, parameters, rho, coefficients, vectors, kept)
    if not is_classifier(model):
        return contents
    labels = _labels(model, one_vs_rest=model.multi_class_ == "ovr")
    calibrated = model.probability and len(model.probA_)
    contents.probability = {"probA": model.probA_, "probB": model.probB_} if calibrated else {}
    contents.label, contents.nr_sv = labels, model.n_support_
    # With the greater of two labels first, LIBSVM's decision values have svmlib's sign.
    order = labels[::-1] if len(labels) == 2 else labels
    return _swap_binary_sign(contents).in_order(kept.get("label", order))


def _from_linear(model: Any) -> Contents:
    """``w`` as a support vector of coefficient 1, and the origin as one that balances it."""
    check_is_fitted(model)
    labels = _labels(model, one_vs_rest=True) if is_classifier(model) else None
    w = as_dense(model.coef_).ravel()
    vectors = sparse.csr_array(np.outer([1, 0], w))
    coefficients = np.array([[1.0, -1.0]])
    rho = -np.ravel(model.intercept_)
    if labels is None:
        return Contents("epsilon_svr", "linear", {}, rho, coefficients, vectors, {})
    counts = np.ones(2, int)
    return Contents("c_svc", "linear", {}, rho, coefficients, vectors, {}, labels[::-1], counts)


def _refuse(what: str, remedy: str) -> NoReturn:
    raise ValueError(f"A LIBSVM model file cannot hold {what}. {remedy}, or use pickle.")


def _refuse_kind(model: Any) -> NoReturn:
    if isinstance(model, Pipeline):
        _refuse("a Pipeline", "Save its last step, model[-1], and give that transformed data")
    what = f"a {type(model).__module__}.{type(model).__name__}"
    if hasattr(model, "best_estimator_"):
        _refuse(what, "Save its best_estimator_")
    _refuse(what, "Pass one of svmlib's fitted machines as the first argument")


def _kernel_type(kernel: Any) -> str:
    if isinstance(kernel, str):
        return kernel
    for name, kind in KERNELS.items():
        if type(kernel) is kind:  # a subclass may compute something else
            return name
    _refuse(
        f"the kernel {getattr(kernel, '__name__', kernel)}",
        "Fit with kernel='linear', 'poly', 'rbf', 'sigmoid' or 'precomputed'",
    )


def _labels(model: Any, one_vs_rest: bool) -> Indices:
    labels = model.classes_.tolist()
    for label in labels:
        if not (isinstance(label, Real) and label % 1 == 0 and int(float(label)) in LABELS):
            _refuse(
                f"the label {label!r}, only 32-bit whole numbers",
                "Encode the labels (LabelEncoder) and fit again",
            )
    if one_vs_rest and len(labels) > 2:
        _refuse(f"{len(labels)} one-vs-rest machines", "Fit an SVC with multi_class='ovo'")
    return np.array(labels, np.int64)


def _swap_binary_sign(contents: Contents) -> Contents:
    """A pair's machine is positive for its first class, but a two-class model for its second."""
    if len(contents.label) != 2:
        return contents
    return dataclasses.replace(contents, rho=-contents.rho, coefficients=-contents.coefficients)


def to_estimator(contents: Contents, n_features: int | None) -> Any:
    """A fitted estimator, in which whatever the file lacks is marked as unknown."""
    kernel_type, parameters = contents.kernel_type, contents.kernel_parameters
    name = "poly" if kernel_type == "polynomial" else kernel_type
    model = ESTIMATORS[contents.svm_type](kernel=name, **parameters)
    model.set_params(**dict.fromkeys(model.get_params().keys() & {"C", "nu", "epsilon"}, math.nan))
    model._libsvm_lines = contents.probability
    if is_classifier(model):
        model._libsvm_lines = {"label": contents.label}
        contents = _swap_binary_sign(contents.in_order(np.sort(contents.label)))
    if kernel_type == "linear" and contents.svm_type != "one_class":
        contents = _balanced(contents)

    vectors, total = contents.vectors, contents.vectors.shape[0]
    precomputed = kernel_type == "precomputed"
    width = int(vectors.max(initial=0)) + 1 if precomputed else vectors.shape[1]
    if n_features is not None:
        check_scalar(n_features, "n_features", Integral)
        if n_features < width:
            raise ValueError(f"n_features is {n_features}, but the model uses {width} features.")
        width = model.n_features_in_ = int(n_features)
    if precomputed:
        # There are no vectors, but their width says how many columns X needs.
        model.support_vectors_ = as_csr((0, width))
        model.kernel_ = kernel_type
        model.support_ = vectors.astype(np.int32)
    else:
        vectors.resize(total, width)
        model.support_vectors_ = as_csr(vectors)
        model.kernel_ = KERNELS[kernel_type](**parameters)
        model.support_ = np.full(total, -1, np.int32)
    model.dual_coef_, model.intercept_ = contents.coefficients.copy(), -contents.rho
    model.shape_fit_ = 0, width
    model.certificate_, model.fit_status_ = UNCERTIFIED, 1
    model.n_support_, model.n_iter_ = np.array([total], np.int32), 0
    if isinstance(model, OneClassSVM):
        model.offset_ = contents.rho
    if is_classifier(model):
        _describe_classes(model, contents)
    return model


def _describe_classes(model: Any, contents: Contents) -> None:
    machines = len(contents.rho)
    model.classes_ = contents.label
    model.class_weight_ = np.full(len(contents.label), math.nan)
    model.n_support_ = contents.nr_sv.astype(np.int32)
    model.n_iter_ = np.zeros(machines, np.int32)
    model.multi_class_ = "ovo"
    model.certificates_ = [UNCERTIFIED] * machines
    model.probability = bool(contents.probability)
    model.probA_ = contents.probability.get("probA", np.empty(0))
    model.probB_ = contents.probability.get("probB", np.empty(0))


def _balanced(contents: Contents) -> Contents:
    """The same linear machines, with coefficients that sum to zero as the estimators assume.

    Training gives such sums, but a file that was rounded, or reduced to its ``w``, may not. Then
    each class gets the origin as one more vector, which can take any coefficient.
    """
    packed, total = contents.coefficients, contents.vectors.shape[0]
    counts = contents.nr_sv if len(contents.nr_sv) else np.array([total])
    weights = scheme_for(len(packed) + 1, False).unpack(packed, counts)
    if (abs(weights.sum(axis=1)) <= 1e-12 * abs(weights).sum(axis=1)).all():
        return contents
    ends = counts.cumsum()
    excess = np.transpose([block.sum(axis=1) for block in np.split(packed, ends[:-1], axis=1)])
    origin = sparse.csr_array((1, contents.vectors.shape[1]))
    rows = np.insert(np.arange(total), ends, total)
    return dataclasses.replace(
        contents,
        coefficients=np.insert(packed, ends, -excess, axis=1),
        vectors=sparse.vstack([contents.vectors, origin], format="csr")[rows],
        nr_sv=contents.nr_sv + 1,
    )
