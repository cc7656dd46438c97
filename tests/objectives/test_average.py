"""The average reward, against every policy in exact fractions."""

from fractions import Fraction
from itertools import product
from random import Random

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from scripts.benchmarks import families
from tests.planning import oracle

PLANNERS = dp.solve, dp.value_iteration, dp.policy_iteration, dp.linear_program
NEARLY_ONE = 1 - Fraction(1, 10**40)
SEEDS = 50


def expansion(table, policy):
    """A discounted value is gain / (1 - γ) + bias + O(1 - γ), so two discounts give both."""
    one, other = (oracle.policy_values(table, policy, gamma) for gamma in (NEARLY_ONE, 2 * NEARLY_ONE - 1))
    gains = [2 * (a - b) * (1 - NEARLY_ONE) for a, b in zip(one, other, strict=True)]
    return np.array(gains, float), np.array([2 * b - a for a, b in zip(one, other, strict=True)], float)


def gains_of(table, actions):
    return np.array([value * (1 - NEARLY_ONE) for value in oracle.earned(table, actions, NEARLY_ONE)], float)


def awkward_table(seed):
    """Half of them never end, so that they are periodic or split into chains."""
    table = oracle.random_table(Random(seed))
    for outcomes in (outcomes for actions in table.values() for outcomes in actions.values() if seed % 2):
        outcomes[:] = [(p, to, pay, False) for p, to, pay, _ in outcomes]
    return table


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_bound_holds_and_the_policy_earns_it(seed):
    table = awkward_table(seed)
    truth = np.max(
        [gains_of(table, one) for one in product(*(list(a) or [0] for a in table.values()))], axis=0
    )
    for planner in PLANNERS:
        solution = planner(oracle.as_floats(table), criterion="average")
        assert solution.converged and solution.error_bound <= 1e-6
        assert np.abs(solution.values - truth).max() <= solution.error_bound + 1e-30
        gains, bias = expansion(table, [{int(action): 1} for action in solution.policy])
        assert np.abs(solution.values - gains).max() <= solution.error_bound + 1e-30
        assert solution.relative_values == pytest.approx(bias, abs=1e-7)
    early = dp.value_iteration(oracle.as_floats(table), criterion="average", max_sweeps=2)
    assert np.abs(early.values - truth).max() <= early.error_bound + 1e-30

    uniform = [dict.fromkeys(actions, Fraction(1, len(actions) or 1)) for actions in table.values()]
    (gains, bias), mdp = expansion(table, uniform), solution.mdp
    evaluated = dp.evaluate_policy(mdp, dp.uniform_policy(mdp), criterion="average")
    assert np.abs(evaluated.values - gains).max() <= evaluated.error_bound + 1e-30 <= 1e-6
    assert evaluated.relative_values == pytest.approx(bias, abs=1e-7)
    assert dp.regret(mdp, evaluated) == pytest.approx(mdp.start @ (truth - gains), abs=1e-8)


@pytest.mark.parametrize("planner", PLANNERS)
def test_the_reference_problems(planner):
    robot = planner(gym.make("RecyclingRobot-v0"), criterion="average")
    assert robot.values == pytest.approx(20 / 11, abs=1e-6) and not robot.handed_over
    assert robot.q_values.max(axis=1) == pytest.approx(robot.relative_values, abs=1e-5)
    assert (robot.action_of("high"), robot.action_of("low")) == ("search", "recharge")
    queue = planner(gym.make("AccessControl-v0"), criterion="average")
    assert queue.start_value == pytest.approx(2.7476419, abs=1.1e-6) and not queue.handed_over
    assert [free for free in range(11) if queue.action_of((free, 2)) == "accept"] == list(range(4, 11))


def test_river_swim(shared_data):
    (path,) = (shared_data / "craam").glob("river*")
    assert dp.solve(dp.load(path), criterion="average").start_value == pytest.approx(668.807339, abs=2e-6)


@pytest.mark.parametrize("planner", PLANNERS)
def test_a_large_payment_does_not_tempt_from_a_better_average(planner):
    P = {
        "fork": {"cash": [(1.0, "poor", 1e6, False)], "wait": [(1.0, "rich", -50.0, False)]},
        "poor": {"wait": [(1.0, "poor", 1.0, False)]},
        "rich": {"wait": [(1.0, "rich", 1.001, False)]},
    }
    solution = planner(P, criterion="average")
    assert solution.values == pytest.approx([1.001, 1, 1.001], abs=1e-6)
    assert solution.action_of("fork") == "wait" and solution.tied_actions(0) == [1]
    assert "cash leads to a worse average" in solution.explain("fork")


