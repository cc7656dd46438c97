"""Whatever is given per state means the same to every function."""

import sys
from collections import defaultdict

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import gym_dp as dp

ROWS = [
    ("new", "run", "worn", 1, 10),
    ("worn", "run", "broken", 1, 6),
    ("worn", "fix", "new", 1, -1),
    ("broken", "run", "broken", 1, -2),
    ("broken", "fix", "new", 1, -30),
]
# At gamma 0.5, running when new and fixing otherwise.
NEW = (10 - 0.5) / (1 - 0.25)
FIXING = {"new": "run", "worn": "fix", "broken": "fix"}
WORTH = {"new": NEW, "worn": -1 + NEW / 2, "broken": -30 + NEW / 2}


def machine(rows=ROWS):
    frame = pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward"])
    return dp.MDP.from_frame(frame, gamma=0.5, start="new")


class Predictor:
    def __init__(self, rule):
        self.rule = rule

    def predict(self, observation, deterministic=False):
        assert deterministic
        return self.rule(observation), None


def forms_of_fixing():
    other = dp.evaluate_policy(machine(sorted(ROWS)), FIXING)
    chances = {state: {"run": 1.0 * (a == "run"), "fix": 1.0 * (a == "fix")} for state, a in FIXING.items()}
    return {
        "dict": FIXING,
        "dict of chances": chances,
        "Series": pd.Series(FIXING).sort_index(),
        "frame of chances": pd.DataFrame(chances).T.sort_index().sort_index(axis=1),
        "solution": other,
        "its act": other.act,
        "its table": other.to_frame(),
        "random solution": (mixed := dp.evaluate_policy(machine(sorted(ROWS)), chances)),
        "random table": mixed.to_frame(),
        "function": FIXING.get,
        "predictor": Predictor([0, 1, 1].__getitem__),
    }


@pytest.mark.parametrize("form", forms_of_fixing())
def test_a_policy_goes_by_label_everywhere(form):
    mdp, policy = machine(), forms_of_fixing()[form]
    expected = pytest.approx([WORTH[state] for state in mdp.state_labels], abs=2e-6)
    assert dp.evaluate_policy(mdp, policy).values == expected
    assert dp.async_value_iteration(mdp, policy=policy).values == expected
    assert dp.policy_iteration(mdp, policy=policy, max_sweeps=1).values == expected
    assert dp.outcomes(mdp, policy).expected_return == pytest.approx(NEW)
    assert dp.outcomes(mdp, policy, horizon=2).expected_return == 9.5
    assert dp.regret(mdp, policy) == pytest.approx(dp.brute_force(mdp).start_value - NEW, abs=2e-6)
    assert dp.simulate(mdp, policy, episodes=2).mean_return == pytest.approx(NEW, abs=1e-5)
    assert dp.td_prediction(mdp, policy, episodes=20, seed=0).start_value == pytest.approx(NEW, abs=1e-3)
    if form not in ("function", "predictor", "its act"):
        assert dp.rollout(dp.TabularEnv(mdp), policy, max_steps=3).rewards == [10, -1, 10]


def test_a_plan_for_a_horizon_goes_by_label():
    plan = dp.solve(machine(sorted(ROWS)), horizon=3)
    best = 10 + 6 / 2 - 2 / 4
    assert dp.outcomes(machine(), plan).expected_return == best
    assert dp.rollout(dp.TabularEnv(machine()), plan).discounted_return == best
    assert dp.regret(machine(), plan) == 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([tuple("old" if cell == "worn" else cell for cell in row) for row in ROWS], 'no state "worn"'),
        ([tuple("mend" if cell == "fix" else cell for cell in row) for row in ROWS], 'no action "fix"'),
        ([*ROWS, ("spare", "run", "new", 1, 0)], 'in the solution there is no state "spare"'),
        (ROWS[:-1], '"fix" in state "broken", where it is illegal'),
    ],
)
def test_a_solution_of_a_model_with_other_labels_is_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        dp.evaluate_policy(machine(rows), dp.evaluate_policy(machine(), FIXING))


def test_a_solution_of_a_grid_of_another_shape_is_refused():
    with pytest.raises(ValueError, match="the solution is for"):
        dp.outcomes(
            gym.make("DPGrid-v0", map=["S..", "..T"]), dp.solve(gym.make("DPGrid-v0", map=["S.", "..", ".T"]))
        )


def test_a_sorted_series_on_a_model_without_labels():
    lake = gym.make("FrozenLake-v1")
    policy = pd.Series(dp.solve(lake, gamma=0.99).policy).sort_values()
    assert dp.evaluate_policy(lake, policy, gamma=0.99).start_value == pytest.approx(0.5420259, abs=1e-6)


