"""Limits on large models, which go by mixtures of policies. HiGHS on the whole program is the reference."""

import numpy as np
import pytest

import gym_dp as dp
from gym_dp.planning.objectives import programs
from gym_dp.planning.objectives.frequencies import Frequencies


def random_model(seed, n_measures):
    random, size = np.random.default_rng(seed), 12
    T = random.dirichlet(np.full(size, 0.3), (size, 3))
    measures = {f"m{at}": random.random((size, 3)) * [0, 1, 1] for at in range(n_measures)}
    R = random.random((size, 3)) + sum(measures.values())
    return dp.MDP.from_arrays(T, R, gamma=0.9, start=0, minimize=bool(seed % 2), measures=measures)


def mix(monkeypatch):
    monkeypatch.setattr(programs, "MOST_STATES", 0)
    monkeypatch.setattr(Frequencies, "_minimise", lambda *_: pytest.fail("it fell back on the whole program"))


@pytest.mark.parametrize("criterion", ["total", "average"])
@pytest.mark.parametrize(
    ("seed", "n_measures", "share"), [(0, 1, 0.5), (1, 1, 0.3), (2, 3, 0.6), (4, 2, 0.0)]
)
def test_mixtures_find_what_the_whole_program_does(monkeypatch, criterion, seed, n_measures, share):
    mdp = random_model(seed, n_measures)
    free = dp.outcomes(mdp, dp.solve(mdp, criterion=criterion)).measures
    limits = {name: share * total for name, total in free.items()}
    whole = dp.linear_program(mdp, limits=limits, criterion=criterion, method="highs")
    mix(monkeypatch)
    mixed = dp.solve(mdp, limits=limits, criterion=criterion)
    assert mixed.converged and mixed.start_value == pytest.approx(whole.start_value, abs=2e-6)
    assert mixed.shadow_prices == pytest.approx(whole.shadow_prices, abs=1e-4)
    assert all(mixed.measure_totals[name] <= most + 1e-8 for name, most in limits.items())


def test_limits_that_cannot_be_met_together_are_named(monkeypatch):
    measures = {"left": [[1, 0]], "right": [[0, 1]]}
    mdp = dp.MDP.from_arrays([[[1.0], [1.0]]], [[1, 2]], gamma=0.5, measures=measures)
    mix(monkeypatch)
    with pytest.raises(dp.ModelError, match=r'total of "right" is 1\.5'):
        dp.solve(mdp, limits={"left": 0.5, "right": 0.5})
