"""The working set holds the strongest urges, however the gradients are spread."""

import numpy as np
import pytest

from svmlib.solvers.working_set import BLOCKED, select_working_set, survey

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


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("active", [None, np.arange(N)], ids=["everyone", "a list"])
def test_a_survey_reads_the_conditions_as_they_are_defined(active, groups):
    random = np.random.default_rng(0)
    beta, group = random.integers(3, size=N) / 2, random.integers(groups, size=N)
    gradient = (2 * beta - 1) * random.random(N) + 0.05 * random.normal(size=N) + 3 * group
    offsets, urges, slack = np.empty(groups), np.empty((2 * groups, N)), np.empty(N)
    found = survey(active, gradient, beta, np.zeros(N), np.ones(N), group, offsets, urges, slack)
    violations, idle = [], np.zeros(N, bool)
    for g in range(groups):
        own = group == g
        top, bottom = gradient[own & (beta < 1)].max(), gradient[own & (beta > 0)].min()
        violations.append(top - bottom)
        idle |= own & ((beta == 0) & (gradient < bottom) | (beta == 1) & (gradient > top))
        assert offsets[g] == pytest.approx(gradient[own & (beta == 0.5)].mean())
    assert found == (max(violations), np.count_nonzero(beta == 0.5), idle.sum())
    assert 0 < idle.sum() < N and ((slack > 0) == idle).all()
