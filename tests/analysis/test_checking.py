"""`as_solution`, `check_solution` and `check_planner`, as a student and a marker use them."""

import runpy
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

HOMEWORK = runpy.run_path(str(Path(__file__).with_name("submissions.py")))
GRID = -np.array([0, 1, 2, 3, 1, 2, 3, 2, 2, 3, 2, 1, 3, 2, 1, 0], float)
RANDOM_WALK = -np.array([0, 14, 20, 22, 14, 18, 20, 20, 20, 20, 18, 14, 22, 20, 14, 0], float)


@pytest.fixture
def grid():
    return gym.make("DPGrid-v0")


@pytest.mark.parametrize(
    "function", [*HOMEWORK["RIGHT"], dp.policy_iteration, dp.evaluate_policy], ids=lambda f: f.__name__
)
def test_every_right_style_passes(function, capsys):
    assert dp.check_planner(function)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("advice", HOMEWORK["WRONG"])
def test_every_slip_is_named(advice):
    report = dp.check_planner(HOMEWORK["WRONG"][advice], seconds=1)
    assert not report and advice in str(report)


@pytest.mark.parametrize(
    "advice", [advice for advice in HOMEWORK["IN_THE_LOOP"] if "the reward" not in advice]
)
def test_a_slip_shows_in_the_policy_alone(advice):
    """But for those about the reward, which a policy cannot tell from the right sum or from another slip."""
    report = dp.check_planner(lambda env, gamma: HOMEWORK["WRONG"][advice](env, gamma)[1], seconds=1)
    assert not report and "takes action" in report.summary
    assert advice in report.slip


def test_the_report_has_the_state_and_its_arithmetic():
    report = dp.check_planner(HOMEWORK["WRONG"]["gamma is left out"], seconds=1)
    assert report.state == 0 and "has the value 121, but should have 48" in report.summary
    assert "Q(0, 0) = 1 × (10 + 0.5 × 65.5) = 42.75" in report.details


def test_an_exception_shows_the_line():
    assert (
        "submissions.py, line 11, in q_of: return sum(" in dp.check_planner(HOMEWORK["four_actions"]).summary
    )
    assert "SystemExit" in dp.check_planner(lambda env, gamma: sys.exit()).summary
    assert "EOFError" in dp.check_planner(lambda env, gamma: input()).summary


def test_like_says_what_is_asked():
    assert dp.check_planner(lambda e, p, d: HOMEWORK["evaluation"](p, e, d), like="evaluate_policy")
    assert dp.check_planner(lambda env, policy, gamma: HOMEWORK["book"](env, gamma), like="policy_iteration")
    assert not dp.check_planner(HOMEWORK["evaluation"], like="policy_iteration")
    assert not dp.check_planner(HOMEWORK["book"], like="evaluate_policy")
    with pytest.raises(ValueError, match="must be one of"):
        dp.check_planner(HOMEWORK["book"], like="sarsa")


def spins(env, gamma):
    while True:
        pass


def yields_for_ever(env, gamma):
    while True:
        yield [0.0] * len(env.P)


def swallows(env, gamma):
    for _ in range(3):
        try:
            spins(env, gamma)
        except:  # noqa: E722
            time.sleep(0.001)


@pytest.mark.parametrize("function", [spins, yields_for_ever, swallows])
def test_it_ends_when_the_function_does_not(function):
    threads = threading.active_count()
    report = dp.check_planner(function, seconds=0.05)
    assert not report and "does not end" in report.summary and "test_checking.py, line" in report.summary
    assert threading.active_count() == threads


def test_the_bound_is_the_distance_also_without_a_discount(grid):
    mine = dp.as_solution(grid, values=RANDOM_WALK)
    assert mine.error_bound == pytest.approx(19) and not mine.converged
    assert mine.values.tolist() == RANDOM_WALK.tolist()
    assert dp.as_solution(grid, values=GRID.reshape(4, 4)).converged
    assert dp.as_solution(grid, policy=dp.uniform_policy(grid)).values == pytest.approx(RANDOM_WALK)
    assert dp.as_solution(grid, RANDOM_WALK, policy=dp.uniform_policy(grid), is_evaluation=True).converged


