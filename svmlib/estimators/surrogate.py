"""A classifier for any loss, trained by gradient descent."""

import warnings
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from svmlib import losses, parallel
from svmlib.arrays import Floats, Samples
from svmlib.estimators import inputs
from svmlib.estimators.base import POSITIVE, whole_or_nothing
from svmlib.estimators.expansion import Expansion, projections
from svmlib.estimators.training_set import TrainingSet
from svmlib.kernels.standard import Linear
from svmlib.solvers.descent import Descent, Risk, full_descent, minimise, stochastic_descent
from svmlib.solvers.spaces import KernelSpace, Space, WeightSpace

DEFAULT_PASSES = {"full": 10_000, "stochastic": 1000}


class SurrogateClassifier(ClassifierMixin, BaseEstimator):
    r"""Minimise any loss of the margin by gradient descent, linearly or with a kernel.

    .. math:: J = \tfrac12 \|\mathbf{w}\|^2 + C \sum_i \ell\bigl(y_i f(\mathbf{x}_i)\bigr)

    With the hinge this is the problem that :class:`SVC` solves, with the same ``C``. With
    cross-entropy it is logistic regression, with a ``C`` of ``C / ln 2``. The intercept is not
    penalised. More than two classes are trained one against the rest.

    Derived in :ref:`chapter-hinge`.

    Parameters
    ----------
    loss : str or svmlib.losses.Loss
        ``"hinge"``, ``"squared_hinge"``, ``"cross_entropy"``, ``"square"``, ``"sigmoid_square"``,
        or a loss object, which may be your own.
    C : float
        The price of a unit of loss.
    kernel, degree, gamma, coef0
        As in :class:`SVC`, but linear by default. The kernel must be positive semidefinite.
    descent : {"full", "stochastic"}
        Full descent bends each gradient by the curvature met so far (L-BFGS), and rounds off any
        kink less and less. Stochastic descent takes plain steps on shuffled batches and averages
        them. It gets near quickly, but needs scaled features and a modest ``C`` to reach ``tol``.
    batch_size : int
        The rows in a stochastic step.
    tol : float
        Stop when the objective is proved to be within this fraction of its minimum. If the loss
        is not convex, the same test finds a stationary point, which may not be the lowest.
        Rounding puts values below about 1e-10 out of reach.
    max_iter : int, optional
        The most passes over the data: by default 10,000 if full, and 1,000 if stochastic.
    class_weight : dict or "balanced", optional
        A factor on each class's ``C``.
    cache_size : float
        Megabytes for the Gram matrix. A larger one is evaluated again at each step.
    random_state : int or RandomState, optional
        Seeds the batches. ``None`` is the seed 0.

    Attributes
    ----------
    classes_ : ndarray
        The labels. Two classes make one machine, positive for ``classes_[1]``.
    coef_ : ndarray of shape (machines, features)
        :math:`\mathbf{w}`, if the kernel is linear.
    dual_coef_ : ndarray of shape (machines, samples)
        With any other kernel, each training row's :math:`\beta_i` in
        :math:`f = \sum_i \beta_i k(\mathbf{x}_i, \cdot) + b`. Descent makes none exactly zero.
    X_fit_ : array or sparse matrix
        The rows that ``dual_coef_`` weighs.
    intercept_ : ndarray of shape (machines,)
        :math:`b`.
    objective_, gap_ : float
        :math:`J`, and the most by which it can exceed its minimum, summed over the machines.
    history_ : dict
        The arrays ``"objective"`` and ``"gap"``, with the same two sums for every pass.
    n_iter_ : int
        The passes made.
    converged_ : bool
        Whether every machine met ``tol``. If not, ``fit`` warns.

    Examples
    --------
    >>> from svmlib import SurrogateClassifier
    >>> X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    >>> model = SurrogateClassifier("hinge", tol=1e-6).fit(X, y)
    >>> model.coef_.round(3), model.intercept_.round(3), model.converged_
    (array([[0.5, 0.5]]), array([-2.]), True)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **inputs.KERNEL_PARAMETERS,
        "loss": "no_validation",
        "C": POSITIVE,
        "descent": [StrOptions(set(DEFAULT_PASSES))],
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "tol": POSITIVE,
        "max_iter": [Interval(Integral, 1, None, closed="left"), None],
        "class_weight": inputs.CLASS_WEIGHT,
        "cache_size": POSITIVE,
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        loss: str | losses.Loss = "hinge",
        *,
        C: float = 1.0,
        kernel: Any = "linear",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        descent: str = "full",
        batch_size: int = 32,
        tol: float = 1e-3,
        max_iter: int | None = None,
        class_weight: Any = None,
        cache_size: float = 200,
        random_state: Any = None,
    ) -> None:
        self.loss = loss
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.descent = descent
        self.batch_size = batch_size
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.cache_size = cache_size
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    @whole_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on samples ``X`` with labels ``y``. A weight counts a row that many times."""
        loss = _trainable(losses.get(self.loss))
        X = inputs.check_samples(self, X, reset=True, kernel=self.kernel)
        weights = inputs.check_weights(sample_weight, X)
        self.classes_, codes, factors = inputs.check_labels(y, weights, self.class_weight)
        vectors = X.ndim == 2 and self.kernel != "precomputed"
        data = TrainingSet(X, codes, weights * (codes >= 0), vectors)
        self.kernel_ = inputs.resolve_kernel(self, data.rows, data.weights)
        prices = self.C * data.weights * factors[data.y]
        positives = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        seed = check_random_state(self.random_state or 0).randint(2**31)
        with parallel.threads(), np.errstate(over="ignore", invalid="ignore"):
            space = self._space(data, prices / prices.sum())
            risks = [Risk(space, np.where(data.y == c, 1.0, -1.0), prices, loss) for c in positives]
            runs = [self._descend(risk, seed) for risk in risks]
        self._keep_model(data, space, runs)
        self._keep_history(runs)
        return self

    def _space(self, data: TrainingSet, shares: Floats) -> Space:
        if type(self.kernel_) is Linear:
            return WeightSpace(data.X[data.first], shares)
        return KernelSpace(data.gram(self.kernel_, centred=False), shares, self.cache_size * 2**20)

    def _descend(self, risk: Risk, seed: int) -> Descent:
        if self.descent == "full":
            iterates = full_descent(risk)
        else:
            iterates = stochastic_descent(risk, self.batch_size, np.random.default_rng(seed))
        return minimise(risk, iterates, self.tol, self.max_iter or DEFAULT_PASSES[self.descent])

    def _keep_model(self, data: TrainingSet, space: Space, runs: list[Descent]) -> None:
        for name in {"coef_", "dual_coef_", "X_fit_"}.intersection(vars(self)):
            delattr(self, name)  # the last fit may have had another kernel
        parts = zip(*(space.coefficients(run.model) for run in runs), strict=True)
        coefficients, self.intercept_ = map(np.array, parts)
        if type(self.kernel_) is Linear:
            self.coef_ = coefficients
        else:
            self.dual_coef_ = (coefficients / data.weights)[:, data.point] * data.row_weights
            self.X_fit_: Samples = None if self.kernel_ == "precomputed" else data.X.copy()

    def _keep_history(self, runs: list[Descent]) -> None:
        self.n_iter_ = max(len(run.history) for run in runs)
        passes = np.arange(self.n_iter_)  # a machine that has finished keeps its last values
        objective, gap = np.sum([run.history.take(passes, 0, mode="clip") for run in runs], 0).T
        self.history_ = {"objective": objective, "gap": gap}
        self.objective_, self.gap_ = float(objective[-1]), float(gap[-1])
        self.converged_ = all(run.converged for run in runs)
        if not self.converged_:
            other = "use descent='full'" if self.descent == "stochastic" else "raise tol"
            warnings.warn(
                f"{type(self).__name__} stopped after {self.n_iter_} passes without reaching "
                f"tol={self.tol:g}. Its objective, {self.objective_:.6g}, may be up to "
                f"{self.gap_:.3g} too high. Scale the features, lower C, raise max_iter, "
                f"or {other}.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def decision_function(self, X: Any) -> Floats:
        """``f(x)`` for each sample, positive for ``classes_[1]``; or one column for each class."""
        check_is_fitted(self)
        X = inputs.check_samples(self, X, reset=False, kernel=self.kernel_)
        if type(self.kernel_) is Linear:
            values = projections(X, self.coef_, None) + self.intercept_
        else:
            rows = np.arange(self.dual_coef_.shape[1])
            with parallel.threads():
                parts = self.X_fit_, rows, self.dual_coef_, self.intercept_
                values = Expansion(self.kernel_, *parts, balanced=True)(X)
        return values[:, 0] if len(self.classes_) == 2 else values

    def predict(self, X: Any) -> Any:
        """The class with the highest score."""
        values = self.decision_function(X)
        return self.classes_[(values > 0).astype(int) if values.ndim == 1 else values.argmax(1)]


def _trainable(loss: losses.Loss) -> losses.Loss:
    """Try the loss on some margins, and refuse it if descent would be misled."""
    m = np.linspace(-3, 3, 48) + 0.01  # clear of the usual kinks
    h = 1e-6
    values, slopes = loss(m), loss.derivative(m)
    if np.shape(values) != m.shape or np.shape(slopes) != m.shape:
        raise ValueError(f"{loss!r} must return one value and one slope for each margin.")
    if not (np.isfinite(values + slopes) & (values >= 0)).all():
        raise ValueError(f"{loss!r} must be finite and not negative, with finite slopes.")
    if not slopes.any():
        raise ValueError(
            f"{loss!r} cannot be trained: its slope is zero wherever it exists, so a gradient "
            "says nothing about where to go. Use a surrogate, such as 'hinge'."
        )
    if not np.allclose((loss(m + h) - loss(m - h)) / (2 * h), slopes, rtol=1e-3, atol=1e-5):
        raise ValueError(f"The derivative of {loss!r} does not match the slope of its values.")
    return loss
