"""Expected numbers are Sutton and Barto's, or follow from the maps by hand."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import gym_dp as dp
from gym_dp.view.pictures import style


def colour_of(view, row, column):
    x, y = view.centre(row, column)
    offset = round(view.screen.stage.painter.pen.unit * 0.33)
    return tuple(view.draw().pixels()[y + offset, x + offset].tolist())


def test_stepping_and_rewinding_show_the_sweeps_of_figure_4_1(viewer):
    view = viewer(gym.make("DPGrid-v0"), planner="evaluate_policy")
    assert view.cell_texts()[0] == [None, "0", "0", "0"]
    view.press("→", "→")
    assert view.cell_texts()[0] == [None, "−1.75", "−2.00", "−2.00"]
    assert (view.after("Sweeps"), view.after("Backups")) == ("2", "28")
    view.press("←")
    assert view.cell_texts()[1] == ["−1"] * 4
    view.press("E")
    assert view.cell_texts()[:2] == [[None, "−14", "−20", "−22"], ["−14", "−18", "−20", "−20"]]
    assert "converged" in view.texts()


def test_policy_iteration_shows_its_two_phases_and_moves_arrows_only_in_one(viewer):
    view = viewer(gym.make("DPGrid-v0", layout="penalty"), planner="policy_iteration")

    def lit_badge():
        canvas = view.draw()
        pixels, badges = canvas.pixels(), ("evaluation", "improvement")
        places = [(text, place) for text, place in canvas.written if text in badges]
        return [text for text, place in places if (pixels[place.top, place.left - 3] == style.ACCENT).all()]

    view.press("→")
    assert (lit_badge(), view.arrows(1, 1), view.cell_texts()[1][1][:4]) == (["evaluation"], "↑→↓←", "−181")
    view.press("→")
    assert (lit_badge(), view.arrows(1, 1), view.cell_texts()[1][1][:4]) == (["improvement"], "←", "−181")
    view.press("→")
    assert view.cell_texts()[3] == ["−12", "−13", "−14", "−15"]


def test_backup_by_backup_lights_the_state(viewer):
    view = viewer(gym.make("DPGrid-v0"), planner="value_iteration")
    pixels = view.press("B", "→", "→").pixels()
    assert view.cell_texts()[0] == [None, "−1", "−1", "0"]
    lit = np.argwhere((pixels == style.LIT).all(axis=2))
    assert np.abs((lit.min(axis=0) + lit.max(axis=0))[::-1] / 2 - view.centre(0, 2)).max() < 3
    assert "State (0, 2)" in view.texts()


def test_rtdp_leaves_unvisited_states_blank(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["S.T..", "....."]), planner="rtdp")
    for key in "→E":
        view.press(key)
        assert (view.cell_texts()[0][4], colour_of(view, 0, 4), view.arrows(0, 4)) == (None, style.PAPER, "")
    assert view.cell_texts()[0][:2] == ["−2", "−1"]


@pytest.mark.parametrize("planner", [*dp.planning.PLANNERS])
@pytest.mark.parametrize("every", ["sweep", "backup"])
def test_every_planner_ends_on_the_optimal_values(viewer, planner, every):
    view = viewer(gym.make("DPGrid-v0", map=["T.", ".S"]), planner=planner, every=every)
    view.press("→", "←", "E")
    assert view.cell_texts()[1][1] == "−2"


def test_a_learner_shows_what_it_has_learned_even_with_no_model(viewer):
    doubled = gym.wrappers.TransformReward(gym.make("DPGrid-v0", map=["S.T"]), lambda reward: 2 * reward)
    view = viewer(doubled, planner=partial(dp.q_learning, episodes=60, alpha=1.0))
    view.press("→", "→", "→")
    assert view.after("Episodes") == "3"
    view.press("E")
    assert view.cell_texts() == [["−4", "−2", None]]


def test_the_planner_key_visits_each_planner(viewer):
    view = viewer(gym.make("DPGrid-v0"), planner="value_iteration")
    titles = []
    for _ in range(6):
        view.press("P")
        titles.append(view.player.planning.title)
        assert titles[-1] in view.texts()
    assert {"Policy iteration", "RTDP", "Prioritized sweeping"} < set(titles) and titles[
        -1
    ] == "Value iteration (in-place)"


def test_an_unfinished_plan_plays_as_it_is(viewer):
    view = viewer(
        gym.make("DPGrid-v0", map=["S....T"]), planner=partial(dp.value_iteration, method="two-array")
    )
    view.press("→", "Tab")
    assert "Value iteration (two-array), unfinished at step 1" in view.texts()
    assert view.after("Predicted at the start") == "−1"
    view.press("Tab", "E", "Tab")
    assert view.after("Predicted at the start") == "−5"


def test_time_runs_the_planner_and_pausing_holds_it(viewer):
    view = viewer(gym.make("RecyclingRobot-v0"), planner=partial(dp.value_iteration, method="two-array"))
    for _ in range(2):
        view.draw()
        view.player.tick(0.67)
    assert {"3.710", "1.900"} < set(view.texts())
    view.press("Space")
    view.player.tick(10)
    assert view.after("Sweeps") == "2"


def test_the_q_view_of_a_learner_shows_its_own_table(viewer):
    learner = partial(dp.q_learning, episodes=5, initial_values=7.0)
    view = viewer(gym.make("DPGrid-v0", map=["ST"]), planner=learner, view="q")
    view.player.selected = 0
    assert view.after("right") == "7"  # The model would say -1.


def test_a_planner_keeps_the_options_that_it_was_given(tmp_path):
    steps = []
    planner = partial(dp.value_iteration, gamma=0.5, method="two-array", callback=steps.append)
    dp.watch(gym.make("RecyclingRobot-v0"), planner=planner, save=tmp_path / "plan.png")
    assert steps[2].values == pytest.approx([2.95, 1.5])


def test_a_learner_can_be_watched_in_an_environment_that_has_drawn_itself(viewer):
    env = gym.wrappers.TransformReward(
        gym.make("FrozenLake-v1", render_mode="rgb_array"), lambda reward: -reward
    )
    env.reset(seed=0), env.render()
    view = viewer(env, planner=partial(dp.sarsa, episodes=7))
    view.press("E")
    assert view.after("Episodes") == "7" and "Error bound" not in view.texts()


def test_evaluate_policy_means_the_same_as_its_name(viewer):
    view = viewer(gym.make("DPGrid-v0"), planner=dp.evaluate_policy)
    view.press("E")
    assert [float(text.replace("−", "-")) for text in view.cell_texts()[0][1:]] == [-14, -20, -22]


def test_a_solution_with_no_model_shows_no_transitions_and_needs_its_environment(viewer):
    env = gym.wrappers.TransformReward(gym.make("RecyclingRobot-v0"), lambda reward: 2 * reward)
    learned = dp.sarsa(env, episodes=2, seed=0)
    texts = viewer(env, learned).texts()
    assert "high" in texts
    assert not [text for text in texts if text.startswith("p = ")]
    with pytest.raises(TypeError, match="give its environment"):
        viewer(learned)


def test_a_policys_backup_is_the_sum_over_the_policy(viewer):
    view = viewer(gym.make("DPGrid-v0"), planner="evaluate_policy")
    view.player.selected = 1
    view.press("→")
    weighted = [view.after(action) for action in ("up", "right", "down", "left")]
    assert weighted == ["0.25 × −2"] * 3 + ["0.25 × −1"] and view.after("V ← Σ π × Q") == "−1.75"
    view.press("E")
    assert view.after("V ← Σ π × Q") == "−14"


def test_a_key_swaps_in_place_for_two_arrays_at_the_same_sweep(viewer):
    view = viewer(gym.make("DPGrid-v0"), planner="evaluate_policy")
    view.press("→", "M")
    assert "Evaluating the uniform policy (in-place)" in view.texts()
    assert view.cell_texts()[0] == [None, "−1.00", "−1.25", "−1.31"]


def test_a_value_keeps_its_colour_through_a_run_and_its_sign_shows(viewer):
    view = viewer(gym.make("DPGrid-v0", map=["T....."]), planner="value_iteration")
    view.press("→")
    first = colour_of(view, 0, 1)
    view.press("E")
    assert colour_of(view, 0, 1) == first != colour_of(view, 0, 2)
    gain, loss = style.signed_shade([0.01, -0.01], -1, 1).astype(int)
    assert gain[1] - gain[2] > 15 and loss[2] > loss[1]
