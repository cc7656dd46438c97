"""Rules are replayed from their printed text, and must take a greedy action in every state."""

import itertools
import re

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.analysis.rules import rules
from gym_dp.formats import to_frame


def replay(text, values):
    """The amount that the one fitting line gives, for a state's value on each named axis."""
    answers = []
    for line in text.splitlines():
        condition, advice = line.split(": ")
        fits = True
        for part in [] if condition == "always" else condition.split(" and "):
            name = next(name for name in values if part.startswith(name + " "))
            runs = [list(map(float, run.split(" to "))) for run in part[len(name) :].split(",")]
            fits &= any(run[0] <= values[name] <= run[-1] for run in runs)
        if fits:
            if up_to := re.fullmatch(r"\w+ up to (-?\d+)", advice):
                advice = f"x {up_to[1]} - {next(iter(values))}"
            answers.append(eval(re.sub(r"^\w+ (up to -?\d+ |= )?", "", advice), dict(values)))
    (answer,) = answers
    return answer


def random_model(seed, gamma):
    """Few distinct rewards and few next states make many ties. The axes are in no order."""
    random = np.random.default_rng(seed)
    shape = random.integers(2, 5, random.integers(1, 4))
    axes = {name: random.permutation(size) * 2 - 1 for name, size in zip("abc", shape, strict=False)}
    rewards = random.choice([0.0, 1.0, 1.0, -np.inf], (*shape, 4))
    rewards[..., 0] = random.integers(0, 2, shape)
    rewards += 1  # No state is terminal.
    leads = random.integers(0, 2, rewards.shape)

    def decide(state, action):
        at = *((part + 1) // 2 for part in state), action.act
        return leads[at], rewards[at]

    def chance(lead):
        yield 1.0, (lead * 2 - 1,) * len(axes), 0.0, False

    return dp.MDP.from_rules(axes, {"act": range(4)}, decide, chance, gamma=gamma), list(axes)


def named(names, label):
    return dict(zip(names, label if isinstance(label, tuple) else (label,), strict=True))


@pytest.mark.parametrize("seed", range(25))
def test_printed_rules_take_a_greedy_action(seed):
    mdp, names = random_model(seed, 0.5)
    solution = dp.solve(mdp, tol=1e-10)
    found = rules(solution, most=100)
    for state, label in enumerate(solution.states):
        action = replay(str(found), named(names, label))
        assert action >= 0 and solution.greedy_actions[state, action]
        assert found.policy[state] == action


@pytest.mark.parametrize("seed", range(6))
def test_under_a_horizon_time_is_an_axis(seed):
    mdp, names = random_model(seed, 1.0)
    text = str(rules(dp.solve(mdp, horizon=3), most=300))
    for steps_left in (1, 2, 3):
        shorter = dp.solve(mdp, horizon=steps_left)
        for state, label in enumerate(shorter.states):
            assert shorter.greedy_actions[
                state, replay(text, named(names, label) | {"steps left": steps_left})
            ]


def test_an_inventory_orders_up_to_a_level():
    solution = dp.solve(gym.make("Inventory-v0"))
    last, level = np.flatnonzero(solution.policy).max(), solution.policy[0]
    assert str(rules(solution)) == f"stock 0 to {last}: order up to {level}\nstock {last + 1} to 20: order 0"


def test_ties_make_the_gambler_bold():
    found = rules(dp.solve(gym.make("Gambler-v0"), tol=1e-10))
    assert str(found) == "capital 1 to 50: stake = capital\ncapital 51 to 99: stake up to 100"


def test_rules_never_take_a_tie_that_goes_round_for_ever():
    moves = {"a": "left", "b": "right", "c": "left"}
    table = {
        s: {"wait": [(1.0, s, 0.0, False)], move: [(1.0, "end", 1.0, True)]} for s, move in moves.items()
    }
    assert str(rules(dp.solve(table))) == "a, c: left\nb: right"
    lake = gym.make("FrozenLake8x8-v1")
    assert dp.evaluate_policy(lake, rules(dp.solve(lake)).policy).start_value == pytest.approx(1, abs=1e-5)


def test_a_policy_with_no_short_form_says_so():
    solution = dp.solve(gym.make("JacksCarRental-v0"))
    assert not rules(solution, most=10).is_short and "no short form" in str(rules(solution, most=10))
    assert np.array_equal(rules(solution, most=441).policy, solution.policy)


def test_an_evaluation_keeps_its_own_policy_and_its_chances():
    robot = gym.make("RecyclingRobot-v0")
    assert str(rules(dp.evaluate_policy(robot, [1, 1]))) == "always: wait"
    mixed = dp.evaluate_policy(robot, [[0.25, 0.75, 0], [0, 0, 1]])
    assert str(rules(mixed)) == "high: wait (75%) or search (25%)\nlow: recharge"
    assert not rules(dp.evaluate_policy(robot, dp.uniform_policy(robot)), most=1).is_short


def test_a_mixture_parts_a_rule_that_follows_an_axis():
    gambler = gym.make("Gambler-v0", goal=12).mdp
    stakes = np.eye(gambler.n_actions)[
        [gambler.legal_actions(state)[-1] if 0 < state < 12 else 0 for state in range(13)]
    ]
    stakes[3] = (stakes[1] + stakes[3]) / 2
    lines = str(rules(dp.evaluate_policy(gambler, stakes))).splitlines()
    assert "capital 3: stake 1 (50%) or stake 3 (50%)" in lines
    assert lines[0] == "capital 1 to 2, 4 to 6: stake = capital"


def test_a_state_off_the_axes_gets_a_rule_too():
    go, stop = {"go": [(1.0, "end", 1.0, True)]}, {"stop": [(1.0, "end", 1.0, True)]}
    table = {(x, y): go if x else stop for x, y in itertools.product(range(2), range(3))} | {"yard": go}
    assert str(rules(dp.solve(table))) == "state[0] 0: stop\nstate[0] 1: go\nany other state: go"


@pytest.mark.parametrize("seed", range(5))
def test_the_table_has_axes_runners_up_and_margins(seed):
    mdp, names = random_model(seed, 0.5)
    solution = dp.solve(mdp, tol=1e-10)
    table = to_frame(solution, runner_up=True)
    for state, row in table.iterrows():
        assert {name: row[name] for name in names} == named(names, row["state"])
        q_values = solution.q_values[state]
        if (second := np.sort(q_values)[-2]) == -np.inf:
            assert row["runner_up"] is None and np.isnan(row["margin"])
        else:
            assert row["runner_up"] != row["action"] and q_values[row["runner_up"]] == pytest.approx(second)
            assert row["margin"] == pytest.approx(q_values.max() - second, abs=1e-9)