def test_a_saved_policy_table_is_a_policy(tmp_path):
    for env_id in "JacksCarRental-v0", "Gambler-v0":
        env = gym.make(env_id)
        dp.solve(env).save(tmp_path / "policy.csv")
        assert dp.regret(env, pd.read_csv(tmp_path / "policy.csv").sort_values("value")) == 0


def test_a_function_on_a_model_sees_labels_and_on_an_environment_observations():
    def move(stock, order):
        yield 1.0, max(stock + order - 1, -5), -abs(stock) - 0.1 * order, False

    mdp = dp.MDP.from_function(20, lambda stock: [0, 3] if stock < 0 else [0], move, gamma=0.9)
    assert mdp.state_labels[0] == -5

    def rule(stock):
        return 3 if stock < -2 else 0

    assert dp.regret(mdp, rule) == dp.regret(mdp, {stock: rule(stock) for stock in range(-5, 21)}) > 0
    assert dp.regret(dp.TabularEnv(mdp), lambda number: rule(number - 5)) == dp.regret(mdp, rule)


def test_an_illegal_action_in_an_array_acts_as_in_P():
    env = gym.make("Gambler-v0")
    stakes = np.full(101, 50)
    assert dp.evaluate_policy(env, stakes).values[[25, 50]] == pytest.approx([0.16, 0.4])
    assert dp.evaluate_policy(env, stakes).policy[[25, 90]].tolist() == [25, 10]
    waits = dp.evaluate_policy(gym.make("RecyclingRobot-v0"), [[0, 0.5, 0.5], [0, 1, 0]])
    assert waits.values == pytest.approx([10, 10])


def forms_of_values():
    return {
        "dict": WORTH,
        "Series": pd.Series(WORTH).sort_index(),
        "frame": pd.DataFrame({"Value": WORTH}).sort_index(),
        "solution": (other := dp.evaluate_policy(machine(sorted(ROWS)), FIXING)),
        "its table": other.to_frame(),
        "function": WORTH.get,
    }


@pytest.mark.parametrize("form", forms_of_values())
def test_values_go_by_label_everywhere(form):
    mdp, values = machine(), forms_of_values()[form]
    expected = pytest.approx([WORTH[state] for state in mdp.state_labels])
    assert dp.value_iteration(mdp, initial_values=values, max_sweeps=0).values == expected
    assert dp.solve(mdp, horizon=1, initial_values=values).start_value == pytest.approx(NEW)
    assert dp.q_values(mdp, values)[0, 0] == pytest.approx(NEW)
    assert dp.greedy_policy(mdp, values).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match=r'heuristic gives -23\.66+7 for state "broken"'):
        dp.rtdp(mdp, heuristic=values)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"nwe": 1}, 'initial_values: there is no state "nwe"; did you mean "new"'),
        (pd.Series([1, 2], ["new", "new"]), 'state "new" is given twice'),
        ({"new": "high"}, "state \"new\" has 'high', which is not a number"),
        (pd.Series({"worn": np.nan}), 'nan for state "worn"'),
        ("zero", "must be a number, one for each state, or a dict"),
    ],
)
def test_wrong_values_are_named(values, message):
    with pytest.raises(ValueError, match=message):
        dp.solve(machine(), initial_values=values)


@pytest.mark.parametrize(
    "start",
    [
        pd.Series({"broken": 0.8, "worn": 1 - 0.8 - 0.2, "new": 0.2}),
        pd.DataFrame({"state": ["broken", "new"], "probability": [0.8, 0.2]}),
        {"broken": 0.8, "new": 0.2}.get,
    ],
)
def test_a_start_goes_by_label(start):
    given = (lambda state: start(state, 0.0)) if callable(start) else start
    assert machine().replace(start=given).start == pytest.approx([0.2, 0, 0.8])


def test_an_absorbing_state_gets_its_final_payment():
    chain = dp.MDP.from_arrays([[[0.2, 0.8, 0]], [[0, 0.2, 0.8]], [[0, 0, 1]]], np.zeros((3, 1)))
    solution = dp.solve(chain, horizon=3, initial_values=[0, 0, 1])
    assert solution.values == pytest.approx([0.896, 0.992, 1])
    assert solution.q_values[:, 0] == pytest.approx(solution.values)
    discounted = dp.solve(chain, horizon=3, initial_values={2: 1}, gamma=0.5)
    assert discounted.values == pytest.approx(np.array([0.896, 0.992, 1]) / 8)
    assert dp.solve(chain, horizon=3, initial_values=-1).values == pytest.approx([-0.104, -0.008, 0])


