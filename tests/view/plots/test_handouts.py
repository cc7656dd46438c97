import gymnasium as gym
import matplotlib.pyplot as plt
import pytest

import gym_dp as dp


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_q_values_are_written_in_a_triangle_for_each_move():
    ax = dp.solve(gym.make("DPGrid-v0", map=["S.T"])).plot(show="q")
    assert texts(ax)[:8] == ["−3", "−2", "−3", "−3", "−2", "−1", "−2", "−3"]


def test_q_values_of_a_graph_and_of_a_chart():
    assert "wait: 17.51" in texts(dp.solve(gym.make("RecyclingRobot-v0")).plot(show="q"))
    assert dp.solve(gym.make("Gambler-v0")).plot(show="q").figure.axes[-1].get_ylabel() == "Q-value"


def test_q_values_that_cannot_be_drawn_are_refused_with_a_way_on():
    with pytest.raises(ValueError, match=r"solution\.q_values"):
        dp.solve(gym.make("DPBlackjack-v0")).plot(show="q")
    solution = dp.solve(gym.make("DPGrid-v0", map=["T" + "." * 79] * 2))
    with pytest.raises(ValueError, match=r"figsize=\(42, 3\)"):
        solution.plot(show="q")
    assert solution.plot(plt.subplots(figsize=(42, 3))[1], show="q").patches


def test_a_blank_grid_has_only_the_map_and_can_number_its_rows_and_columns():
    env = gym.make("DPGrid-v0", layout="4x3")
    for source in env, dp.solve(env):
        ax = dp.plot_solution(source, show="blank", coordinates=True)
        assert sorted(texts(ax)) == ["+1", "S", "−1"] and not ax.get_title()
        assert "arrows" not in [stamps.get_gid() for stamps in ax.collections]
    ax.figure.draw_without_rendering()
    top, left = ax.child_axes
    assert {0, 1, 2, 3} <= set(top.get_xticks()) and (top.get_xlabel(), left.get_ylabel()) == (
        "column",
        "row",
    )
    with pytest.raises(ValueError, match="no grid"):
        dp.solve(gym.make("Gambler-v0")).plot(coordinates=True)
