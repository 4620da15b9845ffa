"""Compiled loops mean what the same lines mean in Python."""

import itertools

import numba
import numpy as np
import pytest

from svmlib.compiling import compiled
from svmlib.vectorising import unsigned


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def ranges(start, stop, step):
    trace, kept = 0, range(start, stop)
    for k in range(stop):
        trace = (3 * trace + k) % 1009
    for _ in range(2):
        for k in kept:
            trace = (5 * trace + k) % 1009
    for k in range(start, stop, step):
        trace = (7 * trace + k) % 1009
    for k in range(unsigned(abs(start)), unsigned(abs(stop))):
        trace = (11 * trace + int(k)) % 1009
    return trace, len(kept)


def test_ranges_run_as_in_python():
    fast = compiled(ranges)
    for ends in itertools.product(range(-4, 5), range(-4, 5), (-3, -1, 1, 2)):
        assert fast(*ends) == ranges(*ends)
    with pytest.raises(ValueError, match="must not be zero"):
        fast(0, 3, 0)


def entries(source, copy, flags, r, c):
    copy[r, c] = source[r, c] + source[-1, unsigned(1)] + source[r][c]
    flags[c] = source[r, 0] > 4
    return flags[c], flags[-1]


@pytest.mark.parametrize("order", "CF")
def test_entries_are_read_and_written_as_in_python(order):
    fast, source = compiled(entries), np.arange(12.0).reshape(3, 4).copy(order)
    ours, theirs = ((np.zeros_like(source, np.float32), np.zeros(4, bool)) for _ in range(2))
    for r, c in itertools.product(range(-3, 3), range(-4, 4)):
        assert fast(source, *ours, r, np.int32(c)) == entries(source, *theirs, r, c)
        assert all(map(np.array_equal, ours, theirs))


def names(values, wanted):
    total, width = 0.0, len(values)
    for k in range(width):
        if k == wanted:
            found = values[k]  # set once, but not on every way to its uses
        if k >= wanted:
            total += found * width
    return total


def test_names_keep_their_values_across_branches_and_loops():
    fast, values = compiled(names), np.array([2.0, 3.0, 5.0, 7.0])
    assert [fast(values, k) for k in range(5)] == [32, 36, 40, 28, 0]
