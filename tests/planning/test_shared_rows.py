"""Models from rules, whose pairs share rows, against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gym_dp as dp
from tests.planning import oracle
from tests.planning.planners import STRATEGIES, VARIANTS, force
from tests.planning.test_promise import assert_keeps_promise, assert_within_bound, batch

pytestmark = pytest.mark.usefixtures("impatient")


@st.composite
def shared(draw):
    """An exact table in which pairs borrow each other's outcomes, and the same as rules."""
    table = draw(oracle.tables().filter(lambda table: any(table.values())))
    rows = [row for actions in table.values() for row in actions.values()][:3]
    shape = len(table), 1 + max(action for actions in table.values() for action in actions)
    row_of, reward = np.zeros(shape, int), np.full(shape, -np.inf)
    for state, actions in table.items():
        for action in actions:
            row, extra = draw(st.integers(0, len(rows) - 1)), draw(st.sampled_from([0, 0, -1, -3, 2]))
            row_of[state, action], reward[state, action] = row, extra
            actions[action] = [(p, to, pay + extra, ends) for p, to, pay, ends in rows[row]]

    def chance(after):
        for number, row in enumerate(rows):
            for p, to, pay, ends in row:
                yield float(p) * (after == number), to, float(pay), ends

    def decide(state, action):
        return row_of[state.at, action], reward[state.at, action]

    return table, dp.MDP.from_rules({"at": range(shape[0])}, range(shape[1]), decide, chance)


@batch
@given(shared(), oracle.GAMMAS, st.sampled_from(STRATEGIES))
def test_every_planner_keeps_the_promise(model, gamma, strategy):
    table, mdp = model[0], model[1].replace(gamma=gamma)
    try:
        truth = oracle.optimal_values(table, gamma)
    except oracle.Unbounded:
        with pytest.raises(dp.UnboundedError):
            dp.solve(mdp)
        return
    for name, planner in VARIANTS.items():
        assert_keeps_promise(planner(mdp), table, truth, gamma, name)
    with pytest.MonkeyPatch.context() as patch:
        force(patch, strategy)
        assert_keeps_promise(dp.solve(mdp), table, truth, gamma, strategy)


@batch
@given(shared(), oracle.GAMMAS)
def test_evaluation(model, gamma):
    table, mdp = model[0], model[1].replace(gamma=gamma)
    uniform = [{action: Fraction(1, len(actions)) for action in actions} for actions in table.values()]
    try:
        truth = oracle.policy_values(table, uniform, gamma)
    except oracle.Unbounded:
        return
    for method in "exact", "two-array", "in-place":
        solution = dp.evaluate_policy(mdp, dp.uniform_policy(mdp), method=method)
        assert solution.converged
        assert_within_bound(solution, truth)
    start_value = sum(truth[state] * mdp.start[state] for state in np.flatnonzero(mdp.start))
    earned = dp.outcomes(mdp, dp.uniform_policy(mdp)).expected_return
    assert earned == pytest.approx(float(start_value), rel=1e-9, abs=1e-9)


@batch
@given(shared())
def test_a_horizon_and_the_table_are_those_of_the_plain_model(model):
    plain, mdp = dp.MDP.from_P(oracle.as_floats(model[0])), model[1]
    assert np.array_equal(mdp.terminal, plain.terminal)
    plan, expected = dp.solve(mdp, horizon=4), dp.solve(plain, horizon=4)
    assert plan.values == pytest.approx(expected.values, rel=1e-12, abs=1e-9)
    assert dp.outcomes(mdp, plan).expected_return == pytest.approx(expected.start_value, rel=1e-9, abs=1e-9)
    for state, actions in model[0].items():
        for action in actions:
            listed = (np.array(sorted(one.P[state][action]), float) for one in (mdp, plain))
            assert np.allclose(*listed)
