"""Each rule on scripted experience, against numbers worked out by hand."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.learning import LEARNERS

ONE_TABLE = [
    *(
        learner
        for learner in LEARNERS.values()
        if learner not in (dp.double_q_learning, dp.differential_sarsa)
    ),
    *(partial(learner, n=3) for learner in (dp.td_prediction, dp.sarsa, dp.expected_sarsa)),
    *(partial(learner, behavior=[0, 0, 0]) for learner in (dp.mc_prediction, dp.mc_control)),
    partial(dp.sarsa, lam=0.5),
]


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


@pytest.mark.parametrize("learner", ONE_TABLE)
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
@pytest.mark.parametrize("learner", [dp.td_prediction, dp.sarsa])
def test_traces(learner, options, expected):
    learned = learner(Script((1, 0.0), (0, 0.0), (2, 8.0)), episodes=1, alpha=0.5, **options)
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


@pytest.mark.parametrize("learner", [dp.td_prediction, dp.sarsa, dp.expected_sarsa])
@pytest.mark.parametrize(
    ("n", "ending", "expected"),
    [
        (2, "terminated", [1 + 1 + 16 / 4, 2 + 2, 4]),
        (2, "truncated", [1 + 1 + 16 / 4, 2 + 2 + 8 / 4, 4 + 8 / 2]),
        (3, "terminated", [1 + 1 + 1, 2 + 2, 4]),
        (10**12, "terminated", [1 + 1 + 1, 2 + 2, 4]),
    ],
)
def test_n_step_returns(learner, n, ending, expected):
    env = Script((1, 1.0), (2, 2.0), (1, 4.0), ending=ending)
    learned = learner(env, n=n, episodes=1, alpha=1, gamma=0.5, initial_values=[0, 8, 16])
    assert learned.values.tolist() == expected


def test_only_the_last_step_of_n_step_expected_sarsa_is_an_expectation():
    env, table = Script((1, 1.0), (2, 1.0), ending="truncated", actions=2), [[0, 0], [50, 90], [2, 10]]

    def targets(learner):
        options = {"n": 2, "episodes": 1, "alpha": 1, "epsilon": 0.5, "initial_values": table}
        return {learner(env, seed=seed, **options).q_values[0, env.taken[-2]] for seed in range(30)}

    assert (targets(dp.expected_sarsa), targets(dp.sarsa)) == ({2 + 8}, {2 + 2, 2 + 10})


def test_a_trace_belongs_to_the_action_that_was_taken():
    env = Script((1, 0.0), (2, 8.0), actions=3)
    for seed in range(5):
        table = dp.sarsa(env, lam=0.5, episodes=1, alpha=0.5, seed=seed).q_values
        assert (table[0, env.taken[-2]], table[1, env.taken[-1]], table.sum()) == (2, 4, 6)


def test_double_q_learning_values_each_table_by_the_other():
    env = Script((1, 0.0), (2, 8.0))
    runs = (dp.double_q_learning(env, episodes=2, alpha=1, seed=seed) for seed in range(40))
    # The first episode teaches state 1 to one table. Only the other can then pass that on to state 0.
    assert {tuple(run.values[:2]) for run in runs} == {(0, 4), (0, 8), (4, 4), (4, 8)}
    for seed in range(10):
        run = dp.double_q_learning(Script((0, 1.0), ending="truncated"), episodes=1, alpha=1, seed=seed)
        assert run.values[0] == 0.5
    # Were a table its own judge, two updates of the same one would give (2 + 0) / 2, and not (1 + 0) / 2.
    loop = Script((0, 1.0), (0, 1.0), ending="truncated")
    assert {dp.double_q_learning(loop, episodes=1, alpha=1, seed=seed).values[0] for seed in range(20)} == {
        0.5,
        1.5,
    }


def test_differential_sarsa():
    env = Script((1, 4.0), (0, 9.0), ending="truncated")
    learned = dp.differential_sarsa(env, episodes=1, alpha=0.5, beta=0.25)
    # δ = 4, which makes Q(0) = 2 and the average 1. Then δ = 9 - 1 + 2.
    assert (learned.q_values[:2, 0].tolist(), learned.values.tolist()) == ([2, 5], [3.5] * 3)


class Bandit(Script):
    """Two steps, each of which pays 1 for action 0 and 3 for action 1."""

    def __init__(self):
        super().__init__((1, 0), (2, 0), actions=2)

    def step(self, action):
        state, _, *rest = super().step(action)
        return state, 1.0 + 2 * action, *rest


@pytest.mark.parametrize("weighted", [True, False])
def test_importance_sampling(weighted):
    env, target, behavior = Bandit(), np.array([0.25, 0.75]), np.array([0.6, 0.4])
    learned = dp.mc_prediction(
        env, [target] * 3, behavior=[behavior] * 3, weighted=weighted, episodes=9, seed=0
    )
    actions = np.reshape(env.taken, (9, 2))
    for state in 0, 1:
        ratios = (target / behavior)[actions[:, state:]].prod(axis=1)
        returns = (1 + 2 * actions[:, state:]).sum(axis=1)
        assert learned.values[state] == pytest.approx(ratios @ returns / (ratios.sum() if weighted else 9))
    assert learned.policy[0].tolist() == target.tolist()


@pytest.mark.parametrize("weighted", [True, False])
def test_off_policy_control_follows_the_books_box(weighted):
    env, behavior = Bandit(), [0.6, 0.4]
    learned = dp.mc_control(
        env, behavior=[behavior] * 3, weighted=weighted, alpha="mean", episodes=12, seed=1
    )
    sums, weights, table = np.zeros((3, 2, 2))
    for first, second in np.reshape(env.taken, (12, 2)):
        earned, ratio = 0, 1
        for state, action in (1, second), (0, first):
            earned += 1 + 2 * action
            sums[state, action] += ratio * earned
            weights[state, action] += ratio if weighted else 1
            table[state, action] = sums[state, action] / (weights[state, action] or 1)
            ratio *= (action == table[state].argmax()) / behavior[action]
    assert learned.q_values[:2] == pytest.approx(table) and table.all()


def test_the_bonus_grows_with_the_root_of_the_time_since_an_action_was_tried():
    env = Script(*[(1, 0.0)] * 9, ending="truncated", actions=2)
    options = {"episodes": 1, "alpha": 1, "gamma": 0, "planning_steps": 200, "seed": 0}
    table = dp.dyna_q(env, bonus=0.5, **options).q_values
    # The one visit to state 0 was 8 steps ago, and its other action has waited for all 9.
    assert table[0, env.taken[0]] == pytest.approx(0.5 * 8**0.5)
    assert table[0, 1 - env.taken[0]] == 1.5 and not table[2].any()


@pytest.mark.parametrize(("model", "expected"), [("counts", 2), ("latest", 3)])
def test_dynas_two_models(model, expected):
    env = Script((0, 1.0), (0, 3.0), ending="truncated")
    assert dp.dyna_q(env, model=model, episodes=1, alpha=1, gamma=0).values[0] == expected


@pytest.mark.parametrize("learner", [dp.q_learning, dp.sarsa, dp.td_prediction, dp.mc_control])
def test_the_mean_as_a_step_size(learner):
    env = Script((0, 1.0), (0, 2.0), (0, 9.0), ending="truncated")
    options = {"first_visit": False} if learner is dp.mc_control else {}
    assert learner(env, alpha="mean", episodes=1, gamma=0, **options).values[0] == pytest.approx(4)


def test_with_a_budget_of_steps_schedules_go_by_step():
    env = Script((0, 8.0), (0, 8.0), (0, 8.0), ending="truncated")
    assert dp.q_learning(env, steps=2, alpha=[0.5, 0.25], gamma=0).values[0] == 5
