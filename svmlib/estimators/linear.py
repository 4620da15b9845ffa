"""The two linear machines, which keep w itself and so scale to many rows and many features."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from svmlib.arrays import Floats, as_csr, as_dense
from svmlib.estimators.base import whole_or_nothing
from svmlib.estimators.inputs import CLASS_WEIGHT, check_labels, check_targets
from svmlib.estimators.linear_base import LinearMachine


class LinearSVC(ClassifierMixin, LinearMachine):
    r"""A linear support vector classifier, for many rows and for many sparse features.

    .. math::

        \min_{\mathbf{w}, b}\ \tfrac12 \|\mathbf{w}\|^2
        + C \sum_i \max\bigl(0,\ 1 - y_i (\mathbf{w} \cdot \mathbf{x}_i + b)\bigr)^p

    The hinge has :math:`p = 1` and the squared hinge :math:`p = 2`. The L1 penalty puts
    :math:`\|\mathbf{w}\|_1` in place of the first term. The intercept is not penalised, so
    shifting the features only moves it. Each of three or more classes is trained against the rest.

    Derived in :ref:`chapter-beyond`.

    Parameters
    ----------
    penalty : {"l2", "l1"}
        L1 sets many weights to exactly zero. It needs the squared hinge.
    loss : {"squared_hinge", "hinge"}
        With ``"hinge"`` this is the problem of ``SVC(kernel="linear")``.
    dual : "auto" or bool
        Whether to begin with coordinate ascent on the dual. Newton's method finishes what that
        leaves, so the choice affects the time and not the optimum.
    tol : float
        The bound on the KKT violation, and on the duality gap as a share of the objective.
    C : float
        The price of the loss.
    multi_class : "ovr"
        ``"crammer_singer"`` is refused.
    fit_intercept : bool
        If false, :math:`b = 0`.
    intercept_scaling : 1
        Any other value is refused, for the intercept has no penalty to weaken.
    class_weight : dict, "balanced" or None
        Multiplies the weight of each class's rows, in every machine.
    verbose : int
        Show a progress bar.
    random_state : int, RandomState or None
        Seeds the order of coordinate ascent. ``None`` is the same as 0.
    max_iter : int
        The most Newton steps and passes of coordinate ascent, together, for one machine. Passes
        may take half of it, up to 500. Beyond 500, every further 500 count as one.
    warm_start : bool
        Begin from the last fit, such as the one for a nearby ``C``.
    n_jobs : int or None
        Threads that train machines side by side, and predict. ``None`` takes as many as BLAS would.

    Attributes
    ----------
    coef_, intercept_, classes_, n_iter_
        As in scikit-learn.
    dual_coef_ : sparse array of shape (machines, training rows)
        The signed multipliers :math:`\beta_i = y_i \alpha_i` behind the certificate.
    certificate_ : Certificate
        ``kkt_violation`` is the furthest that any :math:`f(\mathbf{x}_i)` lies from where its
        multiplier allows, or the error in :math:`\mathbf{w} = \sum_i \beta_i \mathbf{x}_i`
        relative to the size of its terms, whichever is larger. Under L1 the latter is the error in
        :math:`\sum_i \beta_i x_{ij} = \operatorname{sign} w_j` beyond that sum's rounding, over
        the weights in use.
    certificates_ : list of Certificate
        One for each machine.

    Examples
    --------
    >>> from svmlib import LinearSVC
    >>> X, y = [[1, 1], [2, 2], [2, 1], [3, 2]], [1, 1, 0, 0]
    >>> model = LinearSVC(loss="hinge", C=10).fit(X, y)
    >>> model.coef_.round(6), model.intercept_.round(6)
    (array([[-2.,  2.]]), array([1.]))
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **LinearMachine._parameter_constraints,
        "penalty": [StrOptions({"l1", "l2"})],
        "loss": [StrOptions({"hinge", "squared_hinge"})],
        "multi_class": [StrOptions({"ovr", "crammer_singer"})],
        "class_weight": CLASS_WEIGHT,
    }
    penalty: str
    multi_class: str
    class_weight: Any

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: bool | str = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Any = None,
        verbose: int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @whole_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on samples ``X`` with labels ``y``. A weight counts a row that many times."""
        l1 = self.penalty == "l1"
        if self.multi_class != "ovr":
            raise ValueError("multi_class='crammer_singer' is not supported. Use 'ovr'.")
        if l1 and self.loss == "hinge":
            raise ValueError(
                "penalty='l1' is not supported with loss='hinge'. Use 'squared_hinge'."
            )
        if l1 and self.dual not in ("auto", False):
            raise ValueError("penalty='l1' is not supported with dual=True. Use 'auto'.")
        X, weights = self._check(X, sample_weight)
        classes, codes, factors = check_labels(y, weights, self.class_weight)
        positives = range(len(classes)) if len(classes) > 2 else [1]

        def bounds(m: int) -> tuple[Floats, Floats]:
            positive = codes == positives[m]
            return np.where(positive, 1.0, -np.inf), np.where(positive, np.inf, -1.0)

        self._fit(X, weights * np.append(factors, 0.0)[codes], len(positives), bounds, l1)
        self.classes_ = classes
        self._warn_unless_converged()
        return self

    def decision_function(self, X: Any) -> Floats:
        """The margin ``f(x)``, positive for ``classes_[1]``. With more classes, one for each."""
        values = self._values(X)
        return values.ravel() if values.shape[1] == 1 else values

    def predict(self, X: Any) -> Any:
        """The class whose margin is largest."""
        values = self.decision_function(X)
        return self.classes_[(values > 0).astype(np.intp) if values.ndim == 1 else values.argmax(1)]

    @property
    def estimators_(self) -> list[Self]:
        """Each class's machine as an ordinary fitted model, with classes ``False`` and ``True``."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return [self]
        return [self._binary(m) for m in range(len(self.classes_))]

    def _binary(self, m: int) -> Self:
        model = clone(self).set_params(class_weight=None)
        vars(model).update({name: value for name, value in vars(self).items() if name[-1] == "_"})
        row = self.dual_coef_[[m]]
        model.coef_ = self.coef_[[m]]
        model._multipliers = (row.data, row.indices, row.indptr), row.shape
        model.intercept_ = self.intercept_[[m]] if np.ndim(self.intercept_) else 0.0
        model.certificate_, model.certificates_ = self.certificates_[m], [self.certificates_[m]]
        model.classes_ = np.array([False, True])
        return model

    def sparsify(self) -> Self:
        """Keep ``coef_`` as a sparse matrix, which saves memory under the L1 penalty."""
        check_is_fitted(self)
        self.coef_ = as_csr(self.coef_)
        return self

    def densify(self) -> Self:
        """Keep ``coef_`` as an array again."""
        check_is_fitted(self)
        self.coef_ = as_dense(self.coef_)
        return self


