"""The quick ways through small models, policies' chains, large programs and long horizons."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse import eye_array
from scipy.sparse.linalg import spsolve

import gym_dp as dp
from gym_dp.engine import Task
from gym_dp.engine.search import explicit
from gym_dp.numerics.linear import solve_in_place
from scripts.benchmarks import cliffs, families
from tests.planning.test_solve import assert_optimal, build

SMALL = ["DPGrid-v0", "RecyclingRobot-v0", "Gambler-v0", "DPBlackjack-v0", "CliffWalking-v1", "Taxi-v4"]


@pytest.mark.parametrize("gamma", [0.99, 1 - 1e-9, None])
@pytest.mark.parametrize("env_id", SMALL)
@pytest.mark.filterwarnings("ignore::gym_dp.PrecisionWarning")
def test_a_small_model_has_the_same_answer_with_and_without_the_driver(env_id, gamma):
    alone, watched = (dp.solve(gym.make(env_id), gamma=gamma, **how) for how in ({}, {"record": True}))
    for name in ("values", "policy", "error_bound", "covered", "converged", "step_limit"):
        assert np.array_equal(getattr(alone, name), getattr(watched, name)), name


def test_a_model_with_nothing_to_solve_has_no_error():
    assert dp.solve({0: {0: [(1.0, 0, 0.0, False)]}}, gamma=0.9).error_bound == 0


@pytest.mark.parametrize("seed", range(5))
def test_elimination_agrees_with_lapack(seed):
    random = np.random.default_rng(seed)
    moves = random.random((12, 12)) * (random.random((12, 12)) < 0.3)
    matrix, b = np.eye(12) - moves / (moves.sum(axis=1, keepdims=True) + 0.1), random.normal(size=12)
    solve_in_place(system := np.column_stack([matrix, b]))
    assert system[:, -1] == pytest.approx(np.linalg.solve(matrix, b))


def line(*rewards):
    """Each step pays its reward. The last one ends with a chance of 0.01, and else starts again."""
    table = {at: {0: [(1.0, at + 1, reward, False)]} for at, reward in enumerate(rewards)}
    table[len(rewards) - 1] = {0: [(0.99, 0, rewards[-1], False), (0.01, 0, rewards[-1], True)]}
    return dp.MDP.from_P(table)


def test_a_lone_free_step_leaves_the_one_sweep_bound_true():
    task = Task("test", line(0.0, -1.0), {})
    task.values[:2] = -100 + 0.2, -100 + 0.199  # Each state's residual is about 0.001.
    assert 0.2 <= task.bounds.prove(task.values, task.workers).bound < 1


def test_two_free_steps_in_a_row_give_no_one_sweep_bound():
    assert Task("test", line(0.0, 0.0, -1.0), {}).bounds.horizon(0.0) == np.inf


@pytest.mark.parametrize("is_random", [False, True])
@pytest.mark.parametrize("family", [families.maze, families.garnet, families.forest, cliffs.river])
def test_a_large_policy_is_evaluated_as_scipy_would(family, is_random):
    mdp = build(model := family(1500, 0.99, 1))
    size, n_actions = model.R.shape
    policy = dp.uniform_policy(mdp) if is_random else np.eye(n_actions)[dp.solve(mdp).policy]
    chain = sum(model.T[action::n_actions] * policy[:, [action]] for action in range(n_actions))
    exact = spsolve((eye_array(size) - 0.99 * chain).tocsc(), (policy * model.R).sum(axis=1))
    solution = dp.evaluate_policy(mdp, policy)
    assert np.abs(solution.values - exact).max() <= solution.error_bound + 1e-10 <= 1e-6
    assert not solution.handed_over


@pytest.mark.parametrize(("family", "gamma"), [(families.garnet, 0.99), (cliffs.river, 0.999)])
def test_a_large_program_goes_by_pivots(family, gamma):
    solution = dp.linear_program(build(model := family(2500, gamma, 0)))
    assert "pivots" in solution.method and solution.sweeps < 20 and not solution.handed_over
    assert solution.occupancy.sum() == pytest.approx(1 / (1 - gamma))
    assert_optimal(model, solution)


def test_both_methods_find_the_best_average():
    env = gym.make("Inventory-v0")
    highs, pivots = (dp.linear_program(env, criterion="average", method=way) for way in ("highs", "pivots"))
    assert "pivots" in pivots.method and "pivots" not in highs.method
    assert pivots.values == pytest.approx(highs.values, abs=2e-6)


def test_trials_that_cost_more_than_solving_are_handed_over(monkeypatch):
    monkeypatch.setattr(explicit, "SPARE_TRANSITIONS", 0)
    mdp = build(model := families.maze(1500, 0.999, 0))
    solution = dp.rtdp(mdp)
    assert solution.handed_over and solution.method == "RTDP, finished by solve"
    assert solution.backups == solution.backup_counts.sum() > dp.solve(mdp).backups + 15 * mdp.n_states
    assert_optimal(model, solution)


def test_a_horizon_longer_than_any_episode_repeats_its_policy():
    solution = dp.solve(gym.make("DPGrid-v0", map=["T..", "..."]), horizon=50)
    assert solution.values.tolist() == [0, -1, -2, -1, -2, -3]
    assert len(solution.policies) == 50 and (solution.policies[5:] == solution.policy).all()
    assert solution.backups == 4 * 5  # Three sweeps move the values of five states, and one more does not.


def test_a_run_that_is_handed_over_meets_a_theta_far_below_the_default_tol(impatient):
    T, R, gamma = families.garnet(150, 0.99999, 0)
    solution = dp.value_iteration(dp.MDP.from_arrays(T, 1e-12 * R, gamma=gamma), theta=1e-18)
    backed_up = (1e-12 * R + gamma * (T @ solution.values).reshape(R.shape)).max(axis=1)
    assert solution.handed_over and solution.converged
    assert np.abs(backed_up - solution.values).max() < 1e-18


def test_the_summary_of_endless_costs_gives_a_way_on():
    assert 'criterion="average"' in str(dp.solve({0: {0: [(1.0, 0, -1.0, False)]}}))
