"""`solve` on models large enough for its strategies, against SciPy's direct solver."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import sparse
from scipy.sparse.linalg import spsolve

import gym_dp as dp
from gym_dp.numerics import linear
from scripts.benchmarks import cliffs, families


def build(model):
    return dp.MDP.from_arrays(model.T, model.R, gamma=model.gamma)


def assert_optimal(model, solution):
    """Evaluate the policy directly: it must earn the values, and no action may improve on it."""
    n_states, n_actions = model.R.shape
    live = sparse.diags_array((~model.terminal()).astype(float))
    pairs = np.arange(n_states) * n_actions + solution.policy
    matrix = sparse.eye_array(n_states) - model.gamma * live @ model.T[pairs]
    earned = spsolve(matrix.tocsc(), model.R.ravel()[pairs])
    assert solution.converged
    assert np.abs(earned - solution.values).max() <= solution.error_bound + 1e-9 <= 1.01e-6
    best = (model.R + model.gamma * (model.T @ earned).reshape(model.R.shape)).max(axis=1)
    assert (best - earned).max() <= 2e-6


@pytest.mark.parametrize(
    ("family", "size", "gamma", "method"),
    [
        (families.maze, 30_000, 0.999, "ordered sweeps from the goal"),
        (families.maze, 3000, 1, "ordered sweeps from the goal"),
        (families.several_goals, 3000, 0.9, "ordered sweeps from the goal"),
        (families.deterministic_maze, 3000, 1, "ordered sweeps from the goal"),
        (families.lake, 2500, 0.99, "ordered sweeps from the goal"),
        (families.garnet, 800, 0.99, "modified policy iteration"),
        (families.forest, 5000, 0.99, "components in order"),
        (families.dense, 200, 0.99, "modified policy iteration"),
        (cliffs.river, 2000, 0.9999, "elimination along chains"),
        (cliffs.corridor, 3000, 0.999, "elimination along chains"),
        (cliffs.long_queue, 2000, 0.9999, "elimination along chains"),
        (cliffs.ring, 500, 0.99, "components in order"),
        (families.queues, 2500, 0.999, "modified policy iteration, then policy iteration"),
        (families.acyclic, 2000, 1, "components in order"),
        (families.queues, 81, 0.999, "policy iteration"),
    ],
)
def test_the_strategy_fits_the_structure(family, size, gamma, method):
    model = family(size, gamma, 7)
    solution = dp.solve(build(model))
    assert solution.method == method
    assert_optimal(model, solution)


def test_the_work_per_state_depends_on_neither_size_nor_numbering():
    mazes = families.maze(5000, 1, 3), families.maze(50_000, 1, 3), families.shuffled_maze(50_000, 1, 3)
    small, large, shuffled = (dp.solve(build(maze)).sweeps for maze in mazes)
    assert large < 1.5 * small
    assert shuffled < 1.2 * large


@pytest.mark.parametrize(("family", "size"), [(families.maze, 40_000), (families.garnet, 8000)])
def test_neither_threads_nor_watching_change_the_answer(family, size):
    mdp = build(family(size, 0.99, 1))
    alone = dp.solve(mdp, threads=1)
    for other in dp.solve(mdp, threads=3), dp.solve(mdp, record=True):
        assert np.array_equal(alone.values, other.values)
        assert np.array_equal(alone.policy, other.policy)


def test_threaded_asynchronous_backups_keep_their_bound():
    mdp = build(families.garnet(4000, 0.8, 1))
    shared, exact = dp.async_value_iteration(mdp, threads=2), dp.policy_iteration(mdp, tol=1e-10)
    assert np.abs(shared.values - exact.values).max() <= shared.error_bound + 1e-10 <= 1.01e-6


@pytest.mark.parametrize("room", [linear.MOST_FACTOR_ENTRIES, 100_000])
def test_a_slow_chain_is_evaluated_even_if_its_factors_do_not_fit(monkeypatch, room):
    monkeypatch.setattr(linear, "MOST_FACTOR_ENTRIES", room)
    model = families.maze(6000, 1, 2)
    n_states = len(model.R)
    mixing = sparse.kron(sparse.diags_array((~model.terminal()) / 4), np.ones((1, 4)))
    expected = spsolve((sparse.eye_array(n_states) - mixing @ model.T).tocsc(), model.R.mean(axis=1))
    solution = dp.evaluate_policy(build(model), np.full((n_states, 4), 0.25))
    assert solution.converged
    assert solution.values == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("size", "ice", "seed"), [(30, 0.9, 0), (40, 0.92, 15), (60, 0.92, 1), (50, 0.9, 13)]
)
def test_lakes_on_which_a_policy_can_linger_almost_for_ever(size, ice, seed):
    mdp = dp.MDP.from_env(gym.make("FrozenLake-v1", desc=generate_random_map(size, ice, seed)))
    solution = dp.solve(mdp)
    assert solution.converged
    assert solution.values.max() <= 1 + 1e-6
    assert dp.outcomes(mdp, solution).final_states[-1] == pytest.approx(solution.start_value, abs=2e-6)
    assert dp.solve(mdp, horizon=3000).start_value <= solution.start_value + 1e-6


def test_a_million_slippery_cells():
    side = 1000
    solution = dp.solve(
        gym.make("DPGrid-v0", map=["T" + "." * (side - 1), *["." * side] * (side - 1)], slip=0.2)
    )
    values = solution.values.reshape(side, side)
    assert solution.converged
    assert np.abs(values - values.T).max() <= 2e-6
    around = np.pad(values, 1, mode="edge")
    up, right, down, left = around[:-2, 1:-1], around[1:-1, 2:], around[2:, 1:-1], around[1:-1, :-2]
    vertical = 0.8 * np.maximum(up, down) + 0.1 * (left + right)
    horizontal = 0.8 * np.maximum(left, right) + 0.1 * (up + down)
    assert np.abs(np.maximum(vertical, horizontal) - 1 - values).ravel()[1:].max() < 1e-9


@pytest.mark.parametrize("seed", range(20))
def test_a_chain_of_many_small_components(seed):
    random, size = np.random.default_rng(seed), 200
    successors = np.minimum(
        np.arange(size)[:, None, None] // 4 * 4 + random.integers(0, 6, (size, 2, 2)), size - 1
    )
    model = families.from_successors(successors, np.array(0.5), -random.integers(1, 4, (size, 2)) * 1.0, 0.99)
    solution = dp.solve(build(model))
    assert (solution.method, solution.handed_over) == ("components in order", False)
    assert_optimal(model, solution)
