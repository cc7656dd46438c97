"""Models as a beginner first writes them."""

import math
from collections import namedtuple

import numpy as np
import pytest

import gym_dp as dp

ASSETS = np.linspace(0, 1, 11)  # Its fourth is 0.30000000000000004.


def walk(place, step):
    return [(1.0, max(place - step, 0), -1.0, place <= step)]


def keep(state, _):
    return tuple(state), state.assets


def stay(after):
    yield 1.0, after, 0.0, False


def test_the_actions_may_be_a_list():
    assert dp.solve(dp.MDP.from_function(5, [1, 2], walk)).start_value == pytest.approx(-3)
    assert dp.rtdp(dp.ImplicitMDP(5, [1, 2], walk), heuristic=0).start_value == pytest.approx(-3)
    with pytest.raises(dp.ModelError, match="actions is 2, but must be a list"):
        dp.MDP.from_function(5, 2, walk)


def test_all_the_states_are_not_taken_for_the_start():
    with pytest.raises(dp.ModelError, match="must be one state"):
        dp.MDP.from_function(range(5), [1, 2], walk)


def test_an_endless_queue_is_not_sent_to_rtdp():
    with pytest.raises(dp.ModelError, match="bound the states"):
        dp.MDP.from_rates(0, ["wait"], lambda waiting, _: [(1, waiting + 1, 0)], max_states=10)


@pytest.mark.parametrize("others", [{}, {"income": [0.5]}])
def test_floats_are_found_and_shown_as_they_are_typed(others):
    state = (0.3, 0.5) if others else 0.3
    mdp = dp.MDP.from_rules({"assets": ASSETS} | others, ["keep"], keep, stay, gamma=0.5, start=state)
    solution = dp.solve(mdp)
    assert [solution.start_value, solution.value_of(state)] == pytest.approx([0.6, 0.6], abs=1e-6)
    assert "0000000" not in str(solution).split("\n\n")[0]
    with pytest.raises(dp.ModelError, match=r"the nearest (is 0\.3|state is \(0\.3, 0\.5\))$"):
        solution.value_of((0.33, 0.5) if others else 0.33)


def test_states_that_differ_only_in_rounding_stay_apart():
    solution = dp.solve(
        {state: {0: [(1.0, "end", state * 1e17, True)]} for state in (0.3, 0.1 + 0.2)}, tol=1e4
    )
    assert solution.value_of(0.3) < solution.value_of(0.1 + 0.2)


@pytest.mark.parametrize(
    ("decide", "chance", "rule"),
    [
        (lambda state, _: (tuple(state), math.exp(state.assets)), stay, "decide"),
        (keep, lambda after: stay(after if after[0] > 0 else 0), "chance"),
    ],
)
def test_rules_for_one_state_are_told_of_arrays(decide, chance, rule):
    with pytest.raises(dp.ModelError, match=rf"{rule} raised .*np\.where for if"):
        dp.MDP.from_rules({"assets": ASSETS}, ["keep"], decide, chance)


def test_named_tuples_name_the_axes():
    Flight = namedtuple("Flight", "days seats")
    mdp = dp.MDP.from_function(
        Flight(2, 1), [0], lambda at, _: [(1, Flight(at.days - 1, 1), 1, at.days == 1)]
    )
    frame = dp.solve(mdp).to_frame()
    assert frame["days"].tolist() == frame["value"].tolist() == [2, 1, 0]


def test_a_function_of_the_day_is_told_of_lists():
    with pytest.raises(TypeError, match="for each period, a list"):
        dp.solve(lambda day: dp.MDP.from_function(day, [1], walk), horizon=3)


@pytest.mark.parametrize("state", [(5.0, 2.0), (5, 2), (5.0, 2.1)])
@pytest.mark.parametrize("by_rules", [True, False])
def test_a_state_between_the_points_is_told_the_nearest(state, by_rules):
    axes = {"assets": np.linspace(0, 20, 200), "income": [1.0, 2.0]}
    mdp = dp.MDP.from_rules(axes, ["keep"], keep, stay, gamma=0.5)
    if not by_rules:
        mdp = dp.MDP.from_P({label: {"keep": [(1.0, label, 1.0, True)]} for label in mdp.state_labels})
    solution = dp.solve(mdp)
    with pytest.raises(dp.ModelError, match=r"the nearest (state )?is \(5\.0251256281407, 2(\.0)?\)$"):
        solution.action_of(state)
    assert solution.action_of((5.0251256281407, 2.0)) == "keep"  # 50 × 20 / 199


def test_the_busiest_pair_of_a_queue_never_idles():
    def rates(waiting, speed):
        return [(3, min(waiting + 1, 5), 0), (speed, max(waiting - 1, 0), 0)]

    queue = dp.MDP.from_rates(0, [2, 4], rates, lambda waiting, _: -waiting, discount_rate=0.1)
    outcomes = queue.outcomes(2, queue.action_names.number(4))
    assert {to: chance for chance, to, _, _ in outcomes} == pytest.approx({3: 3 / 7, 1: 4 / 7})
    assert "e-1" not in dp.solve(queue).explain(2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("n_axes", [1, 2])
def test_a_typed_number_finds_its_point_on_any_even_axis(dtype, n_axes):
    axes = {"x": np.arange(-5, 5, 0.1).astype(dtype), "kind": ["a", "b"]}
    mdp = dp.MDP.from_rules(
        dict(list(axes.items())[:n_axes]),
        [0],
        lambda state, _: (state, 1.0),
        lambda at: [(1.0, at, 0.0, True)],
    )

    def number(x):
        return mdp.state_names.number((x, "a") if n_axes == 2 else x) // n_axes

    assert [number(tenth / 10) for tenth in range(-50, 50)] == list(range(100))
    assert number(1) == 60
    with pytest.raises(dp.ModelError, match="nearest"):
        number(0.1001)
