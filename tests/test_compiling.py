"""Compiled code is kept from one process to the next, and never outlives its source."""

import ctypes
import os
import subprocess
import sys
import warnings

import numba

from svmlib.compiling import brief, compiled, inlined

GIL_CHECK = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
CALLER = """
import sys
import numpy as np
from callee import price
from svmlib.compiling import compiled

@compiled
def total(A):
    return (np.dot(A, A) * price()).sum()

print(total(np.eye(2)), bool({"numba.cpython.setobj", "numba.np.arrayobj"} & set(sys.modules)))
"""
CALLEE = """
from svmlib.compiling import inlined

@inlined
def price():
    return {}
"""


def test_the_cache_opens_without_the_compiler_and_notices_a_changed_callee(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    answers = []
    for price in 3, 3, 50:
        (tmp_path / "callee.py").write_text(CALLEE.format(price))
        command, paths = [sys.executable, tmp_path / "caller.py"], os.pathsep.join(sys.path)
        answers.append(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))
    assert [each.split() for each in answers] == [
        [b"6.0", b"True"],
        [b"6.0", b"False"],
        [b"100.0", b"True"],
    ]


@inlined
def _twice(x):
    return 2 * x


def _holds_the_gil(x):
    return _twice(x) > 0 and GIL_CHECK() != 0


def test_callers_that_share_a_callee_each_keep_their_own_hold_on_the_gil(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    with warnings.catch_warnings(action="ignore"):  # a C function's address cannot be cached
        assert [how(_holds_the_gil)(1) for how in (brief, compiled)] == [True, False]


MEMORY = """
import numpy as np
from numba.core.runtime import rtsys
from svmlib.compiling import compiled, inlined

@inlined
def tail(a):
    return a[1:]

@inlined
def own_sum(a):
    return tail(a + 1).sum()

@compiled
def borrows(a):
    return own_sum(a[1:]) + a[0]

@compiled
def owns(a):
    return tail(a * 2)

a = np.arange(4.0)
kept = owns(a)
print(borrows(a), kept.tolist() == [2, 4, 6])
del kept
stats = rtsys.get_allocation_stats()
print(stats.alloc > 0, stats.alloc - stats.free)
"""


def test_arrays_are_freed_just_once_whether_or_not_their_users_count_references(tmp_path):
    (tmp_path / "memory.py").write_text(MEMORY)
    more = {"PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_NRT_STATS": "1", "MALLOC_PERTURB_": "9"}
    said = subprocess.check_output([sys.executable, tmp_path / "memory.py"], env=os.environ | more)
    assert said.split() == [b"7.0", b"True", b"True", b"0"]
