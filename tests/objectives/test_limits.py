"""Limits on measures. With one limit, the best is a mixture of two deterministic policies."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

ROBOT = dp.MDP.from_env(gym.make("RecyclingRobot-v0")).replace(
    start="high", measures={"searches": lambda state, action: action == "search"}
)


def test_the_reference_robot():
    solution = dp.solve(ROBOT, limits={"searches": 6})
    assert solution.start_value == pytest.approx(15.8444444) and solution.error_bound <= 1e-6
    assert solution.shadow_prices == pytest.approx({"searches": 0.7888889})
    assert dp.outcomes(ROBOT, solution).measures == pytest.approx({"searches": 6})
    loose = dp.solve(ROBOT, limits={"searches": 60})
    assert loose.values == pytest.approx(dp.solve(ROBOT).values) and loose.shadow_prices == {"searches": 0}


@pytest.mark.parametrize("kind", ["discounted", "average", "episodic"])
@pytest.mark.parametrize("seed", range(8))
def test_the_best_mixture(kind, seed):
    random = np.random.default_rng(seed)
    T, (R, spend) = random.dirichlet(np.ones(3), (3, 2)), random.normal(size=(2, 3, 2))
    live, gamma = 2 if kind == "episodic" else 3, 0.8 if kind == "discounted" else 1.0
    R[live:] = 0
    points = []
    for policy in product(range(2), repeat=live):
        moves = T[range(live), policy][:, :live]
        counts = (
            np.linalg.matrix_power(moves, 999)
            if kind == "average"
            else np.linalg.inv(np.eye(live) - gamma * moves)
        )
        points.append([counts[0] @ numbers[range(live), policy] for numbers in (spend, R)])
    most = np.mean(points, axis=0)[0]
    best = max(
        a + (b - a) * np.clip((most - x) / (y - x), 0, 1) if y > x else a
        for (x, a), (y, b) in product(points, points)
        if x <= most
    )
    mdp = dp.MDP.from_arrays(
        T, -R, gamma=gamma, terminal=range(live, 3), start=0, minimize=True, measures={"spend": spend}
    )
    options = {"criterion": "average"} if kind == "average" else {}
    solution = dp.solve(mdp, limits={"spend": most}, **options)
    assert abs(solution.start_value + best) <= solution.error_bound + 1e-11 <= 1e-6
    assert solution.measure_totals["spend"] <= most + 1e-8
    more = dp.solve(mdp, limits={"spend": most + 1e-4}, **options)
    assert (solution.start_value - more.start_value) / 1e-4 == pytest.approx(
        solution.shadow_prices["spend"], abs=1e-3
    )
    with pytest.raises(dp.ModelError, match="the least possible") as refusal:
        dp.solve(mdp, limits={"spend": min(points)[0] - 0.1}, **options)
    assert float(str(refusal.value).split()[-1]) == pytest.approx(min(points)[0], abs=1e-6)


def test_staying_for_ever_counts_where_it_is_free():
    P = {0: {"stay": [(1.0, 0, 0.0, False)], "leave": [(1.0, 1, 3.0, True)]}, 1: {}}
    mdp = dp.MDP.from_P(P).replace(measures={"fuel": {(0, "leave"): 1}})
    assert dp.solve(mdp, limits={"fuel": 0}).start_value == 0
    assert dp.solve(mdp, limits={"fuel": 1}).start_value == pytest.approx(3)
    with pytest.raises(dp.ModelError, match="goes by the state alone"):  # It would toss a coin just once.
        dp.solve(mdp, limits={"fuel": 0.5})


def test_an_average_that_chance_divides():
    work = {"slow": [(1.0, "mine", 1.0, False)], "fast": [(1.0, "mine", 5.0, False)]}
    dig = {"slow": [(0.5, "mine", 0.0, False), (0.5, "dry", 0.0, True)]}
    mdp = dp.MDP.from_P({"site": dig, "mine": work}, start="site").replace(
        measures={"fuel": {("mine", "fast"): 1}}
    )
    solution = dp.solve(mdp, criterion="average", limits={"fuel": 0.125})
    assert solution.start_value == pytest.approx(0.5 * (0.75 * 1 + 0.25 * 5))


def test_refusals():
    both = ROBOT.replace(measures={"rests": lambda state, action: action != "search"})
    with pytest.raises(dp.ModelError, match=r'within those on "searches", .* of "rests" is 6$'):
        dp.solve(both, limits={"searches": 4, "rests": 4})
    with pytest.raises(dp.ModelError, match=r'no measure "search".*searches'):
        dp.solve(ROBOT, limits={"search": 4})
    for planner, options in (
        (dp.value_iteration, {}),
        (dp.solve, {"horizon": 2}),
        (dp.solve, {"temperature": 1}),
    ):
        with pytest.raises(ValueError, match="with limits"):
            planner(ROBOT, limits={"searches": 4}, **options)