def test_dicts_go_by_label():
    robot = gym.make("RecyclingRobot-v0")
    mine = dp.as_solution(robot, q_values={"high": {"search": 2, "wait": 1}, "low": {"wait": 1}}, gamma=0.0)
    assert mine.converged and mine.action_of("low") == "wait" and mine.q_values[0, 2] == -np.inf
    assert dp.as_solution(robot, values=defaultdict(float, low=3.0)).values.tolist() == [0, 3]


def test_history_and_returns_are_kept(grid, tmp_path):
    mine = dp.as_solution(grid, history=[np.maximum(GRID, -k) for k in range(4)], returns=[-9, -3])
    assert [step.error_bound for step in mine.history] == pytest.approx([3, 2, 1, 0], abs=1e-6)
    assert mine.sweeps == 3 and mine.converged
    assert dp.plot_learning([mine, dp.as_solution(grid, returns=[-7, -1])]).lines[0].get_ydata().tolist() == [
        -8,
        -2,
    ]
    mine.save(tmp_path / "mine.npz")
    assert dp.load(tmp_path / "mine.npz").learning_curve.tolist() == [-9, -3]
    with pytest.raises(ValueError, match=r"V\.copy"):
        dp.as_solution(grid, history=[GRID, GRID])


def test_check_solution_names_the_state_and_takes_any_tie(grid):
    for policy in (tied := dp.solve(grid).greedy_actions).argmax(axis=1), 3 - tied[:, ::-1].argmax(axis=1):
        assert dp.check_solution(dp.as_solution(grid, GRID, policy=policy))
    assert dp.check_solution(dp.as_solution(grid, GRID + 0.01 * (np.arange(16) == 6))).state == 6
    policy[9] = grid.mdp.action_labels.index("down")
    assert dp.check_solution(dp.as_solution(grid, policy=policy))
    policy[1] = grid.mdp.action_labels.index("up")
    assert "state 1 takes action up" in str(dp.check_solution(dp.as_solution(grid, GRID, policy=policy)))


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "CliffWalking-v1", "RecyclingRobot-v0"])
def test_check_solution_allows_for_the_books_theta(env_id):
    env = gym.make(env_id)
    assert dp.check_solution(dp.analysis.as_planner(HOMEWORK["book"])(env, gamma=0.99))
    mine = dp.analysis.as_planner(HOMEWORK["WRONG"]["always 0.9"])(env, gamma=0.99)
    assert "always 0.9" in dp.check_solution(mine).slip


def test_one_value_that_is_off_is_no_matter_of_theta():
    lake = gym.make("FrozenLake-v1")
    values = dp.solve(lake).values
    assert dp.check_solution(dp.as_solution(lake, values.round(3)))
    values[9] += 0.005
    assert dp.check_solution(dp.as_solution(lake, values)).state == 9


def test_tied_actions_must_still_end_the_episode():
    P = {0: {0: [(1.0, 0, 0.0, False)], 1: [(1.0, 1, 1.0, True)]}, 1: {}}
    assert "never ends" in dp.check_solution(dp.as_solution(P, [1.0, 0.0], policy=[0, 0])).summary


def q_table(env, V, gamma):
    return np.array([[HOMEWORK["q_of"](env, V, s, a, gamma) for a in env.P[s]] for s in env.P])


def with_second(second):
    def plan(env, gamma):
        V, _ = HOMEWORK["book"](env, gamma)
        return V, second(q_table(env, V, gamma))

    return plan


@pytest.mark.parametrize(
    ("second", "advice"),
    [
        (lambda Q: Q.max(1), "from max"),
        (np.argmax, "the whole of Q"),
        (lambda Q: Q.argmax(0), "over the states"),
        (lambda Q: Q.argmax(1)[:-1] * 0, "not one for each state"),
    ],
)
def test_a_broken_policy_beside_right_values_fails(second, advice):
    report = dp.check_planner(with_second(second))
    assert not report and "result 2" in report.summary and advice in report.slip


@pytest.mark.parametrize("second", [17, 1, None, [3.5, 0.25], [], "done"])
def test_another_result_is_said_to_be_unmarked(second):
    report = dp.check_planner(with_second(lambda Q: second))
    assert report and f"Not marked: result 2 ({second})" in report.summary


