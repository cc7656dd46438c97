import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

EDGES = [[-1.0, -0.5, -0.45, 0.3], [0.0]]


def test_bins_are_those_of_digitize():
    env = dp.Discretize(gym.make("MountainCar-v0"), edges=EDGES)
    assert env.observation_space.n == 10
    for position in -9, -1.0, -0.7, -0.5, -0.46, 0.0, 0.3, np.inf:
        for speed in -0.01, 0.0, 0.01:
            expected = 2 * np.digitize(position, EDGES[0]) + np.digitize(speed, EDGES[1])
            assert env.observation([position, speed]) == expected
    assert [env.observation(env.numbering.element(state)) for state in range(10)] == list(range(10))


def test_a_saved_agent_keeps_its_edges(tmp_path):
    env = dp.Discretize(gym.make("MountainCar-v0"), edges=[[-1.0, -0.9, 0.5], []])
    dp.q_learning(env, steps=20, seed=0).save(tmp_path / "agent.npz")
    agent = dp.load(tmp_path / "agent.npz")
    assert [agent.state_number(np.array([x, 0.0])) for x in (-1.1, -0.95, -0.8, 0.55)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either bins="),
        ({"bins": 3, "edges": EDGES}, "either bins="),
        ({"edges": [0.1, 0.2]}, "a list for each of the 2 components"),
        ({"edges": [[1, 0], []]}, "component 0 .* finite and rising"),
        ({"edges": [[], [0, np.inf]]}, "component 1 .* leave out any infinity"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dp.Discretize(gym.make("MountainCar-v0"), **options)
