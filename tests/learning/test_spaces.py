"""Actions that their space accepts, and spaces that no table can hold."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import gym_dp as dp

IMAGE = spaces.Box(0, 255, (7, 7, 3), np.uint8)


class Strict(gym.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        assert getattr(action, "dtype", self.action_space.dtype) == self.action_space.dtype
        return self.observation_space.sample(), float(np.sum(action)), True, False, {}


@pytest.mark.parametrize(
    "actions",
    [
        spaces.MultiDiscrete([2, 2], np.int32),
        spaces.MultiBinary(2),
        spaces.Box(0, 1, (2,), np.uint8),
        spaces.Box(-1, 1, (2,), np.int16),
    ],
)
def test_actions_have_their_spaces_dtype(actions, tmp_path):
    env = Strict(spaces.Discrete(1), actions)
    dp.q_learning(env, episodes=200, seed=0).save(tmp_path / "learned.npz")
    planned = dp.solve(dp.estimate_model(env, steps=50, rounds=1, seed=0))
    for agent in dp.load(tmp_path / "learned.npz"), planned:
        assert dp.rollout(env, agent).total_reward == 2
    assert dp.rollout(env, seed=0).terminated


def test_an_environments_own_discount_is_used():
    env = Strict(spaces.Discrete(1), spaces.Discrete(2))
    env.gamma = 0.5
    results = dp.sarsa(env, episodes=1), dp.estimate_model(env, steps=5), dp.rollout(env)
    assert [result.gamma for result in results] == [0.5] * 3


@pytest.mark.parametrize("run", [dp.q_learning, dp.estimate_model])
@pytest.mark.parametrize(
    ("observations", "cause"),
    [
        (spaces.Dict(image=IMAGE, mission=spaces.Text(9)), r"observation\['mission'\] is of the kind Text"),
        (spaces.Dict(image=IMAGE), r"about 10\^354 states with 2 actions"),
        (spaces.Box(0, 255, (210, 160, 3), np.uint8), r"about 10\^242751 states"),
        (spaces.Box(0, 1, (8, 8)), r"a Box of float32 with shape \(8, 8\)"),
        (spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1)]), r"observation\[1\] is a Box"),
    ],
)
def test_observations_that_fit_no_table(run, observations, cause):
    env = Strict(observations, spaces.Discrete(2))
    with pytest.raises((TypeError, ValueError), match=f"{cause}.*TransformObservation") as refusal:
        run(env)
    assert len(str(refusal.value)) < 400
    assert "Discretize" not in str(refusal.value)
    reduced = gym.wrappers.TransformObservation(env, lambda _: np.array([0, 1]), spaces.MultiDiscrete([2, 2]))
    assert dp.q_learning(reduced, episodes=20, seed=0).act(np.array([0, 1])) == 1


def test_real_actions():
    env = Strict(spaces.Discrete(1), spaces.Box(0, 1))
    with pytest.raises(TypeError, match=r"actions must be whole numbers.*TransformAction"):
        dp.q_learning(env)
    choices = np.array([[0], [1]], np.float32)
    listed = gym.wrappers.TransformAction(env, lambda number: choices[number], spaces.Discrete(len(choices)))
    assert dp.q_learning(listed, episodes=20, seed=0).act(0) == 1


def test_a_model_whose_table_would_be_too_large():
    routes = dp.MDP.from_function(
        0, lambda at: [f"from {at}"], lambda at, _: [(1.0, at + 1, 0.0, at == 7100)]
    )
    for run, source in (dp.q_learning, routes), (dp.estimate_model, dp.TabularEnv(routes)):
        with pytest.raises(ValueError, match=r"7,101 actions are too many for a table.*dp\.solve"):
            run(source)
