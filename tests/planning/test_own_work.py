"""Each method gets there by itself. Otherwise the fallback would hide a broken one behind right values."""

from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest
from scipy.optimize import linprog

import gym_dp as dp
from gym_dp.engine.driver.proving import Prover
from gym_dp.numerics import linear
from gym_dp.planning.strategies import in_turn
from scripts.benchmarks import families
from tests.planning.planners import VARIANTS, force
from tests.planning.test_solve import assert_optimal, build

ORDINARY = {
    "robot": lambda: gym.make("RecyclingRobot-v0"),
    "slippery grid": lambda: gym.make("DPGrid-v0", map=["S..", ".#.", "..T"], slip=0.2),
    "4x3": lambda: gym.make("DPGrid-v0", layout="4x3"),
    "lake": lambda: dp.MDP.from_env(gym.make("FrozenLake-v1")).replace(gamma=0.95),
    "forest": lambda: gym.make("Forest-v0", ages=8),
    "maze": lambda: gym.make("DPGrid-v0", layout="maze", size=17, slip=0.1),
}
TOO_LARGE = "lake", "maze", "4x3"


@pytest.fixture(autouse=True)
def no_fallback(monkeypatch):
    monkeypatch.setattr(Prover, "fall_back", lambda *_: pytest.fail("the run was handed over"))
    monkeypatch.setattr(in_turn, "HandOver", lambda *_: pytest.fail("the run was handed over"))


@pytest.mark.parametrize(
    ("name", "model"),
    [
        (name, model)
        for name in VARIANTS
        for model in ORDINARY
        if name != "brute_force" or model not in TOO_LARGE
    ],
)
def test_no_planner_is_handed_over_on_an_ordinary_model(name, model):
    solution = VARIANTS[name](ORDINARY[model]())
    assert solution.converged and not solution.handed_over


@pytest.mark.parametrize("model", ORDINARY)
def test_nor_is_any_evaluation(model):
    source = ORDINARY[model]()
    policy = 0.8 * np.eye(dp.uniform_policy(source).shape[1])[
        dp.solve(source).policy
    ] + 0.2 * dp.uniform_policy(source)
    for method in "exact", "two-array", "in-place":
        assert dp.evaluate_policy(source, policy, method=method).converged
    assert dp.async_value_iteration(source, policy=policy).converged
    assert dp.policy_iteration(source, policy=policy, theta=1e-6).converged


@pytest.mark.parametrize(
    ("strategy", "family", "gamma"),
    [
        ("by_components", families.acyclic, 1),
        ("sweep_from_goals", families.maze, 0.99),
        ("modified_policy_iteration", families.garnet, 0.9),
        ("modified_policy_iteration", families.forest, 0.9),
        ("inexact_policy_iteration", families.queues, 0.999),
    ],
)
def test_each_strategy_alone_solves_the_models_that_it_is_for(monkeypatch, strategy, family, gamma):
    force(monkeypatch, strategy)
    model = family(400, gamma, 3)
    assert_optimal(model, dp.solve(build(model)))


def bellman_errors(P, values, gamma):
    def q(row):
        return sum(p * (r + gamma * values[to] * (not ends)) for p, to, r, ends in row)

    return np.array([abs(max(map(q, P[state].values())) - values[state]) for state in P])


def test_prioritized_sweeping_always_backs_up_the_largest_error():
    env = gym.make("DPGrid-v0", layout="4x3-cs188")
    steps = dp.prioritized_sweeping(env, record=True, every="backup", max_sweeps=4).history
    backups = [(before, step) for before, step in pairwise(steps) if step.phase == "backup"]
    assert len(backups) == 4 * 11
    for before, step in backups:
        errors = bellman_errors(env.P, before.values, 0.9)
        assert errors[step.state] == pytest.approx(errors.max()) == step.change
        assert np.flatnonzero(step.values != before.values).tolist() == [step.state]


def test_the_linear_program_gives_its_own_solution():
    model = families.garnet(30, 0.9, 0)
    own = np.repeat(np.eye(30), model.R.shape[1], axis=0)
    expected = linprog(np.ones(30), 0.9 * model.T.toarray() - own, -model.R.ravel(), bounds=(None, None)).x
    solution = dp.linear_program(build(model), record=True)
    assert [step.phase for step in solution.history] == ["start", "solution"]
    assert solution.history[1].values == pytest.approx(expected, abs=1e-7)


def test_rtdp_follows_its_greedy_policy():
    env = gym.make("DPGrid-v0", map=["S...", "##..", "T..."])
    steps = dp.rtdp(env, record=True, every="backup", max_sweeps=3).history
    moves = [pair for pair in pairwise(steps) if pair[0].phase == pair[1].phase == "backup"]
    assert len(moves) > 10
    for before, step in moves:
        assert step.state in [outcome[1] for row in env.P[before.state].values() for outcome in row]
        assert (
            abs(step.values - before.values)[step.state]
            == bellman_errors(env.P, before.values, 1)[step.state]
        )


def test_a_full_solve_to_check_a_heuristic_is_counted():
    env = gym.make("DPGrid-v0", map=["S.T...."])
    consistent = dp.rtdp(env, heuristic=[-2, -1, 0, -1, -2, -3, -4])
    patchy = dp.rtdp(env, heuristic=[-2, -1, 0, 0, -2, 0, -4])
    assert consistent.backup_counts[3:].sum() == 0
    assert patchy.backup_counts[3:].min() >= 1
    assert patchy.backups == patchy.backup_counts.sum()


def test_the_sparse_solvers_need_no_fallback_either(monkeypatch):
    monkeypatch.setattr(linear, "LARGEST_DENSE_AT_ONCE", 0)
    assert dp.policy_iteration(ORDINARY["4x3"]()).values[0] == pytest.approx(0.812, abs=1e-3)
