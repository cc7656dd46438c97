import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import gym_dp as dp


@pytest.fixture
def ax():
    return Figure().subplots()


def table(*rows):
    return pd.DataFrame(rows, columns=["source", "method", "alpha", "seed", "regret"])


def test_the_band_is_students_interval(ax):
    rows = [("lake", "sarsa", alpha, seed, 10 * alpha + seed) for alpha in (2, 1) for seed in range(3)]
    dp.plot_comparison(table(*rows, ("lake", "solve", None, 0, 0.5)), "alpha", ax=ax)
    learner, planner = ax.lines
    assert learner.get_xydata().tolist() == [[1, 11], [2, 21]]
    assert list(planner.get_ydata()) == [0.5, 0.5]
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    half = 4.302653 / np.sqrt(3)  # Student's t with two degrees of freedom, from a table.
    assert (heights.min(), heights.max()) == pytest.approx((11 - half, 21 + half))


def test_an_infinite_regret_is_marked_and_not_averaged_away(ax):
    rows = ("lake", "sarsa", 1, 0, np.inf), ("lake", "sarsa", 1, 1, 0.0), ("lake", "sarsa", 2, 0, 1.0)
    dp.plot_comparison(table(*rows), "alpha", ax=ax)
    assert (ax.lines[1].get_marker(), list(ax.lines[1].get_xdata())) == ("^", [1])


def test_names_stay_text(ax):
    dp.plot_comparison(table(("lake", r"$\oops$", 1, 0, 1.0), ("lake", "_mine", 1, 0, 2.0)), "alpha", ax=ax)
    ax.figure.draw_without_rendering()
    assert len(ax.get_legend().get_texts()) == 2


def test_checkpoints_give_curves_over_work_and_the_last_gives_the_points(ax):
    runs = dp.compare(
        "DPGrid-v0", "sarsa", {"episodes": [20, 40], "gamma": 0.9}, seeds=2, checkpoints=2, n_jobs=1
    )
    dp.plot_comparison(runs, "episode", "mean_return", ax)
    assert {line.get_label(): list(line.get_xdata()) for line in ax.lines} == {
        "sarsa, episodes = 20": [10, 20],
        "sarsa, episodes = 40": [20, 40],
    }
    points = dp.plot_comparison(runs, y="episode", ax=Figure().subplots())
    assert [line.get_xdata()[0] for line in points.lines if line.get_marker() == "o"] == [20, 40]
    with pytest.raises(ValueError, match='did you mean "regret"'):
        dp.plot_comparison(runs, y="regrets")


def test_learning_curves_are_averaged_over_blocks_and_runs(ax):
    runs = [dp.sarsa(gym.make("DPGrid-v0"), episodes=25, seed=seed) for seed in range(2)]
    (line,) = dp.plot_learning(runs, ax, window=10).lines
    curves = np.array([run.learning_curve for run in runs])
    assert list(line.get_xdata()) == [10, 20, 25]
    assert line.get_ydata() == pytest.approx([curves[:, start : start + 10].mean() for start in (0, 10, 20)])


def test_a_solution_in_place_of_a_table_is_refused():
    with pytest.raises(TypeError, match="is not a table"):
        dp.plot_comparison(dp.solve(gym.make("DPGrid-v0")))
