"""A fit reuses the memory of the one before it."""

import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
import resource
import numpy as np
from svmlib import SVC

X = np.random.default_rng(0).normal(size=(50, 10_000))
for fit in range(15):
    if fit == 5:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    SVC(n_jobs=1).fit(X, X[:, 0] > 0)
print((resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before) * resource.getpagesize())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is about glibc's allocator")
def test_ten_more_fits_page_in_less_than_one_copy_of_the_data():
    untuned = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    environment = untuned | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", PROGRAM]
    subprocess.check_output(command, env=environment)  # compiling would free large blocks too
    assert int(subprocess.check_output(command, env=environment)) < 50 * 10_000 * 8
