"""Queues and walks in which some policies last longer than float64 can count, against exact arithmetic."""

import warnings
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import gym_dp as dp
from gym_dp.numerics import elimination
from tests.planning import oracle, walks
from tests.planning.planners import VARIANTS

PLANNERS = sorted(set(VARIANTS) - {"brute_force"})

pytestmark = pytest.mark.usefixtures("impatient")


def model_of(table, **options):
    return dp.MDP.from_P(oracle.as_floats(table), **options)


def assert_solved(solution, state, exact):
    assert solution.converged
    # The slack is for the probabilities, which the model holds as the nearest floats.
    assert oracle.distance(solution.values[state], exact) <= solution.error_bound + 1e-13 * abs(exact)


@pytest.mark.parametrize(
    ("size", "value"), [(150, -2102.410014), (300, -4352.410014), (1000, -14852.41), (10_000, -149852.41)]
)
def test_a_cheap_server_that_falls_behind(size, value):
    assert dp.solve(model_of(walks.queue(size))).values[-1] == pytest.approx(value, rel=1e-8)


@pytest.mark.parametrize("size", [30, 60, 150, 1000, 10_000])
def test_every_planner_on_drifting_queues(size):
    for seed in range(3 if size < 1000 else 1):
        table = walks.random_queue(Random(size + seed), size)
        mdp, exact = model_of(table), walks.queue_value(table)
        for name in PLANNERS if size <= 1000 else ["solve", "policy_iteration", "first actions"]:
            assert_solved(VARIANTS[name](mdp), size - 1, exact)


def test_a_shortcut_too_unlikely_to_matter_does_not_mislead():
    table = oracle.as_floats(walks.queue(400))
    for state in range(1, 400):
        table[state][2] = [*table[state][0], (1e-100, 0, 0.0, True)]
    assert dp.solve(table).values[-1] == pytest.approx(float(walks.queue_value(walks.queue(400))), abs=2e-6)


@pytest.mark.parametrize("seed", range(8))
def test_every_planner_on_walks_that_pull_to_the_middle(seed):
    random = Random(seed)
    table = walks.random_walk(random, random.choice([30, 60, 120]))
    mdp, exact = model_of(table), walks.best_walk_values(table)
    lingering_is_free = table[5][0][0][2] == 0
    for name in PLANNERS:
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            solution = VARIANTS[name](mdp)
        assert max(map(oracle.distance, solution.values, exact)) <= solution.error_bound + 1e-11, name
        # Only a best policy that itself lasts almost for ever may defeat the proof, and then openly.
        assert solution.converged or (lingering_is_free and warned), name


@pytest.mark.parametrize("size", [30, 60, 150, 700])
def test_a_hopeless_policy_is_valued_to_nearly_every_digit(size):
    table, lazy = walks.queue(size), np.zeros(size, int)
    mdp, exact = model_of(table, start=size - 1), walks.queue_value(table, lazy)
    with pytest.warns(dp.PrecisionWarning):
        solution = dp.evaluate_policy(mdp, lazy)
    assert oracle.distance(solution.values[-1], exact) <= solution.error_bound + 1e-13 * abs(exact)
    assert solution.error_bound < 1e-9 * abs(exact)
    assert dp.regret(mdp, lazy) == pytest.approx(float(walks.queue_value(table) - exact), rel=1e-9)
    result = dp.outcomes(mdp, lazy)
    assert result.expected_return == pytest.approx(float(exact), rel=1e-9)
    assert result.expected_length == pytest.approx(-100 * float(exact), rel=1e-9)
    assert result.visits.sum() == pytest.approx(result.expected_length, rel=1e-8)
    assert result.visits[1] == pytest.approx(1 / 0.3)
    assert result.final_states[0] == result.ending_probability == 1


def test_the_length_of_a_walk_against_the_wind():
    table = walks.queue(40, [(Fraction(3, 4), -1)])
    length = dp.outcomes(model_of(table, start=39), np.zeros(40, int)).expected_length
    assert length == pytest.approx(-float(walks.queue_value(table)), rel=1e-12)
    assert 1.2e19 < length < 1.3e19


@pytest.mark.parametrize("size", [3000, 3001])
def test_figures_beyond_float64_are_infinite_and_the_others_right(size):
    mdp, lazy = model_of(walks.queue(size)), np.zeros(size, int)
    result = dp.outcomes(mdp, lazy)
    assert (result.expected_return, result.expected_length) == (-np.inf, np.inf)
    assert result.final_states[0] == result.ending_probability == 1
    assert dp.regret(mdp, lazy) == np.inf
    with pytest.raises(dp.ModelError, match="overflow"):
        dp.evaluate_policy(mdp, lazy)


@pytest.mark.parametrize("size", [61, 200])
def test_where_an_almost_endless_walk_ends(size):
    table, pulled = walks.random_walk(Random(6), size), [0] * size
    for actions in table.values():
        for row in actions.values():
            row[:] = [(p, to, int(to == 0), ends) for p, to, _, ends in row]
    mdp, exact = model_of(table, start=size // 3), walks.walk_values(table, pulled)[size // 3]
    assert_solved(dp.evaluate_policy(mdp, pulled), size // 3, exact)
    assert dp.outcomes(mdp, pulled).final_states[[0, -1]] == pytest.approx([float(exact), float(1 - exact)])


def test_two_queues_that_both_drift():
    def serve(state, fast):
        for which in 0, 1:
            for change, chance in ((1, 0.2), (-1, 0.3)) if fast else ((1, 0.4), (-1, 0.1)):
                to = tuple(min(max(n + change * (at == which), 0), 24) for at, n in enumerate(state))
                yield chance, to, -2.0 if fast else -0.01, to == (0, 0)

    mdp = dp.MDP.from_function((24, 24), lambda _: [0, 1], serve)
    solution = dp.solve(mdp)
    assert solution.converged
    assert solution.start_value == pytest.approx(dp.linear_program(mdp).start_value, abs=2e-6)
    # The chain is reversible, with weights 4^(x + y), which gives the mean time between visits to (0, 0).
    neighbours = mdp.replace(start={(0, 1): 0.5, (1, 0): 0.5})
    between = Fraction(4**25 - 1, 3) ** 2
    lazy = dp.outcomes(neighbours, lambda _: 0)
    assert lazy.expected_length == pytest.approx(float((between - 1) / Fraction(8, 10)), rel=1e-9)


def test_what_is_too_large_to_eliminate_is_openly_unknown(monkeypatch):
    monkeypatch.setattr(elimination, "MOST_ENTRIES", 0)
    mdp, lazy = model_of(walks.queue(150)), np.zeros(150, int)
    with pytest.warns(dp.PrecisionWarning, match="NaN"):
        result, lost = dp.outcomes(mdp, lazy), dp.regret(mdp, lazy)
    assert np.isnan([result.expected_length, result.expected_return, lost]).all()
    assert dp.solve(mdp).values[-1] == pytest.approx(-2102.410014)


def test_compare_scores_a_hopeless_policy_as_hopeless():
    table = walks.queue(60)

    def lazy(source):
        return dp.policy_iteration(source, policy=np.zeros(60, int), max_sweeps=0)

    runs = dp.compare(model_of(table, start=59), [lazy], seeds=1, n_jobs=1)
    lost = walks.queue_value(table) - walks.queue_value(table, [0] * 60)
    assert runs.regret[0] == pytest.approx(float(lost))
