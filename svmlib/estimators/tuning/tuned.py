"""The two estimators that choose their own C and γ."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from svmlib.arrays import Floats
from svmlib.estimators.svc import SVC
from svmlib.estimators.svr import SVR
from svmlib.estimators.tuning.search import KernelSearch, search_constraints


class SVCCV(ClassifierMixin, KernelSearch):
    r""":class:`SVC`, with C and γ chosen by cross-validation.

    .. math::

        \max_{C, \gamma}\ \frac{1}{k} \sum_{j=1}^{k}
        \operatorname{score}\bigl(f^{(-j)}_{C, \gamma},\ \text{fold } j\bigr)

    The fits are those of ``GridSearchCV(SVC(), {"C": Cs, "gamma": gammas})``, to within ``tol``. So
    a score can differ where held-out rows are all but tied between classes, as many are under
    one-vs-rest at a very low C. Each fold is warm-started along C. A search has twice
    ``cache_size`` for Gram matrices. If one fits there, at four bytes an entry, it is computed once
    for each γ, and serves every fold. Under a joblib backend such as Dask's, the work goes to its
    workers. A fit or a scorer that fails raises its error.

    Derived in :ref:`chapter-tuning`.

    Parameters
    ----------
    Cs : int or array-like
        The values of C, or how many to take from 0.1 to 1000 in equal ratios.
    gammas : int, array-like or None
        The values of γ, which may include ``"scale"`` and ``"auto"``, or how many to take from
        1/16 to 16 times a centre. The centre is the ``"scale"`` of all of ``X`` (its square root
        for ``"laplacian"``), or a kernel object's own ``gamma``. ``None`` is 5 for ``"rbf"`` and
        ``"laplacian"``, and with any other kernel searches C alone.
    cv : int, splitter, iterable of splits or None
        As in scikit-learn. By default five stratified folds, not shuffled.
    scoring : str, callable, list, dict or None
        Any of scikit-learn's scorers, or several. By default accuracy.
    refit : bool, str or callable
        Whether to train the best model on all the data. With several scorers, the name of the
        one that decides. A function is given ``cv_results_`` and returns ``best_index_``.
    kernel, degree, coef0, shrinking, tol, cache_size, verbose, max_iter, solver, n_jobs
        As in :class:`SVC`.
    probability, class_weight, multi_class, decision_function_shape, break_ties, random_state
        As in :class:`SVC`. ``"balanced"`` is worked out from each training fold.

    Attributes
    ----------
    best_params_, best_score_, best_index_
        The winner, its mean score, and its place in ``cv_results_``. The first listed wins a tie.
    cv_results_ : dict
        Laid out and ordered as ``GridSearchCV``'s. A fold's times are shared evenly among the Cs.
    best_estimator_ : SVC
        The refitted model. Its attributes, such as ``certificate_``, are the search's too.
    n_splits_, scorer_, multimetric_, refit_time_
        As in ``GridSearchCV``.

    Examples
    --------
    >>> from svmlib import SVCCV, datasets
    >>> search = SVCCV(Cs=[1, 10], gammas=[0.001, 1]).fit(*datasets.rings())
    >>> search.best_params_, search.certificate_.converged
    ({'C': 1, 'gamma': 1}, True)
    """

    _kind = SVC
    _parameter_constraints: ClassVar[dict[str, Any]] = search_constraints(SVC)
    score = KernelSearch.score

    def __init__(
        self,
        *,
        Cs: Any = 5,
        gammas: Any = None,
        cv: Any = None,
        scoring: Any = None,
        refit: Any = True,
        kernel: Any = "rbf",
        degree: int = 3,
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
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def decision_function(self, X: Any) -> Floats:
        """The best model's margins."""
        return self._best().decision_function(X)

    @available_if(lambda search: search.probability)
    def predict_proba(self, X: Any) -> Floats:
        """The best model's probability of each class, in the order of ``classes_``."""
        return self._best().predict_proba(X)

    @available_if(lambda search: search.probability)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of :meth:`predict_proba`."""
        return self._best().predict_log_proba(X)


class SVRCV(RegressorMixin, KernelSearch):
    r""":class:`SVR`, with C and γ chosen by cross-validation.

    It works as :class:`SVCCV` does, and has the same attributes.

    Derived in :ref:`chapter-tuning`.

    Parameters
    ----------
    Cs : int or array-like
        The values of C, or how many to take from 0.01 to 100 times the standard deviation of ``y``.
    gammas, refit
        As in :class:`SVCCV`.
    cv : int, splitter, iterable of splits or None
        As in scikit-learn. By default five folds, not shuffled.
    scoring : str, callable, list, dict or None
        Any of scikit-learn's scorers, or several. By default :math:`R^2`.
    epsilon, kernel, degree, coef0, shrinking, tol, cache_size, verbose, max_iter, solver, n_jobs
        As in :class:`SVR`.

    Examples
    --------
    >>> import numpy as np
    >>> from svmlib import SVRCV
    >>> X = np.random.default_rng(0).uniform(-3, 3, (60, 1))
    >>> search = SVRCV(Cs=[0.01, 10], gammas=[0.5, 500])
    >>> search.fit(X, np.sin(X[:, 0])).best_params_
    {'C': 10, 'gamma': 0.5}
    """

    _kind = SVR
    _parameter_constraints: ClassVar[dict[str, Any]] = search_constraints(SVR)
    score = KernelSearch.score

    def __init__(
        self,
        *,
        Cs: Any = 5,
        gammas: Any = None,
        cv: Any = None,
        scoring: Any = None,
        refit: Any = True,
        kernel: Any = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
        solver: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _middle_C(self, y: Any, weights: Floats) -> float:
        if not np.ptp(y[weights > 0]):
            return 1.0
        return float(np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)) ** 0.5
