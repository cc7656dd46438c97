"""The figures of Sutton and Barto's chapter 4, sweep for sweep."""

import copy

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from tests.planning.planners import VARIANTS


def mirrored(upper_half):
    return upper_half + upper_half[::-1]


@pytest.fixture
def grid():
    return gym.make("DPGrid-v0")


def test_figure_4_1(grid):
    run = dp.evaluate_policy(grid, dp.uniform_policy(grid), method="two-array", record=True)
    after = [step.values for step in run.history]
    assert after[0].tolist() == [0] * 16
    assert after[1].tolist() == [0] + [-1] * 14 + [0]
    assert after[2].tolist() == mirrored([0, -1.75, -2, -2, -1.75, -2, -2, -2])
    assert after[3] == pytest.approx(mirrored([0, -2.4, -2.9, -3.0, -2.4, -2.9, -3.0, -2.9]), abs=0.051)
    assert after[10] == pytest.approx(mirrored([0, -6.1, -8.4, -9.0, -6.1, -7.7, -8.4, -8.4]), abs=0.051)
    assert run.values == pytest.approx(mirrored([0, -14, -20, -22, -14, -18, -20, -20]), abs=1e-6)
    for values in after[3:12]:
        greedy = dp.evaluate_policy(grid, dp.greedy_policy(grid, values))
        assert greedy.values.tolist() == mirrored([0, -1, -2, -3, -1, -2, -3, -2])


@pytest.mark.parametrize("down_from_13", [False, True])
def test_exercise_4_2(grid, down_from_13):
    P = copy.deepcopy(grid.P)
    P[16] = {action: [(1.0, to, -1.0, False)] for action, to in enumerate([13, 14, 16, 12])}
    if down_from_13:
        P[13][2] = [(1.0, 16, -1.0, False)]
    assert dp.evaluate_policy(P, dp.uniform_policy(P)).values[16] == pytest.approx(-20)


def test_the_penalty_grid_round_by_round():
    run = dp.policy_iteration(gym.make("DPGrid-v0", layout="penalty"), record=True)
    rounds = [step.values.reshape(4, 4) for step in run.history if step.phase == "evaluation"]
    uniform = [
        [0, -137.5179, -209.5536, -239.4286],
        [-129.4821, -181, -220.7143, -238.3036],
        [-194.4464, -214.2857, -232, -241.7679],
        [-217.5714, -227.6964, -238.2321, -242],
    ]
    assert rounds[0] == pytest.approx(np.array(uniform), abs=1e-4)
    assert rounds[1][0].tolist() == [0, -1, -11, -21]
    assert rounds[1][3].tolist() == [-12, -13, -14, -15]
    corrected = [int((values[3] == [-9, -8, -7, -6]).sum()) for values in rounds]
    assert corrected[-4:] == [1, 2, 3, 4]
    assert run.values.tolist() == [0, -1, -4, -5, -1, -2, -3, -4, -2, -3, -4, -5, -9, -8, -7, -6]
    assert run.improvements == len(rounds) - 1


def test_the_robot_sweep_by_sweep():
    run = dp.value_iteration(gym.make("RecyclingRobot-v0"), method="two-array", record=True)
    sweeps = np.array([step.values for step in run.history])
    assert sweeps[1:4] == pytest.approx(np.array([[2, 1], [3.71, 1.9], [5.1761, 3.339]]))
    assert run.values == pytest.approx([18.348624, 16.513761], abs=2e-6)
    assert all(step.policy.tolist() == [0, 2] for step in run.history[2:])
    assert 45 <= np.argmax(np.abs(sweeps - run.values).max(axis=1) < 0.1) <= 55


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize(("env_id", "gamma"), [("FrozenLake-v1", 1), ("CliffWalking-v1", 0.9)])
def test_value_iteration_is_the_books_loop(env_id, gamma, in_place):
    P = gym.make(env_id).unwrapped.P
    values, sweeps, change = [0.0] * len(P), 0, 1
    while change >= 1e-3:
        old, change, sweeps = values if in_place else list(values), 0, sweeps + 1
        for state in P:
            best = max(
                sum(p * (r + gamma * old[to] * (not done)) for p, to, r, done in row)
                for row in P[state].values()
            )
            change, values[state] = max(change, abs(best - values[state])), best
    solution = dp.value_iteration(P, gamma=gamma, theta=1e-3, method="in-place" if in_place else "two-array")
    assert (solution.sweeps, solution.converged) == (sweeps, True)
    assert solution.values == pytest.approx(values, abs=1e-12)


def test_policy_iteration_keeps_a_policy_that_only_ties(grid):
    last_of_the_best = 3 - dp.solve(grid).greedy_actions[:, ::-1].argmax(axis=1)
    solution = dp.policy_iteration(grid, policy=last_of_the_best)
    assert solution.improvements == 0
    assert np.array_equal(solution.policy[1:-1], last_of_the_best[1:-1])


@pytest.mark.parametrize("options", [{}, {"eval_sweeps": 2}, {"theta": 1e-9}])
@pytest.mark.parametrize(("env_id", "value"), [("DPGrid-v0", -2), ("Taxi-v4", 7.93)])
def test_policy_iteration_from_a_policy_that_never_ends(env_id, value, options):
    env = gym.make(env_id)
    solution = dp.policy_iteration(env, policy=np.zeros(env.observation_space.n, int), **options)
    assert solution.converged
    assert dp.outcomes(env, solution).expected_return == pytest.approx(value)


@pytest.mark.parametrize("name", sorted(set(VARIANTS) - {"brute_force"}))
@pytest.mark.parametrize(
    ("env_id", "undiscounted", "discounted"),
    [
        ("FrozenLake-v1", 0.8235294, 0.5420259),
        ("FrozenLake8x8-v1", 1.0, 0.4146404),
        ("CliffWalking-v1", -13, -12.2478977),
        ("Taxi-v4", 7.93, 6.3274643),
    ],
)
def test_gymnasiums_environments(name, env_id, undiscounted, discounted):
    mdp = dp.MDP.from_env(gym.make(env_id))
    for gamma, value in (1, undiscounted), (0.99, discounted):
        solution = VARIANTS[name](mdp, gamma=gamma)
        assert solution.start_value == pytest.approx(value, abs=1.1e-6)
        assert dp.outcomes(mdp, solution).expected_return == pytest.approx(value, abs=2e-6)


@pytest.mark.parametrize(
    ("env_id", "limit", "value"),
    [("FrozenLake-v1", 100, 0.7441903), ("FrozenLake8x8-v1", 200, 0.9132202), ("Taxi-v4", 200, 7.93)],
)
def test_within_the_step_limit(env_id, limit, value):
    env = gym.make(env_id)
    solution = dp.solve(env, horizon=limit)
    assert solution.start_value == pytest.approx(value, abs=1e-7)
    assert dp.outcomes(env, solution).expected_return == pytest.approx(value, abs=1e-7)
    with pytest.raises(ValueError, match="steps_left"):
        solution.act(0)
