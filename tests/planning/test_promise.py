"""The promise, for every planner, against exact fractions. GYM_DP_EXAMPLES sets the size of the batch."""

import os
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gym_dp as dp
from gym_dp.numerics import linear
from tests.planning import oracle
from tests.planning.planners import STRATEGIES, VARIANTS, force

batch = settings(
    max_examples=int(os.environ.get("GYM_DP_EXAMPLES", "150")), suppress_health_check=list(HealthCheck)
)


pytestmark = pytest.mark.usefixtures("impatient")


def assert_within_bound(solution, truth, name=""):
    for state in np.flatnonzero(solution.covered):
        assert oracle.distance(solution.values[state], truth[state]) <= solution.error_bound, (name, state)


def assert_keeps_promise(solution, table, truth, gamma, name):
    assert solution.converged and solution.error_bound <= 1e-6, name
    assert solution.covered[solution.mdp.start > 0].all(), name
    assert_within_bound(solution, truth, name)
    earned = oracle.earned(table, solution.policy, gamma)
    for state in np.flatnonzero(solution.covered):
        assert oracle.distance(solution.values[state], earned[state]) <= 2e-6, (name, state)
    assert not np.isnan(solution.q_values).any(), name


@batch
@given(oracle.tables(), oracle.GAMMAS, st.sampled_from([None, 0]))
def test_every_planner_keeps_the_promise(table, gamma, start):
    mdp = dp.MDP.from_P(oracle.as_floats(table), gamma=gamma, start=start)
    try:
        truth = oracle.optimal_values(table, gamma)
    except oracle.Unbounded:
        for planner in VARIANTS.values():
            with pytest.raises(dp.UnboundedError):
                planner(mdp)
        return
    for name, planner in VARIANTS.items():
        assert_keeps_promise(planner(mdp), table, truth, gamma, name)


@batch
@given(oracle.tables(), oracle.GAMMAS, st.data())
def test_the_bound_holds_at_every_step_from_any_start(table, gamma, data):
    mdp = dp.MDP.from_P(oracle.as_floats(table), gamma=gamma)
    try:
        truth = oracle.optimal_values(table, gamma)
    except oracle.Unbounded:
        return
    name = data.draw(st.sampled_from(sorted(set(VARIANTS) - {"linear_program", "pivots", "brute_force"})))
    initial = data.draw(st.lists(st.integers(-9, 9), min_size=len(table), max_size=len(table)))
    rule = data.draw(
        st.sampled_from([{}, {"theta": 0.01}, {"max_sweeps": 0}, {"max_sweeps": 3}, {"tol": 0.5}])
    )
    solution = VARIANTS[name](mdp, initial_values=None if name == "rtdp" else initial, record=True, **rule)
    assert_within_bound(solution, truth, name)
    assert solution.converged or "max_sweeps" in rule
    if not rule:
        assert_keeps_promise(solution, table, truth, gamma, name)
    for step in solution.history[:20]:
        assert max(map(oracle.distance, step.values, truth)) <= step.error_bound


@batch
@given(oracle.tables(), oracle.GAMMAS, st.booleans())
def test_evaluation_follows_the_same_table(table, gamma, stochastic):
    mdp = dp.MDP.from_P(oracle.as_floats(table), gamma=gamma)
    legal = [list(actions)[: 3 if stochastic else 1] for actions in table.values()]
    exact_policy = [{action: Fraction(1, len(actions)) for action in actions} for actions in legal]
    policy = dp.uniform_policy(mdp) if stochastic else dp.uniform_policy(mdp).argmax(axis=1)
    evaluators = [
        lambda m=method: dp.evaluate_policy(mdp, policy, method=m)
        for method in ("exact", "two-array", "in-place")
    ]
    evaluators.append(lambda: dp.async_value_iteration(mdp, policy=policy))
    try:
        truth = oracle.policy_values(table, exact_policy, gamma)
    except oracle.Unbounded:
        for evaluator in evaluators:
            with pytest.raises(dp.UnboundedError):
                evaluator()
        return
    for evaluator in evaluators:
        solution = evaluator()
        assert solution.converged and solution.error_bound <= 1e-6
        assert np.array_equal(solution.policy, policy)
        assert_within_bound(solution, truth)
    start_value = sum(truth[state] * mdp.start[state] for state in np.flatnonzero(mdp.start))
    assert dp.outcomes(mdp, policy).expected_return == pytest.approx(float(start_value), rel=1e-9, abs=1e-9)


@batch
@given(oracle.tables(), st.sampled_from([1, 0.5, 0.99]))
def test_rtdp_keeps_the_promise_on_implicit_models(table, gamma):
    costly = {
        state: {
            action: [(p, to, -1 - abs(pay), ends) for p, to, pay, ends in row]
            for action, row in actions.items()
        }
        for state, actions in table.items()
    }
    floats, truth = oracle.as_floats(costly), oracle.optimal_values(costly, gamma)
    model = dp.ImplicitMDP(0, floats.__getitem__, lambda state, action: floats[state][action], gamma=gamma)
    solution = dp.rtdp(model, heuristic=0)
    assert solution.converged
    assert oracle.distance(solution.start_value, truth[0]) <= solution.error_bound <= 1e-6
    actions = [next(iter(row), 0) for row in costly.values()]
    for state, covered in zip(solution.states, solution.covered, strict=True):
        if covered and costly[state] and not solution.mdp.terminal[solution.states.index(state)]:
            actions[state] = solution.act(state)
            assert oracle.distance(solution.value_of(state), truth[state]) <= solution.error_bound
    assert oracle.distance(solution.start_value, oracle.earned(costly, actions, gamma)[0]) <= 2e-6


@batch
@given(oracle.tables(), oracle.GAMMAS, st.integers(1, 6))
def test_backward_induction_is_optimal_for_the_steps_left(table, gamma, horizon):
    mdp = dp.MDP.from_P(oracle.as_floats(table), gamma=gamma)
    values = [0] * len(table)
    for _ in range(horizon):
        values = [
            max(
                (
                    sum(p * (pay + (not ends) * Fraction(gamma) * values[to]) for p, to, pay, ends in row)
                    for row in actions.values()
                ),
                default=0,
            )
            for actions in table.values()
        ]
    solution = dp.solve(mdp, horizon=horizon)
    assert_within_bound(solution, values)
    assert dp.outcomes(mdp, solution).expected_return == pytest.approx(
        float(mdp.start @ np.array(values)), abs=1e-9
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
@batch
@given(table=oracle.tables(), gamma=oracle.GAMMAS, dense=st.booleans())
def test_each_strategy_of_solve_keeps_the_promise(strategy, table, gamma, dense):
    try:
        truth = oracle.optimal_values(table, gamma)
    except oracle.Unbounded:
        return
    with pytest.MonkeyPatch.context() as patch:
        force(patch, strategy, "inexact_policy_iteration")
        if not dense:
            patch.setattr(linear, "LARGEST_DENSE_AT_ONCE", 0)
        solution = dp.solve(oracle.as_floats(table), gamma=gamma)
    assert_keeps_promise(solution, table, truth, gamma, strategy)
