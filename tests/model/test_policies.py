import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.model.policies import pair_weights, read_policy


@pytest.fixture
def robot():
    return gym.make("RecyclingRobot-v0").unwrapped.mdp


@pytest.mark.parametrize(
    "policy", [[0, 2], [0.0, 2.0], {"high": "search", "low": "recharge"}, [[1, 0, 0], [0, 0, 1]]]
)
def test_every_form_picks_the_same_pairs(robot, policy):
    assert pair_weights(robot, read_policy(robot, policy)).tolist() == [1, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([0], r"shape \(1,\)"),
        (["search", "wait"], "action numbers"),
        ([0, 3], 'action 3 in state "low"'),
        ([0.5, 1], 'action 0.5 in state "high"'),
        ([np.nan, 1], 'action nan in state "high"'),
        ([[0.5, 0.4, 0], [1, 0, 0]], 'state "high".*sum to 1'),
        ([[1, 0, 0], [2, -1, 0]], 'state "low".*negative'),
        ({"high": "search"}, 'no action for state "low"'),
        ({"high": "serch", "low": "wait"}, 'did you mean "search"'),
        ({"high": "recharge", "low": "wait"}, '"recharge" in state "high", where it is illegal'),
        ({"high": {"wait": 0.5, "recharge": 0.5}, "low": "wait"}, '"recharge" in state "high", where it is'),
    ],
)
def test_a_wrong_policy_is_named(robot, policy, message):
    with pytest.raises(ValueError, match=message):
        pair_weights(robot, read_policy(robot, policy))


def test_terminal_states_need_no_action_and_the_callers_array_is_kept():
    mdp = dp.MDP.from_P({"a": {"go": [(1.0, "end", 1.0, True)]}})
    given = np.array([[1.0], [0.0]])
    assert read_policy(mdp, given).tolist() == [[1], [1]]
    assert given.tolist() == [[1], [0]]
    assert read_policy(mdp, {"a": "go"}).tolist() == [0, 0]
