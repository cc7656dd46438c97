"""Each rule on scripted experience, against numbers worked out by hand."""

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.learning import LEARNERS


class Script(gym.Env):
    """Plays the given (next_state, reward) steps from state 0, whatever the action."""

    observation_space = gym.spaces.Discrete(3)

    def __init__(self, *steps, ending="terminated", actions=1):
        self.action_space = gym.spaces.Discrete(actions)
        self.script, self.ending, self.taken = steps, ending, []

    def reset(self, *, seed=None, options=None):
        self.left = list(self.script)
        return 0, {}

    def step(self, action):
        self.taken.append(action)
        state, reward = self.left.pop(0)
        over = not self.left
        return state, reward, over and self.ending == "terminated", over and self.ending == "truncated", {}


@pytest.mark.parametrize("learner", LEARNERS.values())
@pytest.mark.parametrize(("ending", "expected"), [("terminated", 1.0), ("truncated", 5.0)])
def test_it_bootstraps_through_truncation_but_not_termination(learner, ending, expected):
    learned = learner(Script((1, 1.0), ending=ending), episodes=1, alpha=1, gamma=0.5, initial_values=8)
    assert learned.values[0] == expected


@pytest.mark.parametrize(("first_visit", "expected"), [(True, 7.0), (False, 5.5)])
def test_first_and_every_visit(first_visit, expected):
    env = Script((1, 1.0), (0, 2.0), (2, 4.0))  # The returns are 7, 6 and 4.
    assert dp.mc_prediction(env, episodes=2, first_visit=first_visit).values.tolist() == [expected, 6.0, 0.0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [4.0, 0.0]),
        ({"lam": 0.5}, [4.0, 2.0]),
        ({"lam": 0.5, "traces": "accumulating"}, [5.0, 2.0]),
    ],
)
def test_traces(options, expected):
    learned = dp.td_prediction(Script((1, 0.0), (0, 0.0), (2, 8.0)), episodes=1, alpha=0.5, **options)
    assert learned.values[:2].tolist() == expected


def test_traces_do_not_outlive_a_truncated_episode():
    env = Script((1, 1.0), (2, 0.0), ending="truncated")
    assert dp.td_prediction(env, episodes=2, alpha=0.5, lam=1).values.tolist() == [0.75, 0.0, 0.0]


def test_the_three_targets_of_control():
    def targets(learner):
        env, table = Script((1, 0.0), ending="truncated", actions=2), [[0, -99], [2, 10], [0, 0]]
        runs = (
            learner(env, episodes=1, alpha=1, epsilon=0.5, initial_values=table, seed=seed)
            for seed in range(30)
        )
        return {run.q_values[0, env.taken[-1]] for run in runs}

    assert targets(dp.q_learning) == {10}
    assert targets(dp.expected_sarsa) == {8}
    assert targets(dp.sarsa) == {2, 10}


def test_sarsa_takes_the_action_that_it_bootstrapped_from():
    table = np.array([[0, 0], [2, 10], [0, 0]])
    for seed in range(10):
        env = Script((1, 0.0), (2, 0.0), actions=2)
        learned = dp.sarsa(env, episodes=1, alpha=1, epsilon=1, initial_values=table, seed=seed)
        assert learned.q_values[0, env.taken[0]] == table[1, env.taken[1]]


def test_ties_are_broken_at_random():
    env = Script((1, 0.0), actions=3)
    dp.q_learning(env, episodes=900, epsilon=0, seed=0)
    assert np.bincount(env.taken) == pytest.approx([300] * 3, abs=50)


def test_dyna_plans_backwards_within_one_episode():
    env = Script((1, 0.0), (2, 1.0))
    assert dp.dyna_q(env, episodes=1, alpha=1, planning_steps=0).values[0] == 0
    assert dp.dyna_q(env, episodes=1, alpha=1, planning_steps=50, seed=0).values[0] == 1


@pytest.mark.parametrize("alpha", [[0.5, 0.25], lambda episode: 0.5 ** (episode + 1), dp.Decay(0.5, 0.25)])
def test_schedules(alpha):
    assert dp.q_learning(Script((1, 8.0)), episodes=2, alpha=alpha).values[0] == 5


def test_a_reward_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="reward nan for state 0, action 0"):
        dp.sarsa(Script((1, np.nan)))
