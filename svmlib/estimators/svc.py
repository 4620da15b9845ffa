"""The two kernel classifiers."""

import math
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from svmlib.arrays import Floats
from svmlib.estimators.base import NU
from svmlib.estimators.classification import KernelClassifier
from svmlib.estimators.formulations import Classification, NuClassification, unit_of
from svmlib.estimators.multiclass import Scheme
from svmlib.estimators.training_set import TrainingSet


class SVC(KernelClassifier):
    r"""The support vector classifier.

    .. math::

        \min_{\mathbf{w}, b}\ \tfrac12 \|\mathbf{w}\|^2
        + C \sum_i \max(0,\ 1 - y_i f(\mathbf{x}_i))

    Derived in :ref:`chapter-soft-margin`.

    Parameters
    ----------
    C : float
        The price of slack. ``np.inf`` is the hard margin.
    kernel : {"rbf", "linear", "poly", "laplacian", "sigmoid", "precomputed"}, Kernel or callable
        A name, an object from :mod:`svmlib.kernels`, or a function ``kernel(X, Z)``.
    degree, gamma, coef0
        The parameters of a kernel given by name. ``gamma="scale"`` is ``1 / (d * X.var())`` and
        ``"auto"`` is ``1 / d``. A kernel object carries its own.
    shrinking : bool
        Whether to set aside points that are far from violating the optimality conditions.
    tol : float
        The largest violation of the KKT conditions to accept.
    cache_size : float
        Megabytes for stored kernel rows, and for an interior-point system.
    verbose : bool
        Whether to show a progress bar with the remaining gap.
    max_iter : int
        The most steps for each machine. With -1, a fit stops when it converges or cannot.
    solver : {"auto", "smo", "interior-point"}
        ``"auto"`` runs SMO with momentum. Where that is slow it adds Newton steps on the free
        multipliers, and if it still stalls it hands over to the interior-point method.
    warm_start : bool
        Whether to start from the last fit's multipliers, if it had as many rows.
    n_jobs : int or None
        Threads to use: by default as many as BLAS may, and one inside a joblib worker. The model
        does not depend on it.
    probability : bool
        Whether to fit Platt's sigmoid to five-fold margins, for :meth:`predict_proba`.
    class_weight : dict, "balanced" or None
        A factor on each class's sample weights.
    multi_class : {"ovo", "ovr"}
        A machine for each pair of classes, or for each class against the rest.
    decision_function_shape : {"ovr", "ovo"}
        A score for each class, or the margin of each pair.
    break_ties : bool
        Whether a tied vote goes to the larger summed margin, or else to the first class.
    random_state : int, RandomState or None
        Seeds the folds of ``probability``. ``None`` is the seed 0.

    Attributes
    ----------
    certificate_ : Certificate
        How close the fit is to the optimum. ``certificates_`` has one for each machine.
    classes_, class_weight_ : ndarray
        The labels that have any weight, and their factors.
    support_, support_vectors_, n_support_ : ndarray
        The support vectors' rows in ``X``, their values, and their number in each class.
    dual_coef_, intercept_ : ndarray
        The signed multipliers :math:`y_i \alpha_i` and :math:`b`, packed as in scikit-learn. Under
        one-vs-rest there is one row for each class.
    kernel_ : Kernel, callable or "precomputed"
        The kernel that was used, with a numeric ``gamma``.
    probA_, probB_ : ndarray
        Each machine's sigmoid, in LIBSVM's convention.
    n_iter_ : ndarray
        Each machine's steps.

    Examples
    --------
    >>> from svmlib import SVC
    >>> X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    >>> model = SVC(kernel="linear", C=float("inf")).fit(X, y)
    >>> model.coef_, model.intercept_
    (array([[0.5, 0.5]]), array([-2.]))
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KernelClassifier._parameter_constraints,
        "C": [Interval(Real, 0, None, closed="right")],
    }
    C: float

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = True,
        random_state: Any = None,
        multi_class: str = "ovo",
        solver: str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _formulation(self) -> Classification:
        return Classification(float(self.C))

    def _check_feasible(self, data: TrainingSet, weights: Floats, scheme: Scheme) -> None:
        if math.isinf(self.C) and (rows := data.contradiction()):
            raise ValueError(
                "C=inf asks for a hard margin, but the classes are not separable under any kernel: "
                f"rows {min(rows)} and {max(rows)} are one point with two labels. Use a finite C."
            )


class NuSVC(KernelClassifier):
    r"""The support vector classifier with a share :math:`\nu` in place of the price :math:`C`.

    .. math::

        \min_{\mathbf{w}, b, \rho}\ \tfrac12 \|\mathbf{w}\|^2 - \nu n \rho
        + \sum_i \max(0,\ \rho - y_i f(\mathbf{x}_i))

    The model and its certificate are divided by :math:`\rho`, so that the margin is at 1. Its
    attributes are those of :class:`SVC`.

    Derived in :ref:`chapter-regression`.

    Parameters
    ----------
    nu : float
        At most this share of the weight is inside the margin, and at least this share is on
        support vectors. It cannot exceed twice the smaller class's share.
    kernel, degree, gamma, coef0, shrinking, tol, cache_size
        As in :class:`SVC`.
    verbose, max_iter, solver, warm_start, n_jobs
        As in :class:`SVC`.
    probability, class_weight, multi_class, decision_function_shape, break_ties, random_state
        As in :class:`SVC`.

    Examples
    --------
    >>> from svmlib import NuSVC
    >>> X, y = [[0], [1], [3], [4]], [0, 0, 1, 1]
    >>> NuSVC(nu=0.5, kernel="linear").fit(X, y).support_
    array([1, 2], dtype=int32)
    """

    _relief = "raise nu, "
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KernelClassifier._parameter_constraints,
        "nu": NU,
    }
    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = True,
        random_state: Any = None,
        multi_class: str = "ovo",
        solver: str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _formulation(self) -> NuClassification:
        return NuClassification(float(self.nu))

    def _unit_of_weight(self, weights: Floats) -> float:
        return unit_of(weights)

    def _check_feasible(self, data: TrainingSet, weights: Floats, scheme: Scheme) -> None:
        totals = np.bincount(data.y, weights)
        positive = totals[scheme.positive]
        negative = totals[scheme.negative] if scheme.pairwise else totals.sum() - positive
        most = (2 * np.minimum(positive, negative) / (positive + negative)).min()
        if self.nu > most * (1 + 1e-14):
            raise ValueError(
                f"specified nu is infeasible: nu={self.nu:g}, but it cannot exceed twice the "
                f"smaller class's share of the weight. The feasible range is 0 < nu <= {most:.6g}."
            )
