"""Redraw the pictures in docs/pictures/, and make docs/tutorial.ipynb from docs/tutorial.md.

A page's are drawn by its own code, so the page and its pictures cannot drift apart.
"""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
import jupytext
import matplotlib.pyplot as plt
import numpy as np
from PIL import Image, ImageSequence

import gym_dp as dp
from gym_dp.view.export.gif import write_gif
from gym_dp.view.window.playback.player import Player
from gym_dp.view.window.playback.subject import subject_of
from gym_dp.view.window.screen import Screen

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = (
    "tutorial.md",
    "assignment.md",
    "gallery.md",
    "plots.md",
    "rules.md",
    "decisions.md",
    "reference/objectives.md",
)
ILLUSTRATION = re.compile(r"^!\[.*\]\((?:\.\./)?pictures/(.+)\)\n*", re.MULTILINE)
DOTS_PER_INCH = 100
GIF_SIZE = 800, 480
GIF_MAP = [
    "...#....",
    "S#......",
    ".#.PP.#.",
    "...PP.#T",
    ".#......",
    "...#CCC.",
]


def draw_page(page: str, folder: Path) -> None:
    """Run the page, and save what a block drew under the name of the picture that follows it."""
    names: dict[str, object] = {}
    for cell in jupytext.read(DOCS / page).cells:
        if cell.cell_type == "code" and "dp.watch" not in cell.source:
            plt.close("all")
            exec(cell.source.replace("plt.show()", ""), names)
        elif picture := ILLUSTRATION.match(cell.source):
            plt.savefig(folder / picture[1], dpi=DOTS_PER_INCH, bbox_inches="tight")


def draw_animation(path: Path) -> None:
    """Planning, and then playing."""
    env = gym.make("DPGrid-v0", map=GIF_MAP, slip=0.1, gamma=0.95)
    with TemporaryDirectory() as scratch:
        planning, playing = Path(scratch, "planning.gif"), Path(scratch, "playing.gif")
        dp.watch(env, planner="value_iteration", save=planning, size=GIF_SIZE)
        dp.watch(env, save=playing, size=GIF_SIZE, episodes=1, seed=0)
        with path.open("wb") as file:
            write_gif(file, [*frames_of(planning, haste=2), *frames_of(playing, haste=1)])


def draw_classroom(folder: Path) -> None:
    """A handout with its answers, and the window in the middle of learning."""
    env = gym.make("DPGrid-v0", layout="4x3")
    figure, (question, answer) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    dp.plot_solution(env, question, show="blank", coordinates=True)
    dp.solve(env).plot(answer, show="q", title="")
    figure.savefig(folder / "handout.png", dpi=80)
    learner = partial(dp.q_learning, alpha=0.5, epsilon=0.1)
    player = Player(subject_of(env, None, None, plans_first=True), learner, "backup", "q", 0)
    assert player.plans is not None
    player.plans.timeline.seek(300)
    player.settle()
    Image.fromarray(Screen(player).draw((960, 576)).pixels()).save(folder / "learning.png", optimize=True)
    player.close()


def frames_of(path: Path, haste: float) -> Iterator[tuple[np.ndarray, float]]:
    with Image.open(path) as gif:
        for frame in ImageSequence.Iterator(gif):
            yield np.asarray(frame.convert("RGB")), frame.info["duration"] / 1000 / haste


def tutorial_notebook() -> str:
    """The page without its pictures, which the cells draw afresh."""
    page = ILLUSTRATION.sub("", (DOCS / "tutorial.md").read_text(encoding="utf-8"))
    notebook = jupytext.reads(
        page.replace("is a [notebook](tutorial.ipynb)", "is a [page](tutorial.md)"), "md"
    )
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = f"cell-{number}", {}
    return str(jupytext.writes(notebook, "ipynb") + "\n")


def main(folder: Path) -> None:
    plt.switch_backend("Agg")
    folder, here = folder.resolve(), Path.cwd()
    with TemporaryDirectory() as scratch:  # Some pages write files of their own.
        os.chdir(scratch)
        try:
            for page in PAGES:
                draw_page(page, folder)
        finally:
            os.chdir(here)
    draw_classroom(folder)
    draw_animation(folder / "planning.gif")


if __name__ == "__main__":
    main(DOCS / "pictures")
    (DOCS / "tutorial.ipynb").write_text(tutorial_notebook(), encoding="utf-8")