def test_a_leak_too_small_to_see_in_one_step():
    P = {
        0: {0: [(1 - 1e-13, 0, 5.0, False), (1e-13, 1, 5.0, False)], 1: [(1.0, 0, 1.0, False)]},
        1: {0: [(1.0, 1, -1.0, False)]},
    }
    for planner in dp.solve, dp.policy_iteration:
        solution = planner(P, criterion="average")
        assert solution.values == pytest.approx([1, -1]) and solution.policy[0] == 1


def test_relative_values_far_beyond_the_digits_of_the_average():
    P = {0: {0: [(1 - 1e-10, 0, 0.0, False), (1e-10, 1, 0.0, False)]}}
    P[1] = {0: [(1 - 2e-10, 1, 3e4, False), (2e-10, 0, 3e4, False)]}
    solution = dp.solve(P, criterion="average")
    assert np.abs(solution.values - 1e4).max() <= solution.error_bound <= 1e-6


@pytest.mark.parametrize("planner", PLANNERS)
def test_a_terminal_state_that_nothing_enters(planner):
    P = {0: {0: [(1.0, 1, 3.0, False)]}, 1: {0: [(1.0, 0, 1.0, False)]}, 2: {}}
    for options in {}, {"max_sweeps": 500} if planner is not dp.linear_program else {}:
        assert planner(P, criterion="average", **options).values == pytest.approx([2, 2, 0], abs=1e-6)


def test_episodes_average_nothing_and_still_go_the_best_way():
    env = gym.make("CliffWalking-v1")
    solution = dp.solve(env, criterion="average")
    assert solution.start_value == pytest.approx(0, abs=1e-6)
    assert solution.relative_values[36] == pytest.approx(-13)


@pytest.mark.parametrize("family", [families.queues, families.garnet, families.inventory, families.forest])
def test_larger_models_solve_the_optimality_equation(family):
    T, R, _ = family(150, 1.0, 0)
    solution = dp.solve(dp.MDP.from_arrays(T, R), criterion="average")
    h = solution.relative_values
    assert (R + (T @ h).reshape(R.shape)).max(axis=1) - h == pytest.approx(solution.values, abs=1e-5)
    assert solution.converged and not solution.handed_over


def test_a_long_cycle():
    size = 500
    P = {
        s: {0: [(1.0, (s + 1) % size, float(s == 0), False)], 1: [(1.0, s, 1e-3, False)]} for s in range(size)
    }
    assert dp.solve(P, criterion="average").values == pytest.approx(1 / size, abs=1e-6)


def test_the_learner_is_judged_by_the_average(tmp_path):
    env = gym.make("RecyclingRobot-v0")
    learned = dp.differential_sarsa(env, steps=20_000, seed=0)
    assert learned.criterion == "average" and dp.regret(env, learned) == 0
    assert dp.regret(env, [1, 1], criterion="average") == pytest.approx(20 / 11 - 1)
    table = dp.compare(
        env, ["differential_sarsa", "solve"], {"criterion": "average", "steps": 20_000}, seeds=1, n_jobs=1
    )
    assert table.regret.tolist() == [0, 0] and table.value_error.max() < 0.2


@pytest.mark.parametrize(
    ("planner", "options", "message"),
    [
        (dp.rtdp, {}, 'RTDP cannot plan with criterion="average"; solve, value_iteration'),
        (dp.brute_force, {}, "cannot plan with"),
        (dp.prioritized_sweeping, {}, "cannot plan with"),
        (dp.async_value_iteration, {}, "cannot plan with"),
        (dp.solve, {"gamma": 0.9}, "does not discount"),
        (dp.solve, {"horizon": 3}, "horizon=3 cannot be combined"),
        (dp.solve, {"temperature": 1}, "cannot be combined with temperature"),
        (dp.value_iteration, {"method": "in-place"}, "cannot be combined"),
        (dp.solve, {"criterion": "mean"}, "must be one of 'total', 'average'"),
    ],
)
def test_what_makes_no_sense_is_refused(planner, options, message):
    with pytest.raises(ValueError, match=message):
        planner(gym.make("RecyclingRobot-v0"), **{"criterion": "average"} | options)


def test_an_unbounded_total_suggests_the_average():
    with pytest.raises(dp.UnboundedError, match='criterion="average"'):
        dp.solve(gym.make("RecyclingRobot-v0"), gamma=1)
