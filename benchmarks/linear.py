"""Linear models beside scikit-learn and LIBLINEAR, judged by the objective that each reaches."""

from functools import partial
from typing import Any

import numpy as np
import sklearn.svm
from liblinear import liblinearutil
from scipy import sparse

import svmlib
from benchmarks.data import load
from benchmarks.report import describe, row, summary, table, timed, warmed

HINGE, L1 = {"loss": "hinge"}, {"penalty": "l1"}
SQUARED = {"loss": "squared_epsilon_insensitive"}
#: The last item lists LIBLINEAR's solvers for that objective. The fastest counts.
CASES: list[tuple[str, str, dict[str, Any], list[int]]] = [
    ("a9a sparse", "LinearSVC", {}, [1, 2]),
    ("a9a sparse", "LinearSVC", HINGE, [3]),
    ("ijcnn1", "LinearSVC", {}, [1, 2]),
    ("w8a sparse", "LinearSVC", L1, [5]),
    ("usps", "LinearSVC", {}, [1, 2]),
    ("covtype", "LinearSVC", {}, [1, 2]),
    ("reuters", "LinearSVC", {}, [1, 2]),
    ("reuters", "LinearSVC", HINGE, [3]),
    ("reuters", "LinearSVC", L1, [5]),
    ("reuters", "LinearSVC", {"C": 100}, [1, 2]),
    ("reuters", "LinearSVC", HINGE | {"C": 10}, [3]),
    ("reuters", "LinearSVC", L1 | {"C": 100}, [5]),
    ("sector", "LinearSVC", {}, [1]),
    ("cadata", "LinearSVR", {}, [13]),
    ("cpusmall", "LinearSVR", SQUARED, [11, 12]),
]


def objective(model: Any, W: Any, b: Any, X: Any, y: Any) -> float:
    """The sum over the machines of penalty plus loss. The intercept is free."""
    f = X @ W.T + b
    if type(model).__name__ == "LinearSVR":
        shortfall = abs(y[:, None] - f) - model.epsilon
    else:
        shortfall = 1 - (2.0 * (y[:, None] == np.unique(y)[-len(W) :]) - 1) * f
    loss = (np.maximum(shortfall, 0) ** (1 + model.loss.startswith("squared"))).sum()
    penalty = abs(W).sum() if getattr(model, "penalty", "l2") == "l1" else (W**2).sum() / 2
    return float(penalty + model.C * loss)


def _liblinear(model: Any, solver: int, X: Any, y: Any) -> tuple[float, float]:
    """Its time, without converting the data, and its objective."""
    problem = liblinearutil.problem(y, sparse.csr_matrix(X))
    parameters = liblinearutil.parameter(f"-s {solver} -c {model.C} -B 1 -p 0 -e {model.tol} -q")
    seconds, found = timed(partial(liblinearutil.train, problem, parameters))
    labels = np.argsort(found.get_labels()) if solver < 10 else [0]
    W, b = zip(*map(found.get_decfun, labels[-1:] if len(labels) == 2 else labels), strict=True)
    W = np.pad(W, ((0, 0), (0, X.shape[1] - len(W[0]))))
    return seconds, objective(model, W, np.array(b), X, y)


def fits(only: str) -> None:
    columns = "svmlib", "scikit-learn", "LIBLINEAR", "× faster peer", "objective ÷ peers' best − 1"
    table("Linear models (seconds)", "data", "model", *columns)
    ratios = []
    for name, kind, options, solvers in (case for case in CASES if only in case[0]):
        X, y = load(name)
        found = []
        for clock, library in (warmed, svmlib), (timed, sklearn.svm):
            seconds, model = clock(partial(getattr(library, kind)(**options).fit, X, y))
            found.append(
                (seconds, objective(model, np.atleast_2d(model.coef_), model.intercept_, X, y))
            )
        found.append(min(_liblinear(model, solver, X, y) for solver in solvers))
        times, values = zip(*found, strict=True)
        ratios.append(min(times[1:]) / times[0])
        row(
            name,
            describe(kind, options),
            *times,
            ratios[-1],
            f"{values[0] / min(values[1:]) - 1:+.0e}",
        )
    summary("the faster peer", ratios)
