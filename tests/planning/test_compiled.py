"""Kernels give the same bits compiled and uncompiled, so a result never depends on which ran."""

import math

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.numerics import jit
from tests.planning.planners import VARIANTS

# Free loops, a dead end behind a risky move, and a loop of mixed signs that loses.
AWKWARD = {
    0: {0: [(1.0, 1, 0.0, False)], 1: [(0.5, 2, -1.0, False), (0.5, 4, 0.0, False)]},
    1: {0: [(0.3, 0, 0.0, False), (0.7, 1, 0.0, False)], 1: [(0.9, 2, 0.3, False), (0.1, 0, -0.1, False)]},
    2: {0: [(1.0, 3, 1.0, False)], 1: [(0.6, 2, 0.1, True), (0.4, 3, -1.0, False)]},
    3: {0: [(1.0, 2, -3.0, False)]},
    4: {0: [(1.0, 4, -1.0, False)]},
}


def both_ways(monkeypatch, job):
    monkeypatch.setattr(jit.kernel, "__call__", lambda self, *args: self.compiled()(*args))
    compiled = job()
    monkeypatch.setattr(jit.kernel, "__call__", lambda self, *args: self.__wrapped__(*args))
    with np.errstate(invalid="ignore"):
        return compiled, job()


@pytest.mark.parametrize("name", VARIANTS)
def test_planners(monkeypatch, name):
    compiled, plain = both_ways(monkeypatch, lambda: VARIANTS[name](AWKWARD))
    assert compiled.values[4] == -math.inf
    assert np.array_equal(compiled.values, plain.values)
    assert np.array_equal(compiled.policy, plain.policy)
    assert (compiled.error_bound, compiled.backups) == (plain.error_bound, plain.backups)


def test_outcomes_beyond_the_dense_size(monkeypatch):
    env = gym.make("DPGrid-v0", map=["S" + "." * 12, *["." * 13] * 12, "." * 12 + "T"], slip=0.2)
    compiled, plain = both_ways(monkeypatch, lambda: dp.outcomes(env, dp.solve(env)))
    assert np.array_equal(compiled.visits, plain.visits)
    assert compiled.visits.sum() == pytest.approx(-compiled.expected_return)
