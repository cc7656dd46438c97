"""Long and narrow models, on which the rounds of policy iteration grow with the length."""

import numpy as np
import pytest
from scipy.sparse import eye_array
from scipy.sparse.linalg import spsolve

import gym_dp as dp
from gym_dp.numerics import linear
from scripts.benchmarks import cliffs
from scripts.benchmarks.families import Model, from_successors

GAMMA = 0.99999


def along_a_band(steps, chances, rewards):
    size, n_actions = rewards.shape
    successors = np.clip(np.arange(size)[:, None, None] + np.asarray(steps), 0, size - 1)
    by_action = np.broadcast_to(successors, (size, n_actions, successors.shape[-1]))
    return from_successors(by_action.copy(), np.asarray(chances), rewards, GAMMA)


def wells(size, count=20):
    """Steering costs a little, so each of many valleys has two thresholds."""
    place = np.arange(size)[:, None] / size
    costs = 1 + np.sin(2 * np.pi * count * place) * (1 + place) / 2.1 + [0.01, 0, 0.01]
    return along_a_band([-1, 0, 1], [[0.5, 0.1, 0.4], [0.45, 0.1, 0.45], [0.4, 0.1, 0.5]], -costs)


def near_ties(size):
    costs = 1 + 1e-9 * np.random.default_rng(0).random((size, 2))
    return along_a_band([-1, 0, 1], [[0.5, 0.1, 0.4], [0.4, 0.1, 0.5]], -costs)


def far_prize(size, n_actions):
    rewards = np.zeros((size, n_actions))
    rewards[0, 0], rewards[-1, -1] = 0.005, 1.0
    return rewards


def wide_river(size, width=24):
    steps = np.arange(-width, width + 1)
    weights = np.exp(np.outer([-1, 1], steps / width))
    return along_a_band(steps, weights / weights.sum(axis=1, keepdims=True), far_prize(size, 2))


def shuffled_river(size):
    (T, R, gamma), names = wide_river(size, 4), np.random.default_rng(0).permutation(size)
    return Model(T[(2 * names[:, None] + [0, 1]).ravel()][:, names], R[names], gamma)


def river_in_lanes(size, lanes=20):
    """Rows of three outcomes, whose band is as wide as the river."""
    place, lane = np.divmod(np.arange(size), lanes)
    along = np.clip(place[:, None] + [-1, 1], 0, place[-1]) * lanes + lane[:, None]
    successors = np.column_stack([along, place * lanes + (lane + 1) % lanes])[:, None].repeat(2, axis=1)
    return from_successors(
        successors, np.array([[0.7, 0.1, 0.2], [0.3, 0.5, 0.2]]), far_prize(size, 2), GAMMA
    )


def river_of_afterstates(size):
    """A move of up to two places, and then noise. The pairs that move to one place share a row."""
    after = np.clip(np.arange(size)[:, None] + np.arange(-2, 3), 0, size - 1)
    successors = np.clip(after[:, :, None] + np.arange(-3, 4), 0, size - 1)
    return from_successors(successors, np.array(1 / 7), far_prize(size, 5), GAMMA)


def replacement(size):
    """Wear goes up and down, and every state can lead back to the first three."""
    wear = np.arange(size)
    kept, renewed = np.clip(wear[:, None] + [-1, 0, 1], 0, size - 1), np.tile([0, 1, 2], (size, 1))
    costs = np.stack([wear / size, np.full(size, size / 10)], axis=1)
    return from_successors(np.stack([kept, renewed], axis=1), np.array([0.3, 0.3, 0.4]), -costs, GAMMA)


def solved_along_bands(model):
    solution = dp.solve(dp.MDP.from_arrays(model.T, model.R, gamma=GAMMA))
    assert solution.method.endswith("elimination along chains") and not solution.handed_over
    size, n_actions = model.R.shape
    taken = np.arange(size) * n_actions + solution.policy
    exact = spsolve((eye_array(size) - GAMMA * model.T[taken]).tocsc(), model.R.ravel()[taken])
    assert solution.converged and solution.values == pytest.approx(exact, rel=1e-9, abs=1e-6)
    assert ((model.R + GAMMA * (model.T @ exact).reshape(size, -1)).max(axis=1) - exact).max() < 2e-6
    return solution


@pytest.mark.parametrize("family", [wells, near_ties])
def test_many_thresholds_settle_in_a_few_passes(family):
    assert solved_along_bands(family(30_000)).sweeps < 20


@pytest.mark.parametrize(
    "family", [wide_river, shuffled_river, river_in_lanes, river_of_afterstates, replacement]
)
def test_a_band_is_found_and_eliminated(family):
    solution = solved_along_bands(family(4000))
    assert solution.improvements < 10 and solution.sweeps < 150
    assert (solution.mdp.rows.row is not None) == (family is river_of_afterstates)


def test_weakly_joined_clusters_are_solved_in_few_passes(monkeypatch):
    model = cliffs.clusters(size := 12_000, 0.99999, 0, width=300)
    systems, solve = set(), linear.LinearSystem.solve
    monkeypatch.setattr(
        linear.LinearSystem, "solve", lambda self, *given: systems.add(self) or solve(self, *given)
    )
    solution = dp.solve(dp.MDP.from_arrays(model.T, model.R, gamma=model.gamma))
    assert solution.converged and sum(system._passes for system in systems) < 3000
    best = (model.R + model.gamma * (model.T @ solution.values).reshape(size, 2)).max(axis=1)
    assert np.abs(best - solution.values).max() < 1e-9