def test_a_wrong_q_beside_right_values_is_named():
    def plan(env, gamma):
        return (V := HOMEWORK["book"](env, gamma)[0]), q_table(env, V, 1.0)

    assert "where Q is worked out, the discount gamma is left out" in dp.check_planner(plan).slip
    assert "Q does not follow" in dp.check_planner(with_second(lambda Q: Q - 3)).slip


@pytest.mark.parametrize("gives", ["values", "policy", "evaluation"])
def test_changes_that_cancel_do_not_pass(gives):
    def plan(env, gamma, policy=None):
        old, new = None, np.zeros(len(env.P))
        while old is None or abs((new - old).sum()) > 1e-8:
            Q = q_table(env, new, gamma)
            old, new = new, Q.max(1) if policy is None else (Q * policy).sum(1)
        return Q.argmax(1) if gives == "policy" else new

    assert "they cancel" in dp.check_planner(plan, "evaluate_policy" if gives == "evaluation" else None).slip


def test_a_discount_goes_by_other_names(grid):
    book = HOMEWORK["book"]
    assert dp.check_planner(lambda env, beta=0.9: book(env, beta))
    assert dp.check_planner(lambda env, omega=1.0, sweeps=1000, lam=0.9: book(env, lam))
    assert dp.check_planner(lambda env, theta=1e-6, rho=0.95: book(env, rho, theta))

    def learner(env, lam=0.8):
        env.step(0)
        return [lam] * len(env.P)

    assert dp.analysis.as_planner(learner)(grid, gamma=0.5).values[1] == 0.8


def evaluated(env, weigh, gamma):
    V = np.zeros(len(env.P))
    for _ in range(100):
        V = np.array([weigh(s, row) for s, row in enumerate(q_table(env, V, gamma))])
    return V


def test_a_policy_may_be_optional_or_a_function():
    def evaluate(env, policy=None, gamma=0.9):
        return evaluated(env, lambda s, q: q.mean() if policy is None else q @ policy[s], gamma)

    def evaluate_badly(env, policy=None, gamma=0.9):
        return HOMEWORK["book"](env, gamma)[0]

    assert dp.check_planner(evaluate) and not dp.check_planner(evaluate_badly)
    assert dp.check_planner(lambda env, policy=None, gamma=0.9: evaluate(env, policy, gamma))
    assert dp.check_planner(lambda env, policy=None, gamma=0.9: HOMEWORK["book"](env, gamma))
    assert dp.check_planner(lambda pi, env, gamma: evaluated(env, lambda s, q: q[pi(s)], gamma))
    assert dp.check_planner(lambda pi, env, gamma: evaluated(env, lambda s, q: q @ pi(s), gamma))
    assert dp.check_planner(
        lambda pi, env, gamma: evaluated(env, lambda s, q: sum(pi(s, a) * x for a, x in enumerate(q)), gamma)
    )
    assert not dp.check_planner(lambda pi, env, gamma: evaluated(env, lambda s, q: q[pi(0)], gamma))


def test_arrays_may_have_a_dimension_for_each_axis():
    best = dp.solve(jack := gym.make("JacksCarRental-v0", max_cars=5))
    V = [[best.value_of((first, second)) for second in range(6)] for first in range(6)]
    assert dp.check_solution(dp.as_solution(jack, V, policy=best.policy.reshape(6, 6)))
    assert dp.check_solution(dp.as_solution(jack, q_values=best.q_values.reshape(6, 6, -1)))
    assert not dp.check_solution(dp.as_solution(jack, np.transpose(V)))


def test_a_policy_that_is_given_is_marked_though_it_is_the_argmax(tmp_path):
    lake = gym.make("FrozenLake-v1", is_slippery=False)
    Q = dp.solve(lake, gamma=1).q_values.round(6)
    dp.as_solution(lake, q_values=Q, policy=Q.argmax(1), gamma=1).save(tmp_path / "mine.npz")
    assert "state 0 earns 0 under this policy" in dp.check_solution(dp.load(tmp_path / "mine.npz")).summary
    assert dp.check_solution(dp.as_solution(lake, q_values=Q, gamma=1))
