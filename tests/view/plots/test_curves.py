"""A few rows along a long axis are drawn as curves."""

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp

ASSETS = np.geomspace(1, 9, 20)


@pytest.fixture(scope="module")
def hoarding():
    """It is best to keep what one has, which pays the income for ever."""

    def decide(state, kept):
        return (kept, state.income), state.income - np.abs(kept - state.assets)

    axes = {"assets": ASSETS, "income": [1, 2]}
    return dp.solve(dp.MDP.from_rules(axes, ASSETS, decide, lambda after: [(1, after, 0, False)], gamma=0.5))


def test_each_row_is_a_curve_at_its_true_places(hoarding):
    policy, values = hoarding.plot().figure.axes
    assert [line.get_label() for line in policy.lines] == ["income: 1", "income: 2"]
    assert policy.lines[1].get_xydata() == pytest.approx(np.column_stack([ASSETS, ASSETS]))
    assert values.lines[1].get_ydata() == pytest.approx(np.full(20, 4), abs=1e-6)


def test_an_axis_for_y_asks_for_heat_maps(hoarding):
    assert hoarding.plot(y="income", show="policy").get_ylabel() == "income"


def test_time_runs_from_left_to_right():
    ax = dp.solve(gym.make("Inventory-v0"), horizon=20).plot(at={"stock": [0, 5]}, show="values")
    assert ax.get_xlabel() == "steps left" and ax.xaxis_inverted() and len(ax.lines) == 2


def test_a_run_with_limits_is_not_told_to_record(hoarding):
    counted = hoarding.mdp.replace(measures={"steps": lambda *_: 1})
    with pytest.raises(ValueError, match="limits= is one linear program"):
        dp.plot_convergence(dp.solve(counted, limits={"steps": 5}))