def walk():
    """States -2 to 3, each of which costs its distance from 0."""
    steps = {
        k: {q: [(1.0, max(-2, min(3, k + 2 * q - 1)), -abs(k), False)] for q in (0, 1)} for k in range(-2, 4)
    }
    return dp.MDP.from_P(steps, gamma=0.9, start=dict.fromkeys(steps, 1 / 6))


def test_an_object_sees_observations_where_a_function_sees_labels():
    mdp, trained = walk(), Predictor(lambda observation: int(observation < 2))
    live = dp.RTDPAgent(mdp)
    for observation in [*range(6)] * 500:  # Until it has nothing left to learn, it is not one policy.
        live.act(observation)
    for agent in lambda label: int(label < 0), trained, trained.predict, live, live.act:
        assert dp.regret(mdp, agent) == 0


@pytest.mark.parametrize("heading", ["condition", "s", "State"])
def test_a_frame_goes_by_its_column_of_states_whatever_the_heading(heading):
    order = ["broken", "new", "worn"]
    policy = pd.DataFrame({heading: order, "action": [FIXING[state] for state in order]})
    assert dp.evaluate_policy(machine(), policy).start_value == pytest.approx(NEW)
    values = pd.DataFrame({heading: order, "value": [0, 900, 50]})
    assert dp.solve(machine(), horizon=1, initial_values=values).value_of("worn") == -1 + 900 / 2


def test_a_frame_with_two_columns_that_could_be_the_states_is_refused():
    frame = pd.DataFrame({"before": list(FIXING), "after": list(FIXING)[::-1], "action": "run"})
    with pytest.raises(dp.ModelError, match="before, after"):
        dp.evaluate_policy(machine(), frame)


def test_a_defaultdict_gives_its_default_and_is_left_alone():
    policy = defaultdict(lambda: "fix", new="run")
    assert dp.evaluate_policy(machine(), policy).start_value == pytest.approx(NEW)
    assert list(policy) == ["new"]


CHAIN = {
    0: {0: [(0.2, 0, 0, False), (0.8, 1, 0, False)]},
    1: {0: [(0.2, 1, 0, False), (0.8, 2, 0, True)]},
    2: {},
}


def test_a_function_and_a_solution_pay_terminal_states_too():
    in_three_steps = pytest.approx([0.8**2 + 2 * 0.2 * 0.8**2, 1 - 0.2**3, 1])
    assert dp.solve(CHAIN, horizon=3, initial_values=lambda state: float(state == 2)).values == in_three_steps
    two_steps = dp.solve(CHAIN, horizon=2, initial_values=[0, 0, 1])
    assert dp.solve(CHAIN, horizon=1, initial_values=two_steps).values == in_three_steps


def test_a_payment_that_nobody_could_collect_is_refused():
    cliff = gym.make("CliffWalking-v1")
    with pytest.raises(ValueError, match="pay state 47, but nothing waits there"):
        dp.solve(cliff, horizon=20, initial_values={47: 100})
    assert dp.solve(cliff, horizon=10, initial_values=dp.solve(cliff, horizon=10).values).start_value == -13


def test_outcomes_and_regret_count_the_final_payments(tmp_path):
    stay = {name: {"wait": [(1, name, -0.1, False)]} for name in ("rich", "poor")}
    table = {"young": {"save": [(1, "rich", 0, False)], "spend": [(1, "poor", 1, False)]}, **stay}
    mdp = dp.MDP.from_P(table, start="young", gamma=0.5)
    dp.solve(mdp, horizon=2, initial_values={"rich": 10}).save(tmp_path / "plan.npz")
    plan = dp.load(tmp_path / "plan.npz")
    assert dp.outcomes(mdp, plan).expected_return == pytest.approx(-0.05 + 10 / 4)
    assert dp.regret(mdp, plan) == 0
    ending = dp.solve(CHAIN, horizon=3, initial_values=[0, 0, 1])
    assert dp.outcomes(dp.MDP.from_P(CHAIN, start=0), ending).expected_return == pytest.approx(0.896)


def test_a_horizon_run_that_is_stopped_at_once_has_a_plan_for_one_step():
    plan = dp.solve(machine(), horizon=5, callback=lambda _: True)
    assert (plan.horizon, plan.converged, plan.start_value) == (1, False, 10)


def test_an_agent_may_be_annotated_with_a_name_that_only_type_checkers_import():
    scope = {}
    hint = "Unimported" if sys.version_info >= (3, 14) else "'Unimported'"
    exec(f"def rule(state: {hint}) -> {hint}: return {FIXING}[state]", scope)
    assert dp.evaluate_policy(machine(), scope["rule"]).start_value == pytest.approx(NEW)
