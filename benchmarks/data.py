"""The public data sets, scaled as a user would scale them."""

import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import MaxAbsScaler, StandardScaler, normalize

REGRESSION = {"abalone", "cpusmall", "cadata"}
TEXT = {"reuters", "sector"}
DIVISORS = {"letter": 15, "mnist10k": 255}
#: How a set of many classes is cut in two.
HALVES = {"letter": lambda y: y <= np.median(np.unique(y)), "mnist10k": lambda y: y % 2 == 1}


@functools.cache
def _read(name: str) -> tuple[Any, Any]:
    path = Path(os.environ["SVMLIB_DATA"]) / name
    X, y = load_svmlight_file(str(path if path.exists() else path.with_name(f"{name}.gz")))
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, y


def load(spec: str) -> tuple[Any, Any]:
    """``spec`` is a name, then any of ``binary``, ``sparse`` and a number of rows to sample.

    With ``pair``, only the first two classes are kept.
    """
    name, *options = spec.split()
    X, y = _read(name)
    if name in TEXT:
        X = normalize(X)
    elif name in REGRESSION:
        X, y = StandardScaler().fit_transform(X.toarray()), (y - y.mean()) / y.std()
    else:
        X = X / DIVISORS.get(name, 1)
        X = MaxAbsScaler().fit_transform(X) if name in ("covtype", "svmguide1", "splice") else X
        X = X if "sparse" in options else X.toarray()
    if "binary" in options:
        y = HALVES[name](y).astype(float)
    if "pair" in options:
        kept = y <= np.unique(y)[1]
        X, y = X[kept], y[kept]
    for rows in filter(str.isdigit, options):
        chosen = np.random.default_rng(0).permutation(len(y))[: int(rows)]
        X, y = X[chosen], y[chosen]
    return X, y
