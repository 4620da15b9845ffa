"""Work that is many fits: probabilities, and searches over C and γ."""

from functools import partial
from typing import Any

import sklearn.svm
from sklearn.model_selection import GridSearchCV

import svmlib
from benchmarks.data import load
from benchmarks.report import describe, row, summary, table, timed, warmed

PROBABILITIES: list[tuple[str, dict[str, Any]]] = [
    ("phishing", {}),
    ("letter binary", {"C": 10}),
    ("a9a 12000", {"gamma": 0.05}),
    ("usps", {"C": 10}),
    ("letter 8000", {"C": 10}),
]
CS = [0.01, 0.1, 1, 10, 100]
SEARCHES = [
    ("svmguide1", "SVC", [0.5, 2, 8, 32]),
    ("phishing 5000", "SVC", [0.01, 0.03, 0.1, 0.3]),
    ("a9a 5000", "SVC", [0.003, 0.01, 0.03, 0.1]),
    ("usps 3000", "SVC", [0.002, 0.005, 0.01, 0.03]),
    ("abalone", "SVR", [0.01, 0.03, 0.1, 0.3]),
    ("letter binary 8000", "SVC", [0.5, 1, 2, 4]),
    ("ijcnn1 8000", "SVC", [0.25, 0.5, 1, 2]),
    ("cpusmall 3000", "SVR", [0.01, 0.03, 0.1, 0.3]),
    ("covtype 4000", "SVC", [0.003, 0.01, 0.03, 0.1]),
    ("letter 4000", "SVC", [0.5, 1, 2, 4]),
]


def probabilities(only: str) -> None:
    table("`probability=True` (seconds)", "data", "model", "svmlib", "scikit-learn", "×")
    ratios = []
    for name, options in (case for case in PROBABILITIES if only in case[0]):
        ours, theirs = (
            clock(partial(library.SVC(probability=True, **options).fit, *load(name)))[0]
            for clock, library in ((warmed, svmlib), (timed, sklearn.svm))
        )
        ratios.append(theirs / ours)
        row(name, describe("SVC", options), ours, theirs, ratios[-1])
    summary("scikit-learn", ratios)


def searches(only: str) -> None:
    columns = "data", "model", "svmlib", "GridSearchCV", "×", "largest difference in a mean score"
    table("A 5 × 4 grid with 5 folds (seconds)", *columns)
    ratios = []
    for name, kind, gammas in (case for case in SEARCHES if only in case[0]):
        peer = getattr(sklearn.svm, kind)(**({"break_ties": True} if kind == "SVC" else {}))
        search = GridSearchCV(peer, {"C": CS, "gamma": gammas}, n_jobs=-1)
        search.fit(*load(f"{name} 200"))  # starts its workers
        theirs, _ = timed(partial(search.fit, *load(name)))
        ours, found = warmed(
            partial(getattr(svmlib, f"{kind}CV")(Cs=CS, gammas=gammas).fit, *load(name))
        )
        scores = [each.cv_results_["mean_test_score"] for each in (found, search)]
        ratios.append(theirs / ours)
        row(name, f"{kind}CV", ours, theirs, ratios[-1], float(abs(scores[0] - scores[1]).max()))
    summary("GridSearchCV over scikit-learn with `n_jobs=-1`", ratios)
