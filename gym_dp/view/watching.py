"""`watch`: a window, a file or a notebook cell."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gym_dp.engine.options import check_one_of
from gym_dp.model.limits import checked_count
from gym_dp.model.seeds import checked_seed
from gym_dp.view.pictures.scene import VIEWS, View

if TYPE_CHECKING:
    from gym_dp.view.window.playback.planners import Planner
    from gym_dp.view.window.playback.subject import Subject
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
    every: Literal["sweep", "backup"] | None = None,
    view: View | None = None,
    size: tuple[int, int] | None = None,
    panel: bool = True,
    episodes: int | None = None,
) -> Path | None:
    """Watch an agent play, or a planner think, in a window that lists its keys.

    `source` is an environment, a model, a P table or a `Solution`. `agent` is a `Solution`, a policy, a
    function of the observation or an object with `act` or `predict`; by default, the optimal policy.
    `planner` is a planner or a learner, the name of one, or your own function `f(env, gamma)`. It opens on
    its steps, one for `every` "sweep" or "backup"; in a window, a learner begins a move at a time. Give it
    options with `functools.partial`. `view` is "values", "q", "backups" or "visits"; by default the values,
    or the Q-values of a learner that goes a move at a time, where they fit.

    `gamma` replaces the model's discount. `seed` makes the episodes repeatable, and is a planner's or a
    learner's seed too. `size` is (width, height) in pixels, and `panel=False` leaves out the heading and the
    side panel.

    `save` names a .gif or .png to write instead. In a notebook the animation plays inline, and with no
    display it goes to a new file. These show so many `episodes` of an agent: by default one in a .png, and
    otherwise enough for ten moves. The result is the file that was written, if any.

    >>> import gymnasium as gym, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     watch(gym.make("DPGrid-v0"), planner="value_iteration", save=f"{folder}/plan.png").name
    'plan.png'
    """
    path = None if save is None else Path(save).expanduser()
    _check(path, size, "sweep" if every is None else every, "values" if view is None else view)
    seed = checked_seed(seed)
    episodes = None if episodes is None else checked_count("episodes", episodes)

    size = None if size is None else (int(size[0]), int(size[1]))

    from gym_dp.view.window.controls import Controls
    from gym_dp.view.window.display import has_display
    from gym_dp.view.window.opening import opened, wait_for
    from gym_dp.view.window.playback.planners import Variant, planner_named
    from gym_dp.view.window.playback.subject import subject_of

    plan = None if planner is None else planner_named(planner)
    options = getattr(plan, "keywords", {})
    gamma, every = options.get("gamma") if gamma is None else gamma, every or options.get("every")
    prepare = partial(subject_of, source, agent, gamma, plans_first=plan is not None)
    screen_of = partial(_screen_of, plan=plan, view=view, seed=seed, panel=panel)
    if path is not None or _in_notebook() or not has_display():
        with screen_of(prepare(), every=every) as screen:
            screen.player.settle()
            return _export(screen, path, size or FILE_SIZE, episodes)
    if every is None and plan is not None and Variant.of(plan).learns:
        every = "backup"
    with opened(size or WINDOW_SIZE) as window:
        if (subject := wait_for(window, prepare)) is not None:
            window.rename(f"{subject.title} - gym_dp")
            with screen_of(subject, every=every) as screen:
                Controls(screen).run(window)
    return None


@contextmanager
def _screen_of(
    subject: Subject,
    plan: Planner | None,
    every: str | None,
    view: View | None,
    seed: int | None,
    panel: bool,
) -> Iterator[Screen]:
    from gym_dp.view.window.playback.player import Player
    from gym_dp.view.window.playback.rendering import rendering_for_viewer
    from gym_dp.view.window.screen import Screen

    grain = "backup" if every == "backup" else "sweep"
    with (
        rendering_for_viewer(subject.env),
        closing(Player(subject, plan, grain, view or "values", seed)) as player,
    ):
        screen = Screen(player, panel=panel)
        if view == "q" and not (screen.stage and screen.stage.painter.draws_q_values):
            raise ValueError(
                'view="q" has no picture for this model. Leave it out: the side panel lists the Q-values '
                "of the agent's state, or of one that you click"
            )
        if view is None and player.shows_moves and player.plans and not player.plans.variant.evaluates:
            player.view = "q" if screen.stage and screen.stage.painter.has_room_for_q_values else "values"
        yield screen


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


def _export(screen: Screen, path: Path | None, size: tuple[int, int], episodes: int | None) -> Path | None:
    from gym_dp.formats.atomic import replacing
    from gym_dp.view.export.animation import write
    from gym_dp.view.export.player import animation_html
    from gym_dp.view.window.playback.files import unused_file

    if path is not None:
        with replacing(path) as file:
            write(file, path.suffix.lower(), screen, size, episodes)
    elif _in_notebook():
        from IPython.display import HTML, display

        display(HTML(animation_html(screen, size, episodes)))
    else:
        with unused_file(screen.player.subject.title, ".gif") as path:
            _export(screen, path, size, episodes)
        print(f"There is no display, so the animation is in {path}", file=sys.stderr)
    return path


def _in_notebook() -> bool:
    """A kernel has a front end that shows pictures; IPython in a terminal has none."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None) is not None
