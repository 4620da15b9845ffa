"""Cross-validating a grid: each γ's Gram matrix serves every fold, and each fold runs along C."""

import copy
import functools
import itertools
import math
import time
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import _safe_split

from svmlib import parallel
from svmlib.arrays import Floats, Indices, Samples
from svmlib.estimators.draft import Draft, Fold, once
from svmlib.estimators.expansion import MOST_HELD, Expansion
from svmlib.estimators.inputs import check_labels, check_weights
from svmlib.estimators.progress import Progress
from svmlib.estimators.tuning.held_out import answering, originals, stacked
from svmlib.estimators.tuning.shared_gram import CACHES, SharedGram, Sharer

#: One fit's times, scores and convergence, under the keys that scikit-learn's searches use.
Record = dict[str, Any]
#: The numbers of a model and of a split.
Task = tuple[int, int]


def _cut(numbers: range, size: int) -> list[range]:
    return [numbers[first : first + size] for first in range(0, len(numbers), size)]


def _rows(X: Any, rows: Indices) -> Any:
    """scikit-learn's general way takes ten times as long on a small array."""
    return X.take(rows, axis=0) if type(X) is np.ndarray else _safe_indexing(X, rows)


class Scorer(NamedTuple):
    score: Callable[..., Any]
    takes_weights: bool
    #: Whether it asks only for answers on the held-out rows, so that a draft will do.
    is_standard: bool


