import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.simulation import pacing


def assert_near(episodes, expected):
    assert 0 < episodes.standard_error < abs(expected) / 50
    assert abs(episodes.mean_return - expected) < 4 * episodes.standard_error


def test_the_uniform_policy_on_the_textbook_grid():
    episodes = dp.simulate(gym.make("DPGrid-v0").mdp.replace(start=3), episodes=20_000, seed=0)
    assert_near(episodes, -22)
    assert episodes.terminated.all()
    assert set(episodes.final_states) == {0, 15}
    assert np.array_equal(episodes.lengths, -episodes.total_rewards)


def test_a_horizon_policy_within_the_environments_limit():
    env = gym.make("FrozenLake-v1")
    episodes = dp.simulate(env, dp.solve(env, horizon=100), episodes=20_000, seed=0)
    assert_near(episodes, 0.7441903)
    assert episodes.lengths.max() == 100


def test_the_discount_is_the_solutions():
    env = gym.make("FrozenLake8x8-v1")
    assert_near(
        dp.simulate(env, dp.solve(env, gamma=0.99), episodes=10_000, seed=0, max_steps=5000), 0.4146404
    )


def test_a_continuing_task_is_truncated():
    episodes = dp.simulate(gym.make("RecyclingRobot-v0"), lambda _: 1, episodes=3)
    assert episodes.total_rewards.tolist() == [200.0] * 3
    assert episodes.returns == pytest.approx(10.0)
    assert not episodes.terminated.any()


def test_only_the_seed_decides_the_episodes(monkeypatch):
    env = gym.make("RecyclingRobot-v0")
    first = dp.simulate(env, episodes=5, seed=0).returns
    monkeypatch.setattr(pacing, "FIRST_CALL", 1)
    monkeypatch.setattr(pacing, "LARGEST_CALL", 3)
    assert np.array_equal(dp.simulate(env, episodes=5, seed=0).returns, first)
    assert not np.array_equal(dp.simulate(env, episodes=5, seed=1).returns, first)


def test_mistakes():
    env = gym.make("RecyclingRobot-v0")
    with pytest.raises(ValueError, match="episodes is 0"):
        dp.simulate(env, episodes=0)
    with pytest.raises(ValueError, match='action in state "high": 7 is outside'):
        dp.simulate(env, lambda _: 7)


def test_too_many_episodes_are_refused_before_memory_is_taken():
    with pytest.raises(ValueError, match="at most 100,000,000"):
        dp.simulate(gym.make("DPGrid-v0"), episodes=10**12)
