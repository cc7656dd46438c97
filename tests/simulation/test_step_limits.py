"""A limit that the caller states is the limit."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit

import gym_dp as dp
from gym_dp.adapters.from_env import step_limit

ROBOT = "RecyclingRobot-v0"


def truncated_at(env, most=6000):
    env.reset(seed=0)
    action = np.zeros(env.num_envs, int) if isinstance(env, gym.vector.VectorEnv) else 0
    return next((step for step in range(1, most) if np.all(env.step(action)[3])), None)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 200),
        ({"max_episode_steps": 7}, 7),
        ({"max_episode_steps": 5000}, 5000),
        ({"max_episode_steps": -1}, None),
        ({"max_episode_steps": 5000, "max_steps": 300}, 300),
        ({"max_episode_steps": -1, "max_steps": 200}, 200),
    ],
)
def test_the_limit_given_to_make(options, expected):
    env = gym.make(ROBOT, **options)
    assert truncated_at(env) == step_limit(env) == truncated_at(gym.make(env.spec)) == expected
    assert truncated_at(gym.make_vec(ROBOT, 2, **options)) == expected


def test_no_limit_leaves_the_table_in_reach():
    assert gym.make(ROBOT, max_episode_steps=-1).P[0][1] == [(1.0, 0, 1.0, False)]


def test_the_limit_of_a_users_own_id(monkeypatch):
    spec = gym.envs.registration.EnvSpec("Mine-v0", gym.spec(ROBOT).entry_point, max_episode_steps=900)
    monkeypatch.setitem(gym.registry, "Mine-v0", spec)
    assert truncated_at(gym.make("Mine-v0")) == 900


def estimated_length(env, **options):
    counted = RecordEpisodeStatistics(env)
    dp.estimate_model(counted, steps=1300, rounds=1, seed=0, **options)
    return counted.length_queue[0]


LENGTHS = {
    "rollout": lambda env, **options: dp.rollout(env, **options).steps,
    "simulate": lambda env, **options: dp.simulate(env, episodes=1, gamma=0.5, **options).lengths[0],
    "learner": lambda env, **options: dp.sarsa(env, episodes=1, **options).steps,
    "wrapped": lambda env, **options: dp.sarsa(RecordEpisodeStatistics(env), episodes=1, **options).steps,
    "estimate_model": estimated_length,
}


@pytest.mark.parametrize("length", LENGTHS.values(), ids=LENGTHS)
def test_max_steps_replaces_the_environments_own_limit(length):
    lake = gym.make("FrozenLake-v1", desc=["SF", "FF"])
    for env, usual in (gym.make(ROBOT), 200), (lake, 100), (gym.make(ROBOT, max_steps=9), 9):
        assert length(env, max_steps=1200) == 1200
        assert length(env) == step_limit(env) == usual
    assert length(gym.make(ROBOT, max_episode_steps=1200)) == 1200


@pytest.mark.parametrize("length", LENGTHS.values(), ids=LENGTHS)
def test_a_users_shorter_time_limit_holds(length):
    for env in TimeLimit(gym.make(ROBOT), 300), gym.make(ROBOT, max_episode_steps=300):
        assert length(env, max_steps=1200) == 300
