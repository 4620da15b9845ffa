"""Compiled code is kept from one process to the next, and never outlives its source."""

import os
import subprocess
import sys

CALLER = """
import sys
import numpy as np
from callee import price
from svmlib.compiling import compiled

@compiled
def total(A):
    return (np.dot(A, A) * price()).sum()

print(total(np.eye(2)), "numba.cpython.setobj" in sys.modules)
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
