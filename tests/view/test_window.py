"""The real window, on a virtual screen: real keys and clicks go in, and screenshots come out."""

import os
import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

from gym_dp.view.pictures import style
from gym_dp.view.window.canvas import pygame
from gym_dp.view.window.display import Window


def patch_of(pixels, colour):
    """The top, left and height of the largest patch of a colour above the list of keys; zeros if none."""
    patches, count = ndimage.label((pixels[:700, :940] == colour).all(axis=2))
    if not count:
        return 0, 0, 0
    rows, columns = ndimage.find_objects(patches)[np.bincount(patches.ravel())[1:].argmax()]
    return rows.start, columns.start, rows.stop - rows.start


class Map:
    """Finds the cells on the screen, from the goal in the top left corner."""

    def __init__(self, program):
        self.program = program
        self.top, self.left, height = patch_of(program.look(), style.GOAL)
        self.side = height + 1

    def centre(self, row, column):
        return self.left + (column + 0.5) * self.side, self.top + (row + 0.5) * self.side

    def colour(self, pixels, row, column, right=0.33, down=0.33):
        x, y = self.centre(row, column)
        return tuple(pixels[round(y + down * self.side), round(x + right * self.side)].tolist())

    def expect_arrows(self, row, column, arrows):
        def drawn(pixels):
            return self.program.arrows_at(pixels, self.centre(row, column), self.side) == arrows

        self.program.until(drawn, f"{arrows} in row {row}, column {column}")

    def expect(self, row, column, colour, *offset):
        self.program.until(lambda pixels: self.colour(pixels, row, column, *offset) == colour, (row, column))

    def expect_agent(self, row, column):
        self.expect(row, column, style.AGENT, 0, 0.25)


def test_painting_a_wall_changes_the_policy_and_the_map_can_be_saved(desktop, tmp_path):
    (tmp_path / "lecture.txt").write_text("T...\n....\n...S\n")
    program = desktop("-m", "gym_dp", "watch", "lecture.txt", "--planner", "value_iteration")
    grid = Map(program)
    program.do("key", "e")
    grid.expect_arrows(0, 2, "←")
    grid.expect_arrows(1, 1, "↑←")

    program.do("key", "2")
    program.click(grid.centre(0, 1))
    grid.expect(0, 1, style.WALL)
    grid.expect_arrows(0, 2, "↓")
    grid.expect_arrows(1, 1, "←")

    # One stroke down the column walls the right side off.
    program.do("mousemove", *map(round, grid.centre(2, 1)), "mousedown", 1)
    program.do("mousemove", *map(round, grid.centre(0, 1)), "mouseup", 1)
    grid.expect(1, 1, style.WALL)
    grid.expect(1, 3, style.HOPELESS)
    program.do("key", "z")
    grid.expect_arrows(0, 2, "↓")

    program.do("key", "l", "g", "s", "Escape")
    assert program.outcome() == (0, "")
    saved = gym.make("DPGrid-v0", map=tmp_path / "map.txt").unwrapped.grid
    assert saved.to_text().split() == ["slip:", "0.05", "gamma:", "0.999", "T#..", "....", "...S"]


def test_the_agent_plays_and_the_user_pauses_steps_drives_zooms_and_resizes(desktop):
    env = "gym.make('DPGrid-v0', map=['T###', '.###', '...S'])"
    program = desktop("-c", f"import gymnasium as gym, gym_dp as dp; dp.watch({env})")
    program.do("key", "space", "r")
    program.until(lambda pixels: patch_of(pixels, style.GOAL)[2] > 100, "the goal")
    grid = Map(program)
    grid.expect_agent(2, 3)
    program.do("key", "n", "n")
    grid.expect_agent(2, 1)
    program.do("key", "Right")
    grid.expect_agent(2, 2)
    program.do("key", "space")
    grid.expect_agent(0, 0)

    program.do("key", "space", "r")
    grid.expect_agent(2, 3)
    program.click(grid.centre(1, 0))
    grid.expect(1, 0, style.ACCENT, 0.25, 0.5)

    program.click(grid.centre(0, 0), button=4)
    zoomed = program.until(lambda pixels: patch_of(pixels, style.GOAL)[2] > grid.side * 1.1, "zooming")
    program.do("mousemove", 500, 400, "mousedown", 1, "mousemove", 500, 300, "mouseup", 1)
    program.until(
        lambda pixels: patch_of(pixels, style.GOAL)[2] < patch_of(zoomed, style.GOAL)[2] - 20, "a pan"
    )
    program.do("key", "0")
    grid.expect_agent(2, 3)

    program.do("windowsize", program.window, 800, 600)
    program.until(lambda pixels: (pixels[300, 795] == style.PANEL).all(), "the panel at the new edge")
    assert 0 < patch_of(program.look(), style.GOAL)[2] < grid.side * 0.8
    program.do("key", "q")
    assert program.outcome() == (0, "")


