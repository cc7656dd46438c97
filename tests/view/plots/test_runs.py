"""The plots of recorded runs."""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest

import gym_dp as dp

ROBOT_VALUES = np.array([18.348624, 16.513761])


def penalty_run(**options):
    return dp.policy_iteration(gym.make("DPGrid-v0", layout="penalty"), record=True, **options)


def robot_run(**options):
    return dp.value_iteration(gym.make("RecyclingRobot-v0"), method="two-array", record=True, **options)


def row_of(ax, row):
    return [text.get_text() for text in ax.texts if text.get_position()[1] == row]


def arrow_count(ax):
    return sum(len(part.get_paths()) for part in ax.collections if part.get_gid() == "arrows")


def path_of(ax):
    """Each step's error, and its height as a share of the upper line's."""
    errors, heights = next(line for line in ax.lines if line.get_gid() == "steps").get_data()
    upper = ax.transData.transform(ax.lines[0].get_xydata())
    points = ax.transData.transform(np.stack([errors, heights], axis=1))
    reach = np.interp(points[:, 0], upper[:, 0], upper[:, 1]) - upper[1, 1]
    return errors, (points[:, 1] - upper[1, 1]) / np.maximum(reach, 1e-9)


def test_the_strip_is_figure_4_1(lettering):
    env = gym.make("DPGrid-v0")
    axes = dp.plot_sweeps(dp.evaluate_policy(env, dp.uniform_policy(env), method="two-array", record=True))
    assert row_of(axes[0, 2], 0) == ["−1.75", "−2.00", "−2.00"]
    assert row_of(axes[0, 5], 1) == ["−14", "−18", "−20", "−20"]
    assert [arrow_count(ax) for ax in axes[1]] == [56, 44, 28, 20, 20, 20]
    assert "greedy policy" in lettering(axes[0, 0].figure)


def test_the_strip_of_policy_iteration_has_its_rounds():
    axes = dp.plot_sweeps(penalty_run())
    assert axes[0, 1].get_title() == "round 2"
    assert row_of(axes[0, 1], 3) == ["−12", "−13", "−14", "−15"]
    assert row_of(axes[0, -1], 3) == ["−9", "−8", "−7", "−6"]
    assert [arrow_count(ax) for ax in axes[1, :2]] == [60, 15]


@pytest.mark.parametrize("env_id", ["Gambler-v0", "RecyclingRobot-v0", "DPBlackjack-v0", "Racetrack-v0"])
def test_every_kind_of_picture_makes_a_strip(env_id, lettering):
    axes = dp.plot_sweeps(dp.value_iteration(gym.make(env_id), record=True), [0, 2, -1])
    assert any(text.startswith("sweep 2") for text in lettering(axes[0, 0].figure))


def test_one_row_of_axes_has_values_and_arrows_together():
    _, axes = plt.subplots(1, 2, figsize=(8, 4))
    assert dp.plot_sweeps(penalty_run(), [1, -1], axes).tolist() == [axes.tolist()]
    assert row_of(axes[1], 3) and arrow_count(axes[1]) == 15


def test_the_error_of_an_unfinished_run_is_from_the_truth(lettering):
    ax = dp.plot_convergence({"$5 _a$": robot_run(max_sweeps=2)}, x="sweeps")
    expected = [np.abs(ROBOT_VALUES - values).max() for values in ([0, 0], [2, 1], [3.71, 1.9])]
    assert ax.lines[0].get_xydata() == pytest.approx(np.array(list(enumerate(expected))), abs=1e-5)
    assert r"\$5 _a\$" in lettering(ax.figure)


def test_an_evaluation_is_measured_against_its_own_policy():
    env = gym.make("DPGrid-v0")
    run = dp.evaluate_policy(env, dp.uniform_policy(env), max_sweeps=1, record=True)
    assert dp.plot_convergence(run).lines[0].get_ydata() == pytest.approx([22, 21])


def test_an_exact_answer_and_no_bound_both_have_a_place(lettering):
    run = dp.value_iteration(gym.make("DPGrid-v0", map=[".#S..T"]), record=True)
    ax = dp.plot_convergence(run)
    assert ax.lines[0].get_ydata().tolist()[-1] == 0 > ax.get_ylim()[0]
    assert "∞" in lettering(dp.plot_convergence([run, penalty_run()], y="error_bound").figure)


def test_many_runs_stay_apart(lettering):
    texts = lettering(dp.plot_convergence([robot_run(max_sweeps=count + 1) for count in range(32)]).figure)
    assert sum(text.startswith("value iteration") for text in set(texts)) == 32


def test_exact_policy_iteration_touches_both_lines(lettering):
    ax = dp.plot_gpi(penalty_run())
    errors, sides = path_of(ax)
    assert sides[:-1] == pytest.approx([1, -1] * 5, abs=1e-6)
    # After the first improvement, 7 and 16 are missing from the top row and 3, 5, 7 and 9 from the bottom.
    assert errors[[2, -1]] == pytest.approx([47 / 15, 0], abs=1e-6)
    assert "improvement" in lettering(ax.figure)


def test_a_short_evaluation_stays_between_the_lines():
    _, ax = plt.subplots()
    assert dp.plot_gpi(dp.policy_iteration(gym.make("Gambler-v0"), eval_sweeps=2, record=True), ax) is ax
    assert (np.abs(path_of(ax)[1][:2]) < 0.95).all()


def test_a_first_policy_that_never_ends_is_left_out():
    run = dp.policy_iteration(gym.make("DPGrid-v0"), policy=np.zeros(16, int), record=True)
    assert np.isfinite(path_of(dp.plot_gpi(run))).all()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: dp.plot_sweeps(dp.solve(gym.make("DPGrid-v0"))), "record=True"),
        (lambda: dp.plot_sweeps(robot_run(max_sweeps=3), [7]), "no sweep 7: the run had 3 sweeps"),
        (lambda: dp.plot_sweeps(robot_run(), range(40)), "holds 1 to 12"),
        (lambda: dp.plot_convergence([]), "no runs"),
        (lambda: dp.plot_convergence(robot_run(), y="eror"), "y is 'eror'"),
        (lambda: dp.plot_gpi(robot_run()), "needs a run of policy_iteration"),
    ],
)
def test_mistakes_are_named_and_leave_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert not plt.get_fignums()


def test_a_count_in_place_of_a_list_of_sweeps_is_refused():
    with pytest.raises(TypeError, match="must list the sweeps"):
        dp.plot_sweeps(dp.value_iteration(gym.make("DPGrid-v0"), record=True), 3)
