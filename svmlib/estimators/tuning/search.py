"""What SVCCV and SVRCV share: the grid, its results in scikit-learn's layout, and the refit."""

import copy
import time
import warnings
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags, indexable
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from svmlib import parallel
from svmlib.arrays import Floats, Indices, Samples
from svmlib.estimators.base import Estimator, whole_or_nothing
from svmlib.estimators.inputs import (
    check_labels,
    check_samples,
    check_targets,
    check_weights,
    one_per_sample,
    resolve_kernel,
)
from svmlib.estimators.progress import progress
from svmlib.estimators.tuning.folds import Folds, Record, Scorer
from svmlib.estimators.tuning.path import check_Cs, unfitted
from svmlib.kernels.base import Kernel

if TYPE_CHECKING:
    from svmlib.estimators.tuning.scoring import Scoring

#: Parameters of the base estimator that the search sets itself.
SEARCHED = ("C", "gamma", "warm_start")
_COUNT = Interval(Integral, 1, None, closed="left")


def search_constraints(kind: Any) -> dict[str, Any]:
    """The constraints on the parameters of a search over the estimator ``kind``."""
    return {
        **{
            name: rule for name, rule in kind._parameter_constraints.items() if name not in SEARCHED
        },
        "Cs": [_COUNT, "array-like"],
        "gammas": [_COUNT, "array-like", None],
        "cv": ["cv_object"],
        "scoring": [str, callable, list, tuple, dict, None],
        "refit": ["boolean", str, callable],
    }


def _spread(centre: float, reach: float, count: int) -> list[float]:
    """Values from ``centre / reach`` to ``centre * reach``, in equal ratios."""
    powers = np.linspace(-1, 1, count) if count > 1 else [0]
    return [float(f"{centre * reach**power:.6g}") for power in powers]


