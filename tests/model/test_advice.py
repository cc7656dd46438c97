"""Each piece of advice is taken from the message and followed."""

import copy
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import gym_dp as dp


class Camera(gym.Env):
    """Like Minigrid: a walk to position 3, of which the agent gets a picture and a sentence."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Dict(image=spaces.Box(0, 255, (7, 7, 3), np.uint8), mission=spaces.Text(9))

    def reset(self, *, seed=None, options=None):
        self.position = 0
        return self.step(0)[0], {}

    def step(self, action):
        self.position += action
        seen = {"image": np.full((7, 7, 3), self.position, np.uint8), "mission": "go"}
        return seen, -1.0, self.position == 3, False, {}


def advice_for(env):
    with pytest.raises(dp.ModelError) as caught:
        dp.solve(env)
    return str(caught.value)


def followed(env, **names):
    """The environment after each assignment that the message asks for."""
    advice = advice_for(env).replace("low=..., high=...", "low=-3, high=3")
    assert "dp.estimate_model(env)" in advice
    for call in re.findall(r"env = (.*?\))(?:,| and) (?:and then|put|reduce)", advice):
        env = eval(call, {"dp": dp, "gym": gym, "env": env} | names)
    return env


@pytest.mark.parametrize(
    "env",
    [
        *map(gym.make, ["CartPole-v1", "MountainCar-v0", "Acrobot-v1", "Pendulum-v1"]),
        dp.Discretize(gym.make("MountainCar-v0"), 5),
        gym.wrappers.ClipReward(gym.make("Blackjack-v1"), 0, 1),
        gym.wrappers.FlattenObservation(gym.make("FrozenLake-v1")),
    ],
)
def test_learning_is_offered_with_the_wrappers_that_it_needs(env):
    env = followed(env)
    assert dp.q_learning(env, episodes=1, max_steps=5, seed=0).episodes == 1
    assert dp.estimate_model(env, steps=5, rounds=1, gamma=0.9, seed=0).counts.sum() == 5


@pytest.mark.parametrize("pixels_only", [False, True])
def test_pictures_are_reduced_and_not_put_into_bins(pixels_only):
    env = Camera()
    if pixels_only:
        env = gym.wrappers.TransformObservation(
            env, lambda seen: seen["image"], env.observation_space["image"]
        )
    advice = advice_for(env)
    assert "from_function" in advice
    assert "Discretize" not in advice
    reduced = followed(env, function=lambda _: [env.unwrapped.position], sizes=[4])
    model = dp.estimate_model(reduced, steps=200, rounds=2, seed=0)
    assert dp.solve(model).start_value == pytest.approx(-3)


def test_learning_is_not_offered_where_no_table_could_hold_the_actions():
    env = Camera()
    env.action_space = spaces.Box(-1, 1, (17,))
    assert "q_learning" not in advice_for(env)


def test_a_refusal_names_the_layer_that_holds_the_model():
    inner = gym.Wrapper(gym.make("FrozenLake-v1"))
    inner.P = copy.deepcopy(inner.unwrapped.P)
    assert "pass env.env. " in advice_for(gym.wrappers.ClipReward(inner, 0, 0.5))
    assert ".P" not in advice_for(gym.wrappers.ClipReward(gym.make("Blackjack-v1"), 0, 1))


def test_the_refusal_points_to_a_recipe_that_exists():
    heading, page = re.search(r'see "(.*?)" in (\S+\.md)', advice_for(Camera())).groups()
    assert f"## {heading}\n" in (Path(__file__).parents[2] / page).read_text("utf-8")
