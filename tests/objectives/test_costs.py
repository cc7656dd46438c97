"""A model of costs answers as its twin with negated rewards does, with every value turned."""

import numpy as np
import pandas as pd
import pytest

import gym_dp as dp
from gym_dp.envs import TabularEnv

T = np.array([[[0.7, 0.3, 0], [1, 0, 0]], [[0, 0.6, 0.4], [1, 0, 0]], [[0, 0, 1], [1, 0, 0]]])
COST = np.array([[1, np.inf], [3, 6], [np.inf, 12.0]])
COSTS = dp.MDP.from_arrays(T, COST, gamma=0.9, minimize=True, measures={"repairs": [[0, 1]] * 3})
TWIN = dp.MDP.from_arrays(T, -COST, gamma=0.9)
TRUTH = np.linalg.solve(np.eye(3) - 0.9 * T[[0, 1, 2], [0, 1, 1]], [1, 6, 12])
TABLE = pd.DataFrame(
    [(s, a, to, p, COST[s, a], a) for (s, a, to), p in np.ndenumerate(T) if p and COST[s, a] < np.inf],
    columns=["state", "action", "next_state", "probability", "cost", "repairs"],
)


@pytest.mark.parametrize("planner", dp.PLANNERS.values())
def test_every_planner_gives_costs(planner):
    solution = planner(COSTS, record=True)
    assert solution.values == pytest.approx(TRUTH, abs=1e-5)
    assert solution.history[-1].values == pytest.approx(TRUTH, abs=1e-3)
    assert solution.q_values == pytest.approx(COST + 0.9 * T @ TRUTH, abs=1e-5)
    assert solution.greedy_actions.argmax(axis=1).tolist() == [0, 1, 1] == solution.policy.tolist()
    assert solution.tied_actions(1) == [1]


def test_every_builder_takes_costs(tmp_path):
    def outcomes(s, a):
        return [(p, to, COST[s, a], False) for to, p in enumerate(T[s, a]) if p]

    def legal(s):
        return np.flatnonzero(COST[s] < np.inf).tolist()

    def chance(after):
        return [(T[after][:, to], to, 0.0, False) for to in range(3)]

    def decide(state, action):
        return (state.wear, action), COST[state.wear, action]

    COSTS.save(tmp_path / "m.csv")
    COSTS.save(tmp_path / "m.npz")
    for mdp in [
        dp.MDP.from_P({s: {a: outcomes(s, a) for a in legal(s)} for s in range(3)}, minimize=True),
        dp.MDP.from_function(0, legal, outcomes, minimize=True),
        dp.MDP.from_rules({"wear": range(3)}, range(2), decide, chance, minimize=True),
        dp.MDP.from_frame(TABLE.drop(columns="repairs")),
        dp.MDP.from_frame(TABLE.rename(columns={"cost": "reward"}), minimize=True, measures=["repairs"]),
        dp.load(tmp_path / "m.csv", measures=["repairs"]),
        dp.load(tmp_path / "m.npz"),
        COSTS.replace(rewards=np.ones((3, 2))).replace(rewards=COST),
    ]:
        assert mdp.minimize and mdp.P[2][1] == [(1.0, 0, -12.0, False)]
        assert dp.solve(mdp, gamma=0.9).values == pytest.approx(TRUTH)


def test_what_is_given_is_a_cost_too():
    assert dp.value_iteration(COSTS, initial_values=TRUTH).sweeps == 1
    assert dp.value_iteration(COSTS, initial_values=dp.solve(TWIN, tol=1e-10)).sweeps == 1
    last = dp.solve(COSTS, horizon=1, initial_values=[0, 0, 100])
    assert last.values.tolist() == [1, 6, 12] and last.final_payments.tolist() == [0, 0, 100]
    assert dp.q_values(COSTS, TRUTH).min(axis=1) == pytest.approx(TRUTH)
    assert dp.greedy_policy(COSTS, TRUTH).tolist() == [0, 1, 1]
    mine = dp.as_solution(COSTS, TRUTH, history=[np.zeros(3), TRUTH])
    assert mine.converged and dp.check_solution(mine) and mine.values == pytest.approx(TRUTH)
    assert not dp.check_solution(dp.as_solution(COSTS, -TRUTH))


def test_analysis_and_learners_agree():
    assert dp.regret(COSTS, [0, 0, 1]) == pytest.approx(dp.regret(TWIN, [0, 0, 1])) != 0
    assert "V(1) = min(" in dp.solve(COSTS).explain(1) and "start cost" in str(dp.solve(COSTS))
    learned, twin = (dp.q_learning(mdp, steps=500, seed=0) for mdp in (COSTS, TWIN))
    assert np.array_equal(learned.q_values, -twin.q_values) and np.array_equal(learned.values, -twin.values)
    row = dp.compare(COSTS, "value_iteration", seeds=1, n_jobs=1).iloc[0]
    assert row.regret == 0 and row.value_error < 1e-5 and row.start_value == pytest.approx(TRUTH.mean())


def test_what_is_estimated_from_steps_is_compared_as_costs():
    row = dp.compare(TabularEnv(COSTS), "estimate_model", {"steps": 20_000}, seeds=1, n_jobs=1).iloc[0]
    assert row.value_error < 1 and row.start_value > 0


def test_measures_come_from_anywhere_and_survive_edits(tmp_path):
    COSTS.save(tmp_path / "m.csv")
    COSTS.save(tmp_path / "m.npz")
    pairs = [2, 1, 1, 0], [1, 1, 0, 0]
    for mdp in [
        COSTS,
        dp.load(tmp_path / "m.npz"),
        dp.load(tmp_path / "m.csv", measures=["repairs"]),
        dp.MDP.from_frame(TABLE, measures=["repairs"]),
        dp.MDP.from_arrays(T[pairs], COST[pairs], pairs=pairs, measures={"repairs": [1, 1, 0, 0]}),
        TWIN.replace(measures={"repairs": lambda state, action: action}),
        TWIN.replace(measures={"repairs": {(1, 1): 1, (2, 1): 1}}),
    ]:
        assert mdp.measures["repairs"].tolist() == [0, 0, 1, 1]
    edited = COSTS.replace(transitions={(0, 1): [(1.0, 0, 2.0, False)], (2, 1): [(1.0, 1, 5.0, False)]})
    assert edited.measures["repairs"].tolist() == [0, 0, 0, 1, 1] and edited.P[2][1][0][2] == -5
    with pytest.raises(dp.ModelError, match='the measure "x": state 1, action 0 has nan'):
        TWIN.replace(measures={"x": [0, np.nan, 0]})


def test_a_heuristic_is_a_cost_too():
    steps = {at: {"go": [(0.5, at + 1, 2.0, at == 2), (0.5, at, 2.0, False)]} for at in range(3)}
    mdp = dp.MDP.from_P({**steps, 3: {}}, start=0, minimize=True)
    assert dp.min_min_heuristic(mdp) == pytest.approx([6, 4, 2, 0], abs=1e-5)
    assert dp.rtdp(mdp, heuristic=dp.min_min_heuristic(mdp)).start_value == pytest.approx(12, abs=2e-6)
    with pytest.raises(ValueError, match="gives 50 for state 2, but a policy costs 4 from there"):
        dp.rtdp(mdp, heuristic=[50, 50, 50, 0])