def _kernels(grid: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """The grid's settings of the kernel: one for each γ, or else a single empty one."""
    return [{name: value} for name in grid if name != "C" for value in grid[name]] or [{}]


class KernelSearch(BaseEstimator):
    """A subclass names the estimator to tune, and takes its parameters."""

    _kind: ClassVar[Any]
    Cs: Any
    gammas: Any
    cv: Any
    scoring: Any
    refit: Any
    kernel: Any
    n_jobs: int | None

    _store: Any = Estimator._store

    def _estimator(self) -> Any:
        names = self._kind._get_param_names()
        return self._kind(**{name: getattr(self, name) for name in names if name not in SEARCHED})

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._kind(kernel=self.kernel))

    @whole_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Score every C and γ on held-out folds, then train the best on all of ``X``.

        ``sample_weight`` weighs both the training and the scores. ``groups`` goes to the splitter.
        """
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        estimator = unfitted(self._estimator())
        samples = check_samples(self, X, reset=True, kernel=self.kernel)
        weights = check_weights(sample_weight, samples)
        if is_classifier(self):
            y = one_per_sample(y, len(weights))
            codes = check_labels(y, weights, estimator.class_weight)[1]
        else:
            y, codes = check_targets(y, len(weights)), np.zeros(len(weights), np.intp)
        X, grid = indexable(X)[0], self._grid(estimator, samples, y, weights)
        if self.kernel == "precomputed":
            X = samples  # a frame or a list cannot be cut by rows and columns at once
        scoring, splits = self._scoring(self.refit), self._splits(X, y, groups)
        models = [clone(estimator).set_params(verbose=False, **each) for each in _kernels(grid)]
        for model in models:
            model._check(X, None)  # a kernel may need the names of the columns
        Cs, places = np.unique(grid["C"], return_inverse=True)
        given = None if sample_weight is None else weights
        weighted = given is not None and scoring.takes_weights()
        with parallel.threads(self.n_jobs), progress(self, len(models) * len(splits)) as bar:
            data = X, samples, y, codes, given, splits
            scorer = Scorer(scoring.for_folds, weighted, scoring.is_standard)
            found = Folds(models, Cs.tolist(), *data, scorer, bar).records()
        # The folds come in the order of γ and then split, for each C, as GridSearchCV lists them.
        records = [found[task][place] for place in places for task in sorted(found)]
        self._warn_unless_converged(records)
        self.n_splits_ = len(splits)
        self.cv_results_ = scoring.results(grid, records)
        self.multimetric_ = isinstance(records[0]["test_scores"], dict)
        if self.refit or not self.multimetric_:
            self._choose(scoring)
        if self.refit:
            started = time.perf_counter()
            self.best_estimator_ = estimator.set_params(**self.best_params_).fit(X, y, given)
            self.refit_time_ = time.perf_counter() - started
        return self

    # These two import late, for scikit-learn's searches would add a tenth to `import svmlib`.
    def _scoring(self, refit: Any) -> "Scoring":
        from svmlib.estimators.tuning.scoring import Scoring

        return Scoring(self._estimator(), self.scoring, refit)

    def _splits(self, X: Any, y: Any, groups: Any) -> list[tuple[Indices, Indices]]:
        from sklearn.model_selection import check_cv

        splitter, rows = check_cv(self.cv, y, classifier=is_classifier(self)), np.arange(len(y))
        splits = [(rows[train], rows[test]) for train, test in splitter.split(X, y, groups)]
        if not splits:
            raise ValueError("cv gave no splits. A generator of them can be used only once.")
        return splits

    def _grid(self, estimator: Any, X: Samples, y: Any, weights: Floats) -> dict[str, list[Any]]:
        Cs, gammas, kernel = self.Cs, self.gammas, self.kernel
        if isinstance(Cs, Integral):
            Cs = _spread(self._middle_C(y, weights), 100, int(Cs))
        grid, name = {"C": check_Cs(Cs)}, "gamma"
        if gammas is None and kernel not in ("rbf", "laplacian"):
            return grid
        if isinstance(kernel, Kernel) and "gamma" in kernel.get_params():
            name = "kernel__gamma"
        elif kernel not in ("rbf", "laplacian", "poly", "sigmoid"):
            raise ValueError(f"gammas were given, but the kernel {kernel!r} has no gamma.")
        if gammas is None or isinstance(gammas, Integral):
            centre: Any = resolve_kernel(estimator, X, weights)
            # The Laplacian's γ multiplies a distance, and "scale" is one over a squared distance.
            scale = centre.gamma**0.5 if kernel == "laplacian" else centre.gamma
            gammas = _spread(scale, 16, int(gammas or 5))
        if not len(gammas):
            raise ValueError("gammas is empty.")
        for gamma in gammas:
            trial = copy.copy(estimator if name == "gamma" else estimator.kernel)
            trial.gamma = gamma
            trial._validate_params()
        return grid | {name: list(gammas)}

    def _middle_C(self, y: Any, weights: Floats) -> float:
        """The centre of the default grid."""
        return 10.0

    def _warn_unless_converged(self, records: list[Record]) -> None:
        failed = [each["certificate"] for each in records if not each["certificate"].converged]
        if failed:
            warnings.warn(
                f"{len(failed)} of the {len(records)} fits of {type(self).__name__} stopped short "
                f"of the optimum, with duality gaps up to {max(each.gap for each in failed):.3g}. "
                "Scale the features, drop the largest C, or raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _choose(self, scoring: "Scoring") -> None:
        results = self.cv_results_
        self.best_index_ = scoring.best_index(results)
        self.best_params_ = results["params"][self.best_index_]
        if not callable(self.refit):
            self.best_score_ = results[f"mean_test_{scoring.metric}"][self.best_index_]
            if np.isnan(self.best_score_):
                raise ValueError(
                    "Every mean score is NaN, so there is no best model. The score is undefined on "
                    "some fold: use larger or stratified folds, or another scoring."
                )

    def __sklearn_is_fitted__(self) -> bool:
        return "cv_results_" in vars(self)

    def _best(self) -> Any:
        check_is_fitted(self)
        if "best_estimator_" not in vars(self):
            raise AttributeError("This search was fitted with refit=False, so it has no model.")
        return self.best_estimator_

    def __getattr__(self, name: str) -> Any:
        """The refitted model's own attributes: ``certificate_``, ``support_`` and the rest."""
        if name.endswith("_") and name[0] != "_" and "best_estimator_" in vars(self):
            return getattr(self.best_estimator_, name)
        return object.__getattribute__(self, name)

    @property
    def scorer_(self) -> Any:
        """The scorer, or a dictionary of them. Made anew, so that no pickle holds one."""
        check_is_fitted(self)
        return self._scoring(refit=False).scorers

    def predict(self, X: Any) -> Any:
        """The best model's predictions."""
        return self._best().predict(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The best model's score by ``scoring``."""
        best, scorer = self._best(), self.scorer_
        options = {} if sample_weight is None else {"sample_weight": sample_weight}
        score = (scorer[self.refit] if isinstance(scorer, dict) else scorer)(best, X, y, **options)
        return score[self.refit] if isinstance(score, dict) else score
