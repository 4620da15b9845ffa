"""Scorers, ``cv_results_`` and the choice of a winner, exactly as ``GridSearchCV`` has them.

Its search is never run. This is the one module that calls its private methods.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, ParameterGrid


def _accuracy(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """scikit-learn's own takes longer to check the labels again than a small fold takes to fit."""
    right = model.predict(X) == y
    if sample_weight is None:
        return np.count_nonzero(right) / len(y)
    return float(np.average(right, weights=sample_weight))


def _r2(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """The same goes for this one. Weights, and targets that do not vary, are left to it."""
    predicted, spread = model.predict(X), ((y - y.mean()) ** 2).sum()
    if sample_weight is not None or not 0 < spread < np.inf:
        return float(r2_score(y, predicted, sample_weight=sample_weight))
    return float(1 - ((y - predicted) ** 2).sum() / spread)


class Scoring:
    """A search's ``scoring`` and ``refit``, for candidates that are variants of ``estimator``."""

    def __init__(self, estimator: Any, scoring: Any, refit: Any) -> None:
        self.search = GridSearchCV(estimator, {}, scoring=scoring, refit=refit)
        self.scorer, self.metric = self.search._get_scorers()

    @property
    def scorers(self) -> Any:
        """The scorer, or a dictionary of them."""
        return getattr(self.scorer, "_scorers", self.scorer)

    @property
    def for_folds(self) -> Callable[..., Any]:
        name, own = ("accuracy", _accuracy) if is_classifier(self.search.estimator) else ("r2", _r2)
        return own if self.search.scoring in (None, name) else self.scorer

    @property
    def is_standard(self) -> bool:
        """Whether every scorer is given by name, and so asks a model only for its answers."""
        given = self.search.scoring
        given = given.values() if isinstance(given, dict) else [given]
        return not any(map(callable, given))

    def takes_weights(self) -> bool:
        return self.search._check_scorers_accept_sample_weight()

    def results(self, grid: dict[str, Any], records: list[dict[str, Any]]) -> dict[str, Any]:
        """``cv_results_``, from one record for each candidate of the grid and each split."""
        candidates = list(ParameterGrid(grid))
        if isinstance(scores := records[0]["test_scores"], dict):
            self.search._check_refit_for_multimetric(scores)
            self.metric = self.search.refit
        return self.search._format_results(candidates, len(records) // len(candidates), records)

    def best_index(self, results: dict[str, Any]) -> int:
        return self.search._select_best_index(self.search.refit, self.metric, results)