@dataclass
class Folds:
    """Unfitted ``models``, one for each γ, to be scored on each of the ``splits`` at each C."""

    models: Sequence[Any]
    Cs: Sequence[float]
    #: The samples as the caller gave them, which is how a scorer expects them.
    X: Any
    samples: Samples
    y: Any
    #: The class of each row as a number, or all zero in regression.
    codes: Indices
    weights: Floats | None
    splits: Sequence[tuple[Indices, Indices]]
    scorer: Scorer
    bar: Progress
    #: Each split's :attr:`Fold.known`.
    _known: dict[int, dict[Any, Any]] = field(default_factory=dict)

    def records(self) -> dict[Task, list[Record]]:
        """For each model and split, one record for each C."""
        models, splits = range(len(self.models)), range(len(self.splits))
        if not parallel.elsewhere():
            return self._run((models, splits))
        # Each job computes its own matrix, so a γ is cut up only to keep the workers busy.
        size = math.ceil(len(splits) / math.ceil(parallel.worker_count() / len(models)))
        jobs = list(itertools.product(_cut(models, 1), _cut(splits, size)))
        return dict(ChainMap(*parallel.fan_out(self._run, jobs)))

    @property
    def _precomputed(self) -> bool:
        return bool(self.models[0].kernel == "precomputed")

    @functools.cached_property
    def _tolerance(self) -> float:
        """The error that ``tol`` leaves in a model's values. It shrinks with small targets."""
        model = self.models[0]
        return float(model.tol * (1 if is_classifier(model) else min(1, np.ptp(self.y) / 2)))

    @functools.cached_property
    def _error(self) -> float:
        """The error in a stored entry past which folds must finish on the kernel itself."""
        weights = check_weights(self.weights, self.samples)
        if (class_weight := getattr(self.models[0], "class_weight", None)) is not None:
            weights = weights * check_labels(self.y, weights, class_weight)[2].max()
        # Most of the errors in a sum cancel. The factor is as measured.
        return 20 * self._tolerance / (self.Cs[-1] * float(weights.mean()) * len(weights) ** 0.5)

    def _run(self, job: tuple[range, range]) -> dict[Task, list[Record]]:
        """These models on these splits. The folds of one γ alone would leave threads idle."""
        (models, splits), room = job, CACHES * self.models[0]._settings().room
        done: dict[Task, list[Record]] = {}
        grams: dict[int, SharedGram | None] = {}
        spares: list[Floats] = []
        sharer = Sharer(self.samples, self.codes, self.splits, self._error, self._precomputed)
        for m in models:
            grams[m] = sharer.share(self.models[m], spares)
            size = max(gram.matrix.nbytes if gram else 0 for gram in grams.values())
            full = len(grams) == parallel.thread_count() or (len(grams) + 1) * size > room
            if full or m == models[-1]:
                spares.clear()
                done |= self._run_together(grams, splits)
                spares = [gram.matrix for gram in grams.values() if gram]
                grams.clear()
        return done

    def _run_together(
        self, grams: dict[int, SharedGram | None], splits: range
    ) -> dict[Task, list[Record]]:
        def run(task: Task) -> list[Record]:
            return self._fold(*task, grams[task[0]])

        # Grids mostly rise, and a large γ is slow: it should not come last.
        tasks = list(itertools.product(grams, splits))[::-1]
        # A last fold that would run on its own gets all the threads.
        shared = len(tasks) - 1 if len(tasks) % parallel.thread_count() == 1 else len(tasks)
        # A fold's pairs of classes stay here, beside the matrix that they read.
        with joblib.parallel_config(backend="threading"):
            done = [*parallel.share(run, tasks[:shared]), *map(run, tasks[shared:])]
        return dict(zip(tasks, done, strict=True))

    def _fold(self, m: int, s: int, gram: SharedGram | None) -> list[Record]:
        started, (train, test) = time.perf_counter(), self.splits[s]
        model = copy.copy(self.models[m])
        if gram is None:
            # Not by the number of threads, on which the scores must not depend.
            model.cache_size /= min(len(self.splits), parallel.cores())
        X, y = self._held_out(train, test), self.y[test]
        weights, options = None, {}
        if self.weights is not None:
            weights = self.weights[train]
            options = {"sample_weight": self.weights[test]} if self.scorer.takes_weights else {}
        fold = self._as_fold(s, gram)
        records = []
        try:
            if self._precomputed:
                shaped = np.broadcast_to(0.0, (len(train),) * 2)  # a shared matrix has the entries
                samples, _ = model._check(
                    shaped if gram else self.samples[np.ix_(train, train)], None
                )
            else:
                samples = once(fold, _rows, self.samples, train)
            weights = check_weights(weights, samples)
            path = list(model._drafts(samples, self.y[train], weights, self.Cs, fold))
            fitted = time.perf_counter()
            for draft, values in zip(path, self._values(path, train, test, gram), strict=True):
                suffices = self.scorer.is_standard and values is not None
                each = draft.model if suffices else draft.completed()
                with answering(each, X, values):
                    score = self.scorer.score(each, X, y, **options)
                records.append({"test_scores": score, "certificate": each.certificate_})
        except Exception as error:
            if isinstance(error, AttributeError) and "predict_proba" in str(error):
                error.add_note("This scoring needs probability=True.")
            error.add_note(f"This happened in split {s} of the cross-validation.")
            raise
        seconds = {"fit_time": fitted - started, "score_time": time.perf_counter() - fitted}
        if report := self.bar.reporter():
            report(max(each["certificate"].kkt_violation for each in records))
        shares = {name: total / len(records) for name, total in seconds.items()}
        return [each | shares for each in records]

    def _as_fold(self, s: int, gram: SharedGram | None) -> Fold:
        if gram is None:
            return Fold(lambda data: None, {})
        # What is known of a split holds its samples twice, and a dozen numbers for each.
        size = len(self.splits) * (24 * self.samples.size + 100 * len(self.codes))
        worthwhile = len(self.models) > 1 and size < self.models[0]._settings().room / 8
        known = self._known.setdefault(s, {}) if worthwhile else {}
        return Fold(functools.partial(gram.lend, self.splits[s][0]), known)

    def _held_out(self, train: Indices, test: Indices) -> Any:
        if self._precomputed:
            return _safe_split(self.models[0], self.X, None, test, train)[0]
        return _rows(self.X, test)

    def _values(
        self, path: list[Draft], train: Indices, test: Indices, gram: SharedGram | None
    ) -> Sequence[Floats | None]:
        """Each model's values at the held-out rows, unless they are too many to hold."""
        kernel, machines = path[0].model.kernel_, len(path[0].bounds) - 1
        if len(test) * len(path) * machines > 8 * MOST_HELD or not len(test):
            return [None] * len(path)
        support, weights, intercepts = stacked(path, self.codes[train])
        support = train[support]
        if gram:
            values = gram.evaluate(support, weights, intercepts, test, self._tolerance)
        else:
            vectors = None if isinstance(kernel, str) else self.samples[support]
            expansion = Expansion(kernel, vectors, support, weights, intercepts, balanced=True)
            values = expansion(self.samples[test])
        return [values[:, k * machines : (k + 1) * machines] for k in originals(path)]
