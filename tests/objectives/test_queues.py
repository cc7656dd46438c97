"""A queue from rates. Its long tail is visited far less often than HiGHS can tell."""

import re
from itertools import product

import numpy as np
import pytest

import gym_dp as dp

COST = {2: 0, 4: 4, 6: 12}


def queue(size):
    def events(waiting, speed):
        if waiting < size:
            yield 3, waiting + 1, 0
        if waiting > 0:
            yield speed, waiting - 1, 0

    return dp.MDP.from_rates(
        0, lambda _: list(COST), events, lambda w, speed: w + COST[speed], discount_rate=0.1, minimize=True
    ).replace(measures={"fast": lambda _, speed: speed == 6})


def least_cost(size, criterion, most):
    """The best mixture of two policies that speed up as the queue grows, from the generator matrix."""
    waiting, points = np.arange(size + 1), []
    for faster, fastest in product(range(1, 4), [*range(3, 20), size + 1]):
        speed = 2 + 2 * (waiting >= faster) + 2 * (waiting >= fastest)
        if criterion:
            time = np.cumprod(np.append(1, 3 / speed[1:]))
            time /= time.sum()
        else:
            rates = np.diag(np.full(size, 3.0), 1) + np.diag(speed[1:], -1)
            time = np.linalg.inv(np.diag(0.1 + rates.sum(axis=1)) - rates)[0]
        points.append((time @ (speed == 6), time @ (waiting + [COST[one] for one in speed])))
    return min(
        a + (b - a) * (most - x) / (y - x) for (x, a), (y, b) in product(points, points) if x <= most < y
    )


@pytest.mark.parametrize("options", [{}, {"criterion": "average"}])
@pytest.mark.parametrize(("size", "most"), [(50, 0.05), (60, 0.05), (100, 0), (100, 0.01), (100, 0.1)])
def test_a_binding_limit(size, most, options):
    solution = dp.solve(queue(size), limits={"fast": most}, **options)
    assert solution.start_value == pytest.approx(least_cost(size, options, most), abs=1e-6)
    assert solution.converged and solution.measure_totals["fast"] <= most * (1 + 1e-6)


def test_the_programs_on_a_long_queue():
    long = queue(2000)
    assert dp.linear_program(long, criterion="average").start_value == pytest.approx(5.33787, abs=1e-5)
    limited = dp.solve(long, criterion="average", limits={"fast": 0.05})
    assert limited.start_value == pytest.approx(least_cost(2000, "average", 0.05), abs=1e-6)


@pytest.mark.parametrize("planner", [dp.solve, dp.value_iteration, dp.policy_iteration])
def test_what_depends_on_the_clock_is_refused(planner):
    short = queue(5)
    solution = planner(short)
    with pytest.raises(ValueError, match="continuous time, where a temperature"):
        planner(short, temperature=1)
    with pytest.raises(ValueError, match="continuous time, where a temperature"):
        dp.evaluate_policy(short, solution, temperature=1)
    with pytest.raises(ValueError, match="continuous time, where a horizon"):
        dp.outcomes(short, solution, horizon=3)


def test_explain_gives_the_average_by_time_and_by_step():
    text = dp.solve(queue(50), criterion="average").explain(1)
    assert re.search(r"is 5\.33\d* per unit of time\. The clock takes 9 steps .* 0\.593\d* a step", text)


def test_a_random_policy_lists_only_actions_that_exist():
    short = queue(20)
    solution = dp.solve(short, limits={"fast": 0.05})
    frame = solution.to_frame()
    assert list(frame.filter(like="probability")) == [f"probability of {speed}" for speed in COST]
    assert dp.evaluate_policy(short, frame).values == pytest.approx(solution.values)


def test_such_a_table_is_read_back_where_episodes_end():
    mdp = dp.MDP.from_P({0: {2: [(1.0, 1, 1.0, True)], 5: [(1.0, 1, 0.0, True)]}, 1: {}}, gamma=0.9)
    frame = dp.solve(mdp, temperature=1).to_frame()
    assert list(frame.filter(like="probability")) == ["probability of 2", "probability of 5"]
    assert dp.evaluate_policy(mdp, frame).values[0] == pytest.approx(np.e / (1 + np.e))
