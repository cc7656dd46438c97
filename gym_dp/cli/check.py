"""The command that checks a function, an environment or a file."""

from pathlib import Path
from typing import Annotated

import typer

import gym_dp
from gym_dp.cli import report
from gym_dp.cli.homework import is_homework
from gym_dp.cli.marking import mark
from gym_dp.cli.options import Json, Normalize, Seed, Words
from gym_dp.cli.sources import open_one
from gym_dp.model.mdp import MDP


def check(
    words: Words = None,
    steps: Annotated[int, typer.Option(help="How many steps to sample.")] = 100_000,
    seed: Seed = None,
    normalize: Normalize = False,
    like: Annotated[
        str | None, typer.Option(help="For a function: what it does, as in evaluate_policy.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="For a function: how long it may take on one model.")] = 5.0,
    json: Json = False,
    out: Annotated[Path | None, typer.Option(help="For functions: write the marks to a table.")] = None,
) -> None:
    """Mark your own FILE.py:FUNCTION, test an environment's step against its P, or validate a file."""
    if any(map(is_homework, words or ())):
        raise typer.Exit(0 if mark(words or [], like, seconds, json, out) else 1)
    if out is not None:
        raise ValueError("--out writes the marks of functions, such as homework.py:plan")
    opened = open_one(words or (), None, normalize, seed)
    if isinstance(opened.source, MDP):
        if json:
            report.say_json({"source": opened.name, "ok": True, "differences": []})
        else:
            report.say(f"The file holds a valid model: {repr(opened.source).removeprefix('<MDP: ')[:-1]}")
        return
    found = gym_dp.check_model(opened.source, steps=steps, seed=seed or 0)
    if json:
        differences = [vars(difference) for difference in found.differences]
        report.say_json({"source": opened.name, "ok": found.ok} | vars(found) | {"differences": differences})
    else:
        report.say(found)
    if not found.ok:
        raise typer.Exit(1)