class LinearSVR(RegressorMixin, LinearMachine):
    r"""Linear support vector regression, for many rows and for many sparse features.

    .. math::

        \min_{\mathbf{w}, b}\ \tfrac12 \|\mathbf{w}\|^2 + C \sum_i
        \max\bigl(0,\ |y_i - \mathbf{w} \cdot \mathbf{x}_i - b| - \varepsilon\bigr)^p

    The intercept is not penalised, so shifting the features or the targets only moves it. The
    attributes are those of :class:`LinearSVC`, less the ones about classes.

    Derived in :ref:`chapter-beyond`.

    Parameters
    ----------
    epsilon : float
        The tube's half-width, in the units of ``y``.
    loss : {"epsilon_insensitive", "squared_epsilon_insensitive"}
        :math:`p = 1` or :math:`p = 2`.
    tol, C, fit_intercept, intercept_scaling, dual
        As in :class:`LinearSVC`.
    verbose, random_state, max_iter, warm_start, n_jobs
        As in :class:`LinearSVC`.

    Examples
    --------
    >>> from svmlib import LinearSVR
    >>> model = LinearSVR().fit([[0], [1], [2]], [1000, 1001, 1002])
    >>> model.coef_.round(6), model.intercept_.round(6)
    (array([1.]), array([1000.]))
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **LinearMachine._parameter_constraints,
        "epsilon": [Interval(Real, 0, None, closed="left")],
        "loss": [StrOptions({"epsilon_insensitive", "squared_epsilon_insensitive"})],
    }
    epsilon: float

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: str = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: bool | str = "auto",
        verbose: int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @whole_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on samples ``X`` with targets ``y``. A weight counts a row that many times."""
        X, weights = self._check(X, sample_weight)
        y = check_targets(y, len(weights))
        self._fit(X, weights, 1, lambda _: (y - self.epsilon, y + self.epsilon))
        self.coef_ = self.coef_[0]
        self._warn_unless_converged()
        return self

    def predict(self, X: Any) -> Floats:
        """``f(x)`` for each sample."""
        return self._values(X)
