"""Nothing may use the wrong one of the two maps."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import gym_dp as dp
from gym_dp.learning.loop.trust import trusted_change
from gym_dp.model.layout import Cell

WRAPS = [lambda env: env, gym.wrappers.RecordEpisodeStatistics]


def corridor():
    """Its goal pays 1, and after 20 steps 2."""
    return gym.make("ChangingMaze-v0", before=["S . T+1"], after=["S . T+2"], change_after=20, step_reward=0)


@pytest.mark.parametrize(
    ("layout", "steps", "ways"), [("blocking", 1000, [10, 16]), ("shortcut", 3000, [16, 10])]
)
def test_the_books_mazes(layout, steps, ways):
    maze = gym.make("ChangingMaze-v0", layout=layout)
    check_env(maze, skip_render_check=True)
    values = [dp.solve(env).start_value for env in (maze.before, maze.after)]
    assert maze.change.steps == steps and values == pytest.approx(
        [0.95 ** (way - 1) for way in ways], abs=1e-6
    )


@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("watching", [{}, {"record": True, "every": "backup"}, {"record": True, "every": 7}])
def test_a_learner_meets_the_second_map_in_the_first_episode_after_the_change(wrap, seed, watching):
    env = wrap(corridor())
    assert (trusted_change(env) is not None) == (env is env.unwrapped)
    for _ in range(2):
        run = dp.q_learning(env, episodes=30, seed=seed, **watching)
        started = run.episode_lengths.cumsum() - run.episode_lengths
        assert run.learning_curve.tolist() == np.where(started < 20, 1, 2).tolist()


@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize("use", [dp.solve, dp.simulate, dp.TabularEnv, dp.MDP.from_env, dp.uniform_policy])
def test_whatever_needs_one_model_is_told_to_choose(wrap, use):
    with pytest.raises(dp.ModelError, match=r"env\.unwrapped\.before or"):
        use(wrap(corridor()))


def test_there_is_no_P():
    with pytest.raises(AttributeError, match="no one model"):
        _ = corridor().P


@pytest.mark.parametrize("wrap", WRAPS)
def test_what_was_learned_is_scored_on_the_map_that_is_named(wrap):
    maze = gym.make("ChangingMaze-v0")
    learned = dp.dyna_q(
        wrap(maze), steps=3000, alpha=1, epsilon=0.1, bonus=1e-4, planning_steps=3, model="latest", seed=0
    )
    assert learned.gamma == 0.95 and "T" in str(learned)
    assert dp.regret(maze.before, learned) != dp.regret(maze.after, learned)
    with pytest.raises(dp.ModelError, match="transitions are unknown"):
        dp.solve(learned.mdp)


def test_the_maps_must_match():
    with pytest.raises(dp.ModelError, match="same size"):
        gym.make("ChangingMaze-v0", after=["S.T"])


@pytest.mark.parametrize("wrap", WRAPS)
def test_a_learners_limit_holds_on_both_roads(wrap):
    walled_in = gym.make("ChangingMaze-v0", before=["S#T"], after=["S#T"])
    assert dp.sarsa(wrap(walled_in), episodes=1, max_steps=1200).steps == 1200
    with pytest.raises(TypeError, match="give it to the learner"):
        gym.make("ChangingMaze-v0", max_steps=5)


def test_the_picture_marks_the_walls_that_move():
    learned = dp.sarsa(gym.make("ChangingMaze-v0"), steps=5, seed=0)
    assert learned.mdp.layout.cells[3].tolist() == [Cell.OPENING, *[Cell.WALL] * 7, Cell.CLOSING]


def test_it_draws_in_a_render_mode_that_is_set_later_as_by_the_viewer():
    maze = gym.make("ChangingMaze-v0")
    maze.reset(seed=0)
    maze.render_mode = "ansi"
    assert "# # # # # # # # ." in maze.render()
