"""The text of a backup is arithmetic that a reader can redo."""

import io
import re

import gymnasium as gym
import pytest

import gym_dp as dp
from gym_dp.analysis.explain import explain


def sums_in(text):
    """Each written sum worked out afresh, beside the result that the text gives for it."""
    bare = re.sub(r"   +(to|ends in|from|as the) .*|, by .*| from \d+ more actions?", "", text)
    joined = re.sub(r"\n +", " ", bare).replace("×", "*")
    found = re.findall(r"^[QV]\(.*?\) = (.*) = (\S+)$", re.sub(r", and \d+ no larger", "", joined), re.M)
    assert found
    return [(eval(left, {"max": lambda *q: max(q)}), float(right)) for left, right in found]


@pytest.mark.parametrize(
    ("env_id", "state", "options"),
    [
        ("FrozenLake-v1", 14, {"gamma": 0.9}),
        ("RecyclingRobot-v0", "low", {}),
        ("JacksCarRental-v0", (10, 10), {}),
        ("Gambler-v0", 50, {}),
        ("FrozenLake-v1", 14, {"horizon": 2, "gamma": 0.9, "initial_values": {15: 7.0, 10: 2.0}}),
        ("RecyclingRobot-v0", "low", {"horizon": 1}),
        ("RecyclingRobot-v0", "low", {"horizon": 3}),
        ("RecyclingRobot-v0", "low", {"horizon": 3, "initial_values": [5.0, 1.0]}),
    ],
)
def test_the_sums_add_up_to_the_value(env_id, state, options):
    solution = dp.solve(gym.make(env_id), **options)
    text = explain(solution, state)
    worked, written = zip(*sums_in(text), strict=True)
    assert worked == pytest.approx(written, rel=1e-4)
    assert written[-1] == pytest.approx(solution.value_of(state), rel=1e-5)
    assert len(text.splitlines()) < 120


def test_a_policy_backup_sums_over_the_policy():
    grid = gym.make("DPGrid-v0")
    text = explain(dp.evaluate_policy(grid, dp.uniform_policy(grid)), (1, 1))
    assert "V(5) = 0.25 × (-15) + 0.25 × (-21) + 0.25 × (-21) + 0.25 × (-15) = -18" in text


def test_ties_terminal_states_and_unfinished_runs():
    grid = gym.make("DPGrid-v0")
    assert explain(dp.solve(grid), 5).endswith("= -2, by up or left")
    assert "terminal" in explain(dp.solve(grid), 0)
    assert "has V(3) = -1, which" in explain(dp.value_iteration(grid, method="two-array", max_sweeps=1), 3)


def test_a_learner_without_a_model_lists_its_table():
    learned = dp.q_learning(gym.make("Blackjack-v1"), episodes=20, seed=0)
    assert "without a model" in explain(learned, (20, 10, 0))


def test_it_prints_in_any_encoding(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert "1 x (1 + 1 x 0)" in explain(dp.solve({"é": {"go": [(1.0, "end", 1.0, True)]}}), "é")
