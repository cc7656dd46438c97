"""`watch`: a window, a file or a notebook cell."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gym_dp.engine.options import check_one_of
from gym_dp.model.limits import checked_count
from gym_dp.model.seeds import checked_seed
from gym_dp.view.pictures.scene import VIEWS, View

if TYPE_CHECKING:
    from gym_dp.view.window.screen import Screen

WINDOW_SIZE = 1280, 800
FILE_SIZE = 960, 576
SMALLEST_SIZE, LARGEST_SIZE = (480, 320), (7680, 4320)


def watch(
    source: Any,
    agent: Any = None,
    *,
    planner: str | Callable[..., Any] | None = None,
    gamma: float | None = None,
    save: str | PathLike[str] | None = None,
    seed: int | None = None,
    every: Literal["sweep", "backup"] = "sweep",
    view: View = "values",
    size: tuple[int, int] | None = None,
    panel: bool = True,
    episodes: int | None = None,
) -> Path | None:
    """Watch an agent play, or a planner think, in a window that lists its keys.

    `source` is an environment, a model, a P table or a `Solution`. `agent` is a `Solution`, a policy, a
    function of the observation or an object with `act` or `predict`; by default, the optimal policy.
    `planner`, a planner or a learner or the name of one, opens on its steps, one for `every` sweep or backup.
    Give it options with `functools.partial`. `view` is "values", "q", "backups" or "visits".

    `save` names a .gif or .png to write instead, of so many `episodes`. In a notebook the GIF plays inline,
    and with no display it goes to a new file. The result is the file that was written, if any.

    >>> import gymnasium as gym, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     watch(gym.make("DPGrid-v0"), planner="value_iteration", save=f"{folder}/plan.png").name
    'plan.png'
    """
    path = None if save is None else Path(save).expanduser()
    _check(path, size, every, view)
    seed = checked_seed(seed)
    episodes = None if episodes is None else checked_count("episodes", episodes)

    from gym_dp.view.window.playback.planning import planner_named
    from gym_dp.view.window.playback.player import Player
    from gym_dp.view.window.playback.rendering import rendering_for_viewer
    from gym_dp.view.window.playback.subject import subject_of
    from gym_dp.view.window.screen import Screen

    plan = None if planner is None else planner_named(planner)
    if gamma is None:
        gamma = getattr(plan, "keywords", {}).get("gamma")
    subject = subject_of(source, agent, gamma, plans_first=plan is not None)
    with rendering_for_viewer(subject.env), closing(Player(subject, plan, every, view, seed)) as player:
        screen = Screen(player, panel=panel)
        if view == "q" and not (screen.stage and screen.stage.painter.draws_q_values):
            raise ValueError(
                'view="q" has no picture for this model. Leave it out: the side panel lists the Q-values '
                "of the agent's state, or of one that you click"
            )
        player.settle()  # So that a planner that refuses the model says so before a window opens.
        return _present(screen, path, None if size is None else (int(size[0]), int(size[1])), episodes)


def _check(path: Path | None, size: Any, every: str, view: str) -> None:
    check_one_of("every", every, ("sweep", "backup"))
    check_one_of("view", view, VIEWS)
    if path is not None and path.suffix.lower() not in (".gif", ".png"):
        raise ValueError(f"save is {str(path)!r}, but the name must end in .gif or .png")
    if path is not None and not path.parent.is_dir():
        raise FileNotFoundError(f"cannot save {path}: there is no folder {path.parent}")
    if size is not None and not (
        isinstance(size, tuple | list)
        and len(size) == 2
        and all(
            side in range(least, most + 1)
            for side, least, most in zip(size, SMALLEST_SIZE, LARGEST_SIZE, strict=True)
        )
    ):
        raise ValueError(
            f"size is {size!r}, but must be (width, height), from {SMALLEST_SIZE} to {LARGEST_SIZE}"
        )


def _present(
    screen: Screen, path: Path | None, size: tuple[int, int] | None, episodes: int | None
) -> Path | None:
    from gym_dp.formats.atomic import replacing
    from gym_dp.view.export.animation import write
    from gym_dp.view.window.controls import Controls
    from gym_dp.view.window.display import has_display
    from gym_dp.view.window.playback.files import unused_file

    if path is not None:
        with replacing(path) as file:
            write(file, path.suffix.lower(), screen, size or FILE_SIZE, episodes)
    elif _in_notebook():
        from IPython.display import Image, display

        write(gif := io.BytesIO(), ".gif", screen, size or FILE_SIZE, episodes)
        display(Image(gif.getvalue(), format="gif"))
    elif has_display():
        Controls(screen).run(size or WINDOW_SIZE)
    else:
        with unused_file(screen.player.subject.title, ".gif") as path:
            _present(screen, path, size, episodes)
        print(f"There is no display, so the animation is in {path}", file=sys.stderr)
    return path


def _in_notebook() -> bool:
    """A kernel has a front end that shows pictures; IPython in a terminal has none."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None) is not None
