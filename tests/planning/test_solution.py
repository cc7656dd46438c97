"""A solution as an agent, and as text."""

import io
import sys
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp


def test_predict_draws_only_when_asked_to():
    robot = dp.evaluate_policy(gym.make("RecyclingRobot-v0"), [[0.4, 0.6, 0], [0.3, 0.3, 0.4]])
    batch = np.zeros(200, int)
    assert set(robot.predict(batch, deterministic=True)[0]) == {1}
    assert set(robot.predict(batch, deterministic=False)[0]) == {0, 1}


@pytest.mark.parametrize("copies", [1, 3, 5])
def test_predict_takes_a_batch_of_tuples(copies):
    env = gym.make("Blackjack-v1")
    hands, _ = gym.make_vec("Blackjack-v1", copies).reset(seed=0)
    for player in dp.solve(env), dp.mc_control(env, episodes=300, seed=0):
        assert player.predict(hands)[0].tolist() == [player.act(hand) for hand in zip(*hands, strict=True)]
        assert player.predict((20, 10, 0))[0] == player.act((20, 10, 0))


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_printing_to_an_output_that_has_no_arrows(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), encoding))
    named = dp.MDP.from_P({"家": {"走": [(1.0, "完", 1.0, True)]}})
    grid = dp.solve(gym.make("DPGrid-v0"))
    print(grid, repr(grid), dp.solve(named), dp.outcomes(named, [0, 0]), flush=True)
    lines = [line.split() for line in output.buffer.getvalue().decode(encoding).splitlines()]
    assert ["^", "^<", "^>v<", "v"] in lines
    assert ["\\u5bb6", "1", "\\u8d70"] in lines


def test_the_stated_error_of_a_sampled_start_covers_the_truth():
    coin = dp.MDP.from_P({0: {0: [(1.0, 2, 1.0, True)]}, 1: {0: [(1.0, 2, 0.0, True)]}})
    for heads in np.random.default_rng(0).binomial(2000, 0.53, 20):
        solution = dp.solve(
            replace(coin.replace(start=[heads / 2000, 1 - heads / 2000, 0]), start_samples=2000)
        )
        assert abs(solution.start_value - 0.53) <= solution.start_error < 0.06
    assert f"error at most {solution.start_error:.2g}" in str(solution)
    assert "2,000 calls of reset" in str(solution)


@pytest.mark.parametrize("planner", [dp.solve, dp.policy_iteration, dp.rtdp, dp.linear_program])
def test_a_discount_that_changes_the_rules_does_so_however_it_is_given(planner):
    plain = dp.MDP.from_P({0: {0: [(1.0, 1, 0.0, True)]}})
    mdp = replace(plain, other_rewards=np.array([-1.0]))
    assert planner(mdp, gamma=0.5).start_value == planner(mdp.replace(gamma=0.9)).start_value == -1
    assert planner(mdp.replace(gamma=0.5), gamma=1).start_value == 0
    assert dp.outcomes(mdp, [0, 0], gamma=0.5).expected_return == dp.q_values(mdp, 0, gamma=0.5)[0, 0] == -1