def test_the_command_line_opens_on_the_optimal_policy_with_planning_one_key_away(desktop):
    program = desktop("-m", "gym_dp", "watch", "DPGrid-v0")
    program.until(lambda pixels: patch_of(pixels, style.AGENT)[2] > 60, "the agent")
    program.do("key", "Tab", "space", "r")
    program.until(lambda pixels: patch_of(pixels, style.AGENT)[2] == 0, "the planning phase")
    top, left, height = patch_of(program.look()[:300], style.GOAL)
    grid = Map(program)
    grid.top, grid.left, grid.side = top, left, height + 1
    grid.expect_arrows(0, 2, "↑→↓←")
    program.do("key", "Right", "Right", "Right")
    grid.expect_arrows(0, 2, "←")
    program.do("key", "Left", "Left", "Left")
    grid.expect_arrows(0, 2, "↑→↓←")
    program.process.send_signal(signal.SIGINT)
    assert "Traceback" not in program.outcome()[1]


def test_a_window_over_an_endless_planner_answers_keys_and_closes_with_no_thread_left(desktop):
    script = """
import threading, gymnasium as gym, gym_dp as dp

def endless(mdp, callback):
    steps = dp.value_iteration(mdp, record=True).history
    while not callback(steps[1]):
        pass

dp.watch(gym.make("DPGrid-v0", map=["T..", "..."]), planner=endless)
print(threading.active_count())
"""
    program = desktop("-c", script)
    grid = Map(program)
    program.do("key", "e", "v", "v")
    grid.expect(1, 1, style.COUNTS[-1])
    program.do("key", "Escape")
    assert program.outcome() == (0, "1\n")


def test_human_mode_draws_each_step_and_the_program_outlives_its_window(desktop):
    script = """
import gymnasium as gym, gym_dp
env = gym.make("DPGrid-v0", map=["T..", "..S"], render_mode="human")
env.reset()
import pygame; pygame.quit()  # As any of Gymnasium's environments does when it closes.
env.step(3)
print("ready", flush=True)
while env._renderer._window is not None:
    env.step(2)
print(env.step(0)[0])
env.close()
"""
    program = desktop("-c", script, announces=True)
    Map(program).expect_agent(1, 1)
    program.do("key", "Escape")
    assert program.outcome() == (0, "1\n")


def test_frozen_lake_plays_in_one_window_and_keeps_its_own_render_mode(desktop):
    script = """
import gymnasium as gym, gym_dp as dp
env = gym.make("FrozenLake-v1", render_mode="human")
dp.watch(env)
env.reset()
print(env.render_mode)
env.close()
"""
    program = desktop("-c", script)
    lake = gym.make("FrozenLake-v1", render_mode="rgb_array")
    lake.reset()
    ice = np.median(lake.render(), axis=(0, 1))
    pixels = program.until(lambda pixels: patch_of(pixels, style.TRAP)[2] > 50, "a hole in our own picture")
    assert np.abs(np.median(pixels[250:500, 30:350], axis=(0, 1)) - ice).max() < 5
    assert len(program.do("search", "--onlyvisible", "--pid", program.process.pid).split()) == 1
    program.do("key", "Escape")
    status, output = program.outcome()
    assert status == 0 and output.endswith("human\n")


def test_pygame_installed_over_pygame_ce_is_named_with_the_remedy(monkeypatch):
    monkeypatch.delattr(pygame, "Window")
    with pytest.raises(ImportError, match="pip uninstall -y pygame pygame-ce"):
        Window("title", (640, 480))


def test_a_window_opens_before_the_model_is_solved_and_can_be_closed_meanwhile(virtual_screen):
    script = """
import threading, gymnasium as gym, gym_dp as dp
from gym_dp.view.window.canvas import pygame

def never_done(*_, **__):
    pygame.event.post(pygame.Event(pygame.QUIT))
    threading.Event().wait()

dp.planning.solve = never_done
print(dp.watch(gym.make("DPGrid-v0")))
"""
    variables = os.environ | {"DISPLAY": virtual_screen, "SDL_VIDEODRIVER": "x11"}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables, timeout=120) == b"None\n"
