"""A learner in the window. On the map "S.T" with α = 1/2 and γ = 0.9, the updates are worked by hand."""

from functools import partial

import gymnasium as gym
import pytest

import gym_dp as dp
from gym_dp.engine.driver.listeners import Move
from gym_dp.view.pictures.update import update_terms
from gym_dp.view.window.playback.planners import Variant

RIGHT_IS_BEST = [[-9.0, 4.0, -9.0, -9.0], [-9.0, 2.0, -9.0, -9.0], [0.0] * 4]


@pytest.fixture
def lesson(viewer):
    learner = partial(dp.q_learning, alpha=0.5, epsilon=0.0, initial_values=RIGHT_IS_BEST, episodes=300)
    return viewer(gym.make("DPGrid-v0", map=["S.T"], gamma=0.9), planner=learner, every="backup")


def update(view):
    """The line of numbers under the symbols."""
    written = view.draw().written
    arrow = max((place for text, place in written if text == "←" and place.top < 680), key=lambda at: at.top)
    return " ".join(text for text, at in written if abs(at.centery - arrow.centery) < 3 and at.left < 950)


def test_each_update_is_written_out_and_the_agent_walks(lesson, agent_x):
    pixels = lesson.press("→").pixels()
    assert update(lesson) == "2.4 ← 4 + 0.5 [ −1 + 0.9 × 2 − 4 ]" and "max Q(S′, a)" in lesson.texts()
    assert agent_x(pixels) == pytest.approx(lesson.centre(0, 1)[0], abs=3)
    lesson.press("→")
    assert update(lesson) == "0.5 ← 2 + 0.5 [ −1 − 2 ]"
    assert (lesson.after("Episodes"), lesson.after("Latest return")) == ("1", "−2")
    lesson.press("←")
    assert update(lesson).startswith("2.4") and lesson.player.plans.returns == []


def test_the_grain_and_the_rates_change_without_losing_the_episode(lesson):
    lesson.press("→", "→", "B", "→", "→", "B")
    assert lesson.after("Episodes") == "3" and lesson.player.plans.returns == [(1, -2), (2, -2), (3, -2)]
    lesson.press("F", "F", "C", "X", "→")
    assert "Q-learning (α = 1, ε = 0)" in lesson.texts()
    assert update(lesson) == "−1.9 ← −1.9 + 1 [ −1 + 0.9 × (−1) − (−1.9) ]"
    lesson.press("E")
    assert lesson.after("Episodes") == "300" and "mean of 5 returns" in lesson.texts()


def test_a_learner_learns_again_after_an_edit(lesson):
    lesson.press("→", "→", "T")
    assert (lesson.after("Episodes"), lesson.after("Latest return")) == ("1", "−4")


@pytest.mark.parametrize("name", dp.learning.LEARNERS)
def test_every_learner_can_be_watched_by_move(viewer, name):
    view = viewer(gym.make("DPGrid-v0", map=["S.T"]), planner=name, every="backup")
    view.press("→")
    assert any(text.startswith("S = (0, 0)") for text in view.texts())
    assert "_" not in view.player.plans.title


def test_a_learner_that_the_viewer_does_not_know_gets_a_name_and_an_update():
    def double_sarsa(source, n=1):
        pass

    assert Variant(double_sarsa, {"n": 4}).title == "Double SARSA (n = 4)"
    move = Move(state=0, action=0, reward=1, next_state=1, terminated=False, before=2, alpha=0.25, target=6)
    assert " ".join(term.number for term in update_terms(move, 1, "Q", None)) == "3 ← 2 + 0.25 [ 6 − 2 ]"


def test_running_again_after_a_fast_finish_begins_at_the_beginning(lesson):
    lesson.press("E", ".", ".", ".", ".")
    lesson.player.tick(0.1)
    lesson.press("Space")
    lesson.player.tick(0.01)
    assert lesson.after("Episodes") == "0"
