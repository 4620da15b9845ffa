"""Compiled code is kept from one process to the next, and never outlives its source."""

import ctypes
import errno
import os
import subprocess
import sys
import warnings

import numba
import numpy as np
import pytest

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


def _halved(values):
    return values[0] / 2


SINGLE, DOUBLE = np.array([3], np.float32), np.array([5.0])


def test_two_processes_that_save_at_once_cannot_swap_their_code(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    replace = os.replace

    def overtaken(source, target):
        monkeypatch.setattr(os, "replace", replace)
        compiled(_halved)(
            DOUBLE
        )  # the other process saves while this one's first file is unwritten
        replace(source, target)

    monkeypatch.setattr(os, "replace", overtaken)
    compiled(_halved)(SINGLE)
    later = compiled(_halved)
    assert [later(SINGLE), later(DOUBLE)] == [1.5, 2.5]
    assert (later.stats.cache_hits.total(), later.stats.cache_misses.total()) == (2, 0)


def test_a_save_that_is_cut_off_does_not_pass_off_older_code_as_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    compiled(_halved)(SINGLE)
    monkeypatch.setattr(numba, "__version__", "an upgrade")
    replace = os.replace

    def disk_full(source, target):
        if target.endswith(".nbc"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", disk_full)
    assert [compiled(_halved)(DOUBLE) for _ in range(2)] == [2.5, 2.5]
    later = compiled(_halved)
    assert (later(SINGLE), later.stats.cache_hits.total()) == (1.5, 0)


@pytest.mark.parametrize("kept", [0, 32, 1000])
def test_a_file_that_a_crash_cut_short_is_written_anew(monkeypatch, tmp_path, kept):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    compiled(_halved)(SINGLE)
    for file in tmp_path.rglob("*.nbc"):
        os.truncate(file, kept)
    later = [compiled(_halved) for _ in range(2)]
    assert [(each(SINGLE), each.stats.cache_hits.total()) for each in later] == [(1.5, 0), (1.5, 1)]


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
