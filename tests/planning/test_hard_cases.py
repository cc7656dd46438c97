"""Small models on which solvers hang, stop short, or return a policy that does not earn its values."""

import csv
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.engine.criteria import infinite_horizon
from gym_dp.engine.proofs.enclosure import Enclosure
from tests.planning.planners import VARIANTS


@pytest.fixture(params=VARIANTS)
def planner(request):
    return VARIANTS[request.param]


def stay_or_leave(pay, stay=0.0):
    return {0: {0: [(1.0, 0, stay, False)], 1: [(1.0, 1, pay, True)]}}


def is_brute(planner):
    return planner is dp.brute_force


@pytest.mark.parametrize(("env_id", "chance"), [("FrozenLake-v1", 0.8235294), ("FrozenLake8x8-v1", 1)])
def test_the_policy_crosses_the_lake(planner, env_id, chance):
    env = gym.make(env_id)
    if is_brute(planner) and chance == 1:
        with pytest.raises(ValueError, match=r"about 10\^32 deterministic policies"):
            planner(env)
        return
    solution = planner(env, max_policies=4**11) if is_brute(planner) else planner(env)
    assert dp.outcomes(env, solution).final_states[-1] == pytest.approx(chance, abs=1e-6)


def test_a_gambler_who_may_stake_nothing_still_plays(planner):
    goal = 8 if is_brute(planner) else 100

    def bet(capital, stake):
        won, lost = capital + stake, capital - stake
        return [(0.4, won, float(won == goal), won == goal), (0.6, lost, 0.0, lost == 0)]

    mdp = dp.MDP.from_function(goal // 2, lambda capital: range(min(capital, goal - capital) + 1), bet)
    assert dp.outcomes(mdp, planner(mdp)).final_states[goal] == pytest.approx(0.4, abs=1e-6)


@pytest.mark.parametrize(("pay", "value", "action"), [(1, 1, 1), (0, 0, 1), (-1, 0, 0)])
def test_stay_or_leave(planner, pay, value, action):
    solution = planner(stay_or_leave(pay))
    assert (solution.values[0], solution.policy[0]) == (value, action)


def test_a_gain_that_must_be_paid_back_is_not_counted(planner):
    P = {0: {0: [(1.0, 0, 0.0, False)], 1: [(1.0, 1, 1.0, False)]}, 1: {0: [(1.0, 1, -2.0, True)]}}
    assert planner(P).values == pytest.approx([0, -2], abs=1e-9)


def test_walled_off_cells(planner):
    solution = planner(gym.make("DPGrid-v0", map=["T.#.", "..#."]))
    assert solution.values.tolist() == [0, -1, 0, -np.inf, -1, -2, 0, -np.inf]
    assert not np.isnan(solution.q_values).any()


def test_the_robot_without_a_discount(planner):
    with pytest.raises(dp.UnboundedError, match=r'"high".*gamma.*horizon'):
        planner(gym.make("RecyclingRobot-v0"), gamma=1)


def test_the_robot_with_hardly_any_discount(planner):
    gamma = 0.9999
    high = 2 / (1 - 0.9 * gamma - 0.1 * gamma**2)
    solution = planner(gym.make("RecyclingRobot-v0"), gamma=gamma)
    assert solution.converged
    assert solution.values == pytest.approx([high, gamma * high], abs=1.1e-6)


def test_a_first_state_with_fewer_actions(planner):
    P = {0: {0: [(1.0, 1, -1.0, False)]}, 1: {0: [(1.0, 0, -5.0, True)], 1: [(1.0, 0, -2.0, True)]}}
    solution = planner(P)
    assert solution.policy.tolist() == [0, 1]
    assert solution.q_values.tolist() == [[-3, -np.inf], [-5, -2]]


def test_a_loop_that_costs_almost_nothing(planner):
    solution = planner(stay_or_leave(-1.0, stay=-1e-9))
    assert (solution.values[0], solution.policy[0]) == (-1, 1)


def test_probabilities_near_1e_minus_12(planner):
    P = {
        0: {0: [(1 - 1e-12, 1, 0.0, False), (1e-12, 0, 1.0, True)]},
        1: {0: [(1 - 3e-12, 0, 0.0, False), (3e-12, 1, 0.0, True)]},
    }
    solution = planner(P)
    assert solution.converged
    assert solution.values == pytest.approx([0.25, 0.25], abs=1.1e-6)


def test_rewards_near_1e12_warn_and_keep_a_true_bound(planner):
    with pytest.warns(dp.PrecisionWarning, match="float64"):
        solution = planner({0: {0: [(1.0, 0, 1e12, False)]}}, gamma=0.9)
    assert not solution.converged
    assert abs(Fraction(solution.values[0]) - 10**12 / (1 - Fraction(0.9))) <= solution.error_bound < 0.1


def test_a_huge_penalty_that_is_never_paid_costs_no_precision(planner):
    assert planner(stay_or_leave(-1e15, stay=1.0), gamma=0.5).values[0] == pytest.approx(2, abs=1e-6)


def test_one_terminal_state(planner):
    solution = planner({0: {0: [(1.0, 0, 0.0, False)]}})
    assert (solution.values.tolist(), solution.converged) == ([0], True)


@pytest.mark.parametrize("back", [-1.0, -0.5])
def test_a_loop_of_mixed_signs_that_does_not_lose(planner, back):
    P = {0: {0: [(1.0, 1, 1.0, False)], 1: [(1.0, 0, 9.0, True)]}, 1: {0: [(1.0, 0, back, False)]}}
    with pytest.raises(dp.UnboundedError, match="state 0"):
        planner(P)


def test_verification_benchmarks(shared_data):
    with (shared_data / "qvbs" / "index.csv").open() as index:
        benchmarks = list(csv.DictReader(index))
    assert len(benchmarks) == 9
    for benchmark in benchmarks:
        mdp = dp.load(shared_data / "qvbs" / benchmark["file"], start=benchmark["initial_state"])
        exact = Fraction(benchmark["exact"])
        # The file's probabilities are the nearest doubles, which alone moves haddad-monmege's answers.
        slack = 1e-10 * abs(exact) if "haddad" in benchmark["file"] else 0
        for tol in 1e-6, 1e-10 * abs(float(exact)):
            solution = dp.solve(mdp, tol=tol)
            assert abs(Fraction(solution.start_value) - exact) <= solution.error_bound + slack, benchmark[
                "file"
            ]
            assert solution.error_bound <= tol
        assert solution.start_value == pytest.approx(float(exact), rel=1e-9)


@pytest.mark.parametrize("name", sorted(VARIANTS))
def test_every_planner_on_haddad_monmege(shared_data, name):
    mdp = dp.load(shared_data / "qvbs" / "haddad-monmege-20.target.csv", start=0)
    assert VARIANTS[name](mdp).start_value == pytest.approx(0.7, abs=1e-6)


def test_the_bound_does_not_underflow_with_the_rewards(planner):
    solution = planner({0: {0: [(0.7, 0, -1e-200, False), (0.3, 0, -1e-200, True)]}})
    exact = -Fraction(1e-200) * (Fraction(0.7) + Fraction(0.3)) / Fraction(0.3)
    assert abs(Fraction(solution.values[0]) - exact) <= solution.error_bound


def stop_a_hang(step):
    assert step.index < 2000


def test_solve_gives_up_sweeps_that_only_creep():
    P = {
        state: {0: [(1 - 4e-12, (state + 1) % 120, 0.0, False), (4e-12, 0, 1.0, True)]}
        for state in range(120)
    }
    P[0] = {0: [(1.0, 1, 0.0, False)]}
    assert dp.solve(P, callback=stop_a_hang).values == pytest.approx(np.ones(120), abs=1e-6)


@pytest.mark.parametrize("seed", [19, 20, 41])
def test_solve_gives_up_sweeps_that_only_move_the_last_digit(seed):
    random = np.random.default_rng(seed)
    chances, pay = random.dirichlet(np.ones(3)), 1e11 * random.random()
    P = {state: {0: [(p, random.integers(120), pay, False) for p in chances]} for state in range(120)}
    with pytest.warns(dp.PrecisionWarning):
        solution = dp.solve(P, gamma=0.999, callback=stop_a_hang)
    assert solution.values == pytest.approx(np.full(120, 1000 * pay))


def test_values_beyond_float64_are_an_error():
    P = {
        state: {0: [(1.0, state, -1e199, False), (1e-200, max(state - 1, 0), 0.0, not state)]}
        for state in range(120)
    }
    with pytest.raises(dp.ModelError, match="overflow"):
        dp.solve(P)


def test_initial_values_that_would_overflow_are_refused():
    with pytest.raises(ValueError, match=r"initial_values is -1e\+308 for state 0"):
        dp.solve(stay_or_leave(1.0), initial_values=-1e308)


def test_a_failed_refinement_does_not_replace_better_values(monkeypatch):
    def fail(problem, values, choice, tol):
        return Enclosure(-values, np.inf, choice)

    monkeypatch.setattr(infinite_horizon, "enclose", fail)
    with pytest.warns(dp.PrecisionWarning):
        solution = dp.value_iteration({0: {0: [(1.0, 0, 1.0, False)]}}, gamma=0.5, tol=0)
    assert abs(solution.values[0] - 2) <= solution.error_bound < 1e-12


def test_one_gamble_does_not_spoil_the_bound_on_a_long_wait(planner):
    wait = [(1 - 1e-12, 0, 0.0, False), (1e-12, 0, 1.0, True)]
    solution = planner({0: {0: wait}, 1: {0: [(0.5, 1, 1.0, True), (0.5, 1, -0.9, True)]}})
    assert solution.converged
    assert solution.values == pytest.approx([1, 0.05], abs=1e-6)


def test_a_hand_over_is_recorded():
    solution = dp.value_iteration(stay_or_leave(-1.0, stay=-1e-9))
    assert solution.handed_over
    assert solution.method == "value iteration (in-place), finished by policy iteration"
