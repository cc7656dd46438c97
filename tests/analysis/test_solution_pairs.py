"""Each kind of solution in each format, and given to each analysis."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import gym_dp as dp

RANDOM = np.random.default_rng(0)
MOVES, COSTS = RANDOM.dirichlet(np.ones(3), (3, 2)), RANDOM.uniform(0, 5, (3, 2))
LABELS = {"state_labels": ["new", "worn", "bad"], "action_labels": ["run", "mend"]}
MACHINE = dp.MDP.from_arrays(
    MOVES, COSTS, gamma=0.9, start="new", minimize=True, measures={"spend": np.eye(2)[[1, 1, 1]]}, **LABELS
)
LINE = dp.ImplicitMDP(0, lambda _: [1, -1], lambda at, move: [(1.0, at + move, -1.0, at + move == 3)])
LOG = [("a", "go", 1, "b"), ("a", "stay", 2, "a"), ("b", "go", 9, "a"), ("b", "go", 3, "b")]


def queue():
    def events(waiting, speed):
        return [(3, min(waiting + 1, 3), 0), (speed, max(waiting - 1, 0), 1)]

    return dp.MDP.from_rates(0, lambda _: [2, 4], events, lambda waiting, speed: waiting + speed / 4, 0.1)


def shop():
    def order(state, amount):
        return (state.stock + amount,), np.where(state.stock + amount <= 3, -2.0 * amount, -np.inf)

    def sell(after):
        for demand in range(2):
            yield 0.5, (np.maximum(after[0] - demand, 0),), 8 * np.minimum(after[0], demand), False

    return dp.MDP.from_rules({"stock": range(4)}, range(4), order, sell, gamma=0.9)


def search():
    return dp.rtdp(LINE, heuristic=lambda at: -abs(at - 3))


OPTIMAL = {name: lambda plan=plan: plan(MACHINE) for name, plan in dp.PLANNERS.items()} | {
    "horizon": lambda: dp.solve(MACHINE, horizon=3, initial_values={"bad": 9}),
    "average": lambda: dp.solve(MACHINE, criterion="average"),
    "rates": lambda: dp.solve(queue()),
    "reaching": lambda: dp.solve(MACHINE.reaching("bad", avoid="worn")),
    "shared rows": lambda: dp.solve(shop()),
    "estimated": lambda: dp.solve(dp.estimate_model(LOG, gamma=0.9)),
}
OTHERS = {
    "limits": lambda: dp.solve(MACHINE, limits={"spend": 1}),
    "random": lambda: dp.evaluate_policy(MACHINE, dp.uniform_policy(MACHINE)),
    "learned": lambda: dp.q_learning(MACHINE, steps=200, seed=0),
    "temperature": lambda: dp.solve(MACHINE, temperature=1),
    "by period": lambda: dp.solve([MACHINE, MACHINE.replace(rewards=COSTS[::-1])]),
    "implicit": search,
}
KINDS = OPTIMAL | OTHERS


@pytest.mark.parametrize("kind", KINDS)
def test_it_comes_back_from_each_format(kind, tmp_path):
    solution = KINDS[kind]()
    state = solution.mdp.state_names.label(0)
    solution.save(tmp_path / "plan.npz")
    for copy in dp.load(tmp_path / "plan.npz"), pickle.loads(pickle.dumps(solution)):
        assert (str(copy), copy.explain(state)) == (str(solution), solution.explain(state))
        pd.testing.assert_frame_equal(copy.to_frame(runner_up=True), solution.to_frame(runner_up=True))
    for name, read in ("plan.csv", pd.read_csv), ("plan.xlsx", pd.read_excel):
        solution.save(tmp_path / name)
        assert read(tmp_path / name)[solution.value_name].tolist() == pytest.approx(solution.values)


@pytest.mark.parametrize("kind", OPTIMAL)
def test_an_optimal_one_and_its_rules_earn_its_value(kind):
    solution = KINDS[kind]()
    found = dp.outcomes(solution.mdp, solution)
    earned = found.average if kind == "average" else found.expected_return
    assert earned == pytest.approx(solution.start_value, abs=1e-5)
    assert dp.regret(solution.mdp, solution) == 0
    if solution.horizon:
        assert np.array_equal(solution.rules().policy, solution.policies)
    else:
        assert dp.regret(solution.mdp, solution.rules().policy, criterion=solution.criterion) == 0


@pytest.mark.parametrize("kind", ["limits", "random", "learned", "temperature"])
def test_another_is_judged_by_its_costs(kind):
    def cost_of(policy):
        chances = policy if policy.ndim == 2 else np.eye(2)[policy]
        moves = np.einsum("sa,sat->st", chances, MOVES)
        return np.linalg.solve(np.eye(3) - 0.9 * moves, (chances * COSTS).sum(axis=1))[0]

    solution = KINDS[kind]()
    least = min(cost_of(np.array(policy)) for policy in np.ndindex(2, 2, 2))
    assert dp.outcomes(MACHINE, solution).expected_return == pytest.approx(cost_of(solution.policy))
    assert dp.regret(MACHINE, solution) == pytest.approx(cost_of(solution.policy) - least, abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "analysis", "reason"),
    [
        ("by period", dp.outcomes, "each period"),
        ("by period", dp.regret, "each period"),
        ("implicit", dp.regret, "explored part"),
        ("temperature", lambda _, solution: solution.rules(), "temperature"),
    ],
)
def test_what_has_no_answer_is_refused_by_name(kind, analysis, reason):
    solution = KINDS[kind]()
    with pytest.raises(ValueError, match=reason):
        analysis(solution.mdp, solution)


def test_a_search_does_not_explain_an_unexplored_state_as_an_ending():
    assert re.findall(r"= (\S+)$", search().explain(0), re.MULTILINE) == ["-3", "-5", "-3"]
