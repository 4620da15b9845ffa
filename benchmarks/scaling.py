"""Start-up, growth with the number of rows, memory, and the tiles against the machine's peak."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np
from sklearn.datasets import make_classification

import svmlib
from benchmarks.report import row, table, timed, warmed
from svmlib import parallel

PROGRAM = """
import time
import numpy as np
from {library} import SVC
X = np.random.default_rng(0).normal(size=({rows}, {columns}))
X[abs(X) < {least}] = 0
started = time.perf_counter()
SVC().fit(X, {labels}).predict(X[:10])
print(time.perf_counter() - started)
"""
#: Rows, columns, the least size of an entry that is not zero, and classes.
STARTS = (200, 10, 0, 2), (4000, 10, 0, 2), (1000, 100, 2, 2), (4000, 100, 2, 10)


def startup(only: str) -> None:
    columns = "data", "first fit ever", "its process", "a later process", "with scikit-learn"
    table("Start-up: import, fit and predict (seconds)", *columns)
    for rows, width, least, classes in STARTS:
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            labels = "X[:, :10].sum(1) > 0" if classes == 2 else f"X[:, :{classes}].argmax(1)"
            program = partial(PROGRAM.format, rows=rows, columns=width, least=least, labels=labels)
            ours, theirs = (
                partial(
                    subprocess.check_output,
                    [sys.executable, "-c", program(library=library)],
                    env=environment,
                )
                for library in ("svmlib", "sklearn.svm")
            )
            process, fit = timed(ours, 1e-9)
            label = f"{rows} × {width}, {'sparse' if least else 'dense'}, {classes} classes"
            row(label, float(fit), process, timed(ours, 4)[0], timed(theirs, 4)[0])


def growth(only: str) -> None:
    columns = "rows", "support vectors", "fit (s)", "data (MB)", "peak beyond the data (MB)"
    table("Growth: `SVC()` on simulated data with 20 features", *columns)
    X, y = make_classification(100_000, 20, n_informative=10, flip_y=0.02, random_state=0)
    for n in 10_000, 20_000, 50_000, 100_000:
        seconds, model = warmed(partial(svmlib.SVC().fit, X[:n], y[:n]))
        tracemalloc.start()
        model.fit(X[:n], y[:n]).predict(X[:n])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(n, len(model.support_), seconds, X[:n].nbytes / 2**20, peak / 2**20)


def tiles(only: str) -> None:
    columns = "precision", "features", "ns an entry", "GFLOP/s", "of a large matrix product"
    table("RBF tiles, all cores", *columns)
    rng, n, moved = np.random.default_rng(0), 20_000, 512
    for precision in np.float32, np.float64:
        A = rng.normal(size=(2000, 2000)).astype(precision)
        peak = 2 * len(A) ** 3 / timed(partial(np.matmul, A, A))[0]
        for d in 16, 128, 784:
            gram = svmlib.kernels.RBF(1 / d).gram(rng.normal(size=(n, d)))
            gram = gram.rough if precision is np.float32 else gram
            with parallel.threads():
                update = partial(gram.apply, np.ones(moved), np.arange(moved), np.arange(n))
                each = warmed(update, 0.3)[0] / (moved * n)
            rate = 2 * d / each
            row(precision.__name__, d, each * 1e9, rate / 1e9, f"{rate / peak:.0%}")
