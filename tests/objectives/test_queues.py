"""A queue from rates. Its long tail is visited far less often than HiGHS can tell."""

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
