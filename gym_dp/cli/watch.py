"""The command that opens the viewer."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import gym_dp
from gym_dp.cli import report
from gym_dp.cli.homework import is_homework
from gym_dp.cli.methods import method_named
from gym_dp.cli.options import Gamma, Horizon, Normalize, Seed, Start, Tol, With, Words
from gym_dp.cli.settings import only_settings
from gym_dp.cli.sources import open_one


def watch(
    words: Words = None,
    planner: Annotated[
        str | None, typer.Option(help="Watch this at work first: a name, or FILE.py:FUNCTION.")
    ] = None,
    gamma: Gamma = None,
    horizon: Horizon = None,
    tol: Tol = None,
    start: Start = None,
    normalize: Normalize = False,
    seed: Seed = None,
    options: With = None,
    every: Annotated[str | None, typer.Option(help="The planner's step: sweep or backup.")] = None,
    view: Annotated[str | None, typer.Option(help="What to show: values, q, backups or visits.")] = None,
    episodes: Annotated[int | None, typer.Option(help="How many episodes a file shows.")] = None,
    save: Annotated[
        Path | None, typer.Option("--save", "--out", help="Write a .gif or .png instead.")
    ] = None,
) -> None:
    """Open a window in which an agent plays the policy."""
    method = None if planner is None else method_named(planner)
    given = only_settings(options, horizon=horizon, tol=tol)
    if method is not None and horizon is not None:
        raise ValueError("--horizon shows the finished plan; leave out --planner")
    opened = open_one(words or (), start, normalize, seed, gamma)
    opened.check_target(save, (".gif", ".png"))
    agent = opened.saved if method is None and gamma is None and start is None else None
    if method is None and given:
        agent = gym_dp.solve(opened.source, gamma=gamma, **given)
    shown: dict[str, Any] = {"every": every, "view": view, "episodes": episodes, "seed": seed}
    is_own = is_homework(planner or "")
    plan = None if method is None else partial(method, **given) if given or is_own else method.__name__
    gym_dp.watch(opened.editable(), agent, planner=plan, gamma=gamma, save=save, **shown)
    if save is not None:
        report.note(f"Wrote {save}")
