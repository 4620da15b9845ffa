"""The working set holds the strongest urges, however the gradients are spread."""

import numpy as np
import pytest

from svmlib.solvers.working_set import BLOCKED, select_working_set

N = 1000
SPREADS = {
    "normal": lambda random: random.normal(size=N),
    "all tied": lambda random: np.ones(N),
    "three values": lambda random: random.integers(3, size=N).astype(float),
    "far outliers": lambda random: np.where(random.random(N) < 0.1, -1e15, random.random(N) / 1e3),
}


@pytest.mark.parametrize("movable", [0, 5, 500])
@pytest.mark.parametrize("size", [2, 64, 900])
@pytest.mark.parametrize("spread", SPREADS)
def test_each_end_gets_its_strongest(spread, size, movable):
    random = np.random.default_rng(0)
    strengths, ends = SPREADS[spread](random), random.permutation(N)[: 2 * movable].reshape(2, -1)
    urges, zeros = np.full((2, N), BLOCKED), np.zeros(N)
    for urge, own in zip(urges, ends, strict=True):
        urge[own] = strengths[own]
    chosen = select_working_set(np.arange(N), urges, zeros, zeros, zeros, np.arange(0), size)
    places = min(size // 2, movable)
    assert len(chosen) == len(set(chosen)) == 2 * places
    for own in ends:
        found = np.sort(strengths[np.intersect1d(chosen, own)])[::-1]
        sure = places - size // 16  # the last eighth may go to others nearly as strong
        assert found[: max(sure, 0)].tolist() == sorted(strengths[own])[::-1][: max(sure, 0)]
