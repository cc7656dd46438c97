import sys

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.numerics import pacing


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


def wait_for_luck(chance, reward=-1.0):
    return {0: {0: [(chance, 1, reward, True), (1 - chance, 0, reward, False)]}, 1: {}}


@pytest.mark.parametrize("bare", [True, False])
def test_a_never_ending_task_gives_the_policys_value(bare):
    env = gym.make("RecyclingRobot-v0")
    episodes = dp.simulate(env.mdp if bare else env, [0, 2], gamma=0.999, episodes=50, seed=0)
    # V(high) = 2 + γ (0.9 V(high) + 0.1 γ V(high))
    assert_near(episodes, 2 / (1 - 0.9 * 0.999 - 0.1 * 0.999**2))


def test_a_long_episode_is_played_to_its_end():
    episodes = dp.simulate(wait_for_luck(1 / 2000), episodes=3000, seed=0)
    assert episodes.terminated.all()
    assert_near(episodes, -2000)


@pytest.mark.filterwarnings("error")
def test_a_policy_that_comes_to_rest_is_followed_until_it_does():
    table = {0: {0: [(0.001, 1, 1.0, False), (0.999, 0, 1.0, False)]}, 1: {0: [(1.0, 1, 0.0, False)]}}
    table[1][1] = [(1.0, 0, -5.0, False)]
    assert_near(dp.simulate(dp.MDP.from_P(table, start=0), [0, 0], episodes=3000, seed=0), 1000)


def test_a_policy_that_pays_for_ever_is_cut_openly():
    with pytest.warns(UserWarning, match="20 of 20 episodes had to be cut, by step 1,000.*never ends"):
        episodes = dp.simulate(gym.make("DPGrid-v0").mdp.replace(start=1), [0] * 16, episodes=20)
    assert "20 truncated by step 1,000" in repr(episodes)


def test_an_episode_that_takes_too_long_is_cut_openly(monkeypatch):
    module = sys.modules[dp.simulate.__module__]
    monkeypatch.setattr(module, "STEPS_TO_SHARE", 9000)
    monkeypatch.setattr(module, "STEPS_FOR_EACH", 2000)
    with pytest.warns(UserWarning, match="by step 3,000.*takes too long"):
        dp.simulate(wait_for_luck(1e-12), episodes=3, seed=0)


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
