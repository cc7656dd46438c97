"""`outcomes` and the occupancy measure, against closed forms."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import gym_dp as dp


def fair_walk(length, start):
    def step(at, _):
        return [(0.5, to, float(to == length), to in (0, length)) for to in (at - 1, at + 1)]

    return dp.MDP.from_function(start, lambda _: [0], step)


@pytest.mark.parametrize(("length", "start"), [(6, 2), (400, 100)])
def test_the_gamblers_ruin(length, start):
    result = dp.outcomes(fair_walk(length, start), np.zeros(length + 1, int))
    at = np.arange(length + 1)
    assert result.expected_return == pytest.approx(start / length)
    assert result.ending_probability == 1
    assert result.final_states[[0, length]] == pytest.approx([1 - start / length, start / length])
    assert result.expected_length == pytest.approx(start * (length - start))
    assert result.visits == pytest.approx(
        2 * np.minimum(at, start) * (length - np.maximum(at, start)) / length
    )


def test_within_a_horizon():
    result = dp.outcomes(fair_walk(4, 2), np.zeros(5, int), horizon=3)
    assert (result.expected_return, result.ending_probability, result.expected_length) == (0.25, 0.5, 2.5)
    assert result.visits.tolist() == [0, 0.5, 1.5, 0.5, 0]


def test_a_policy_that_may_never_end():
    P = {
        0: {0: [(0.25, 0, 4.0, True), (0.25, 1, 0.0, False), (0.5, 0, 0.0, False)]},
        1: {0: [(1.0, 2, 0.0, False)]},
        2: {0: [(1.0, 1, 0.0, False)]},
        3: {0: [(1.0, 3, 1.0, False)]},
    }
    result = dp.outcomes(dp.MDP.from_P(P, start=0), [0] * 4)
    assert (result.expected_return, result.ending_probability, result.expected_length) == (2, 0.5, np.inf)
    assert result.visits == pytest.approx([2, np.inf, np.inf, 0])


def test_summaries_give_the_return_within_the_step_limit():
    env = gym.make("FrozenLake-v1", desc=generate_random_map(30, 0.9, 0))
    solution = dp.solve(env)
    limited = dp.outcomes(env, solution, horizon=100).expected_return
    assert solution.start_value > 0.5 and limited < 1e-3
    for summary in str(solution), str(dp.outcomes(env, solution)):
        assert f"limit of 100 steps, the return is {limited:.7g}" in summary
    assert "limit" not in str(dp.outcomes(env.unwrapped, solution))


def test_the_occupancy_measure_solves_the_dual():
    mdp = dp.MDP.from_env(gym.make("FrozenLake8x8-v1"))
    solution = dp.linear_program(mdp, gamma=0.95)
    inflow, earned = mdp.start.copy(), 0.0
    for (state, action), visits in np.ndenumerate(solution.occupancy):
        for probability, to, reward, terminated in mdp.P[state][action]:
            inflow[to] += 0.95 * visits * probability * (not terminated)
            earned += visits * probability * reward
    assert solution.occupancy.min() >= 0
    assert solution.occupancy.sum(axis=1) == pytest.approx(inflow)
    assert earned == pytest.approx(solution.start_value, abs=1e-6)
