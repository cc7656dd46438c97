"""A viewer without a window, and a real window on a virtual screen."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
from PIL import ImageGrab
from scipy import ndimage

from gym_dp.view.pictures import style
from gym_dp.view.window.controls import Controls
from gym_dp.view.window.playback.planners import planner_named
from gym_dp.view.window.playback.player import Player
from gym_dp.view.window.playback.rendering import rendering_for_viewer
from gym_dp.view.window.playback.subject import subject_of
from gym_dp.view.window.screen import Screen

PATIENCE = 120


class Viewer:
    """The window's own controls and drawing, with time standing still."""

    def __init__(self, player, size):
        self.player, self.size = player, size
        self.screen = Screen(player)
        self.controls = Controls(self.screen)

    def draw(self):
        self.player.settle()
        return self.screen.draw(self.size, self.controls.commands())

    def press(self, *caps):
        for cap in caps:
            self.draw()
            self.controls.press(cap)
        return self.draw()

    def texts(self):
        return [text for text, _ in self.draw().written]

    def after(self, label):
        """The text that is written beside a label of the panel."""
        written = self.draw().written
        place = next(place for text, place in written if text == label)
        return next(text for text, other in written if other.top == place.top and other.left > place.left)

    def centre(self, row, column):
        stage = self.screen.stage
        return tuple(np.add(stage.painter.pen.pixel((column, row)), stage.area.topleft).astype(int).tolist())

    def cell_texts(self):
        """What is written in the middle of each cell of a grid; None where nothing is."""
        written, (height, width) = self.draw().written, self.screen.stage.painter.pen.shape
        return [
            [
                next((text for text, place in written if place.collidepoint(self.centre(row, column))), None)
                for column in range(width)
            ]
            for row in range(height)
        ]

    def arrows(self, row, column):
        pixels = self.draw().pixels()
        return arrows_at(pixels, self.centre(row, column), self.screen.stage.painter.pen.unit)


def arrows_at(pixels, centre, side):
    """Read the arrowheads of a cell off the picture: they contrast with the cell's colour beside them."""

    def at(right, down):
        return pixels[round(centre[1] + down * side), round(centre[0] + right * side)].astype(int)

    ways = {"↑": (0, -0.37), "→": (0.37, 0), "↓": (0, 0.37), "←": (-0.37, 0)}
    return "".join(sign for sign, way in ways.items() if np.abs(at(*way) - at(0.33, 0.33)).sum() > 200)


@pytest.fixture
def agent_x():
    """Where the agent's disc is in a picture. Erosion removes the thin trail and text of its colour."""
    return lambda pixels: np.nonzero(
        ndimage.binary_erosion((pixels == style.AGENT).all(axis=2), iterations=5)
    )[1].mean()


@pytest.fixture
def viewer():
    with ExitStack() as stack:

        def open_viewer(source, agent=None, planner=None, *, every="sweep", view="values", size=(1280, 800)):
            subject = subject_of(source, agent, None, plans_first=planner is not None)
            stack.enter_context(rendering_for_viewer(subject.env))
            player = Player(subject, planner and planner_named(planner), every, view, 0)
            return Viewer(stack.enter_context(closing(player)), size)

        yield open_viewer


@pytest.fixture(scope="session")
def virtual_screen():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("the window's tests need Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


class Desktop:
    """A program with a window, seen and touched only as a user could."""

    arrows_at = staticmethod(arrows_at)

    def __init__(self, display, arguments, folder):
        self.display = display
        self.variables = os.environ | {
            "DISPLAY": display,
            "SDL_VIDEODRIVER": "x11",
            "SDL_VIDEO_WINDOW_POS": "0,0",
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.process = subprocess.Popen([sys.executable, *arguments], env=self.variables, cwd=folder, **pipes)

    def focus(self):
        self.until(lambda pixels: np.ptp(pixels, axis=2).max() > 100, "a picture in colour")
        self.window = self.do("search", "--onlyvisible", "--pid", self.process.pid).split()[-1]
        self.do("windowfocus", "--sync", self.window)

    def do(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=self.variables, check=True, capture_output=True, text=True, timeout=PATIENCE
        ).stdout

    def click(self, point, button=1):
        self.do("mousemove", *map(round, point), "click", button)

    def look(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display))

    def until(self, seen, what):
        deadline = time.monotonic() + PATIENCE
        while not seen(pixels := self.look()):
            assert self.process.poll() is None, self.process.stdout.read()
            assert time.monotonic() < deadline, f"gave up waiting for {what}"
            time.sleep(0.1)
        return pixels

    def outcome(self):
        output, _ = self.process.communicate(timeout=PATIENCE)
        return self.process.returncode, output


@pytest.fixture
def desktop(virtual_screen, tmp_path):
    started = []

    def start(*arguments, announces=False):
        started.append(Desktop(virtual_screen, arguments, tmp_path))
        if announces:
            assert started[-1].process.stdout.readline() == "ready\n"
        started[-1].focus()
        return started[-1]

    yield start
    for program in started:
        program.process.kill()
        program.process.communicate()
