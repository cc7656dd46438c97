import subprocess
import sys

import gymnasium as gym
import numpy as np
import pygame
import pytest

import gym_dp as dp
from gym_dp.view import Renderer


def test_ansi_shows_the_map_and_the_agent():
    env = gym.make("DPGrid-v0", map=["S . +1", "# P -1"], render_mode="ansi")
    env.reset()
    env.step(1)
    assert env.render() == "S @ T\n# P X\nstate (0, 1), after right\n"


def test_ansi_shows_only_the_surroundings_on_a_large_map():
    mdp = gym.make("DPGrid-v0", map=["T" + "." * 299] * 300).mdp
    text = Renderer(mdp, "ansi").render(200 * 300 + 299)
    assert len(text) < 5000 and text.splitlines()[20].endswith(". @")


def test_frames_follow_the_agent_and_suit_video_codecs(agent_x):
    env = gym.make("DPGrid-v0", map=["S..T"], render_mode="rgb_array")
    env.reset()
    frames = [env.render(), (env.step(1), env.render())[1]]
    height, width, channels = frames[0].shape
    assert (height % 16, width % 16, channels, frames[0].dtype) == (0, 0, 3, np.uint8)
    places = [agent_x(frame) / width for frame in frames]
    assert places == pytest.approx([1 / 8, 3 / 8], abs=0.04)


def test_drawing_survives_another_environment_shutting_pygame_down():
    mdp = gym.make("RecyclingRobot-v0").mdp
    before = Renderer(mdp, "rgb_array").render(0)
    for _ in range(2):
        pygame.quit()
        assert np.array_equal(Renderer(mdp, "rgb_array").render(0), before)


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="render_mode is 'rgb'"):
        Renderer(dp.MDP.from_arrays([[[1.0]]], [[1.0]]), "rgb")


def test_nothing_heavy_is_imported_until_it_draws_and_nothing_is_printed():
    script = """
import sys, gymnasium as gym, gym_dp as dp
env = gym.make("DPGrid-v0", render_mode="ansi")
env.reset(), env.step(0), env.render(), dp.watch
import gym_dp.view.pictures.style
assert not {"pygame", "matplotlib", "PIL"} & set(sys.modules)
env = gym.make("RecyclingRobot-v0", render_mode="rgb_array")
env.reset(), env.render()
assert "pygame" in sys.modules and "matplotlib" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_plot_does_not_import_pygame():
    script = """
import sys, gymnasium as gym, gym_dp as dp
for name in "DPGrid-v0", "RecyclingRobot-v0":
    dp.solve(gym.make(name)).plot()
assert "pygame" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
