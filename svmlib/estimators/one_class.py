"""Novelty detection."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OutlierMixin

from svmlib.arrays import Floats, Indices
from svmlib.estimators.base import NU, whole_or_nothing
from svmlib.estimators.formulations import Novelty
from svmlib.estimators.kernel_machine import KernelMachine


class OneClassSVM(OutlierMixin, KernelMachine):
    r"""A region that holds all but a share :math:`\nu` of the data.

    .. math::

        \min_{\mathbf{w}, \rho}\ \tfrac12 \|\mathbf{w}\|^2 - \nu n \rho
        + \sum_i \max(0,\ \rho - \mathbf{w} \cdot \phi(\mathbf{x}_i))

    Derived in :ref:`chapter-regression`.

    Parameters
    ----------
    nu : float
        At most this share of the training weight is flagged.
    kernel, degree, gamma, coef0, shrinking, tol, cache_size
        As in :class:`SVC`.
    verbose, max_iter, solver, warm_start, n_jobs
        As in :class:`SVC`.

    Attributes
    ----------
    offset_ : ndarray
        :math:`\rho`, less just enough that points on the boundary are inliers. The other
        attributes are those of :class:`SVR`.

    Examples
    --------
    >>> from svmlib import OneClassSVM
    >>> OneClassSVM(nu=0.2, gamma=0.1).fit([[0], [1], [2]]).predict([[1], [9]])
    array([ 1, -1])
    """

    _relief = ""
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KernelMachine._parameter_constraints,
        "nu": NU,
    }
    nu: float

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        solver: str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _formulation(self) -> Novelty:
        return Novelty(float(self.nu))

    @whole_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train on samples ``X``. ``y`` is ignored, and a weight counts a row that many times."""
        X, weights = self._check(X, sample_weight)
        self._fit_one(X, np.zeros(len(weights)), weights)
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: Any) -> Floats:
        """Positive inside the region, and negative outside."""
        return self._evaluate(X, np.ravel)

    def score_samples(self, X: Any) -> Floats:
        """:meth:`decision_function` plus ``offset_``."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> Indices:
        """1 for an inlier and -1 for an outlier."""
        inside = self._evaluate(X, lambda f: np.intp(f[:, 0] >= 0), lambda f, _: abs(f[:, 0]))
        return 2 * inside - 1
