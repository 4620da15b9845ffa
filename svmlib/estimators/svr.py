"""The two kernel regressors."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import Interval

from svmlib.arrays import Floats
from svmlib.estimators.base import NU, POSITIVE, whole_or_nothing
from svmlib.estimators.formulations import NuRegression, Regression
from svmlib.estimators.inputs import check_targets
from svmlib.estimators.kernel_machine import KernelMachine


class KernelRegressor(RegressorMixin, KernelMachine):
    C: float

    @whole_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on samples ``X`` with targets ``y``. A weight counts a row that many times."""
        X, weights = self._check(X, sample_weight)
        self._fit_one(X, check_targets(y, len(weights)), weights)
        return self

    def predict(self, X: Any) -> Floats:
        """``f(x)`` for each sample."""
        return self._evaluate(X, np.ravel)


class SVR(KernelRegressor):
    r"""Support vector regression: errors within a tube are free, and others cost linearly.

    .. math::

        \min_{\mathbf{w}, b}\ \tfrac12 \|\mathbf{w}\|^2
        + C \sum_i \max(0,\ |y_i - f(\mathbf{x}_i)| - \varepsilon)

    Its attributes are those of a two-class :class:`SVC`, less the ones about classes.

    Derived in :ref:`chapter-regression`.

    Parameters
    ----------
    C : float
        The price of each unit outside the tube.
    epsilon : float
        The tube's half-width, in the units of ``y``.
    kernel, degree, gamma, coef0, shrinking, tol, cache_size
        As in :class:`SVC`.
    verbose, max_iter, solver, warm_start, n_jobs
        As in :class:`SVC`.

    Examples
    --------
    >>> from svmlib import SVR
    >>> SVR(kernel="linear", epsilon=0.5).fit([[0], [1], [2]], [0, 1, 2]).coef_
    array([[0.5]])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KernelMachine._parameter_constraints,
        "C": POSITIVE,
        "epsilon": [Interval(Real, 0, None, closed="left")],
    }
    epsilon: float

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        solver: str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _formulation(self) -> Regression:
        return Regression(float(self.C), float(self.epsilon))


class NuSVR(KernelRegressor):
    r"""Support vector regression that finds the tube's width from a share :math:`\nu`.

    .. math::

        \min_{\mathbf{w}, b, \varepsilon}\ \tfrac12 \|\mathbf{w}\|^2 + C \nu n \varepsilon
        + C \sum_i \max(0,\ |y_i - f(\mathbf{x}_i)| - \varepsilon)

    Its attributes are those of :class:`SVR`.

    Derived in :ref:`chapter-regression`.

    Parameters
    ----------
    nu : float
        At most this share of the weight lies outside the tube.
    C : float
        The price of each unit outside the tube.
    kernel, degree, gamma, coef0, shrinking, tol, cache_size
        As in :class:`SVC`.
    verbose, max_iter, solver, warm_start, n_jobs
        As in :class:`SVC`.

    Examples
    --------
    >>> from svmlib import NuSVR
    >>> model = NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[3]]).round(6)
    array([7.])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KernelMachine._parameter_constraints,
        "C": POSITIVE,
        "nu": NU,
    }
    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        solver: str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _formulation(self) -> NuRegression:
        return NuRegression(float(self.C), float(self.nu))
