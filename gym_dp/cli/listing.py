"""The command that lists the environments, planners and learners."""

import inspect
import re
from typing import Annotated

import gymnasium as gym
import typer

import gym_dp
from gym_dp.cli import report
from gym_dp.cli.methods import learners, method_named, planners
from gym_dp.cli.options import Json
from gym_dp.cli.sources import creator

GYMNASIUM_NAMES = ("FrozenLake", "FrozenLake8x8", "CliffWalking", "Taxi", "Blackjack")


def list_(
    name: Annotated[str | None, typer.Argument(help="An id or a planner, to show its manual.")] = None,
    json: Json = False,
) -> None:
    """List the environments, planners and learners."""
    if name is not None:
        manual = inspect.getdoc(creator(name) if re.search(r"^[A-Z]|-v\d+$", name) else method_named(name))
        (report.say_json if json else report.say)(manual)
        return
    theirs = {
        spec.id: "From Gymnasium"
        for spec in gym.registry.values()
        if spec.name in GYMNASIUM_NAMES and not spec.namespace
    }
    sections = {
        "environments": gym_dp.envs.IDS
        | {"ChangingMaze-v0": "A maze whose walls move, for learners"}
        | theirs,
        "planners": {name: report.first_line(method) for name, method in planners().items()},
        "learners": {name: report.first_line(method) for name, method in learners().items()},
    }
    if json:
        report.say_json(sections)
    else:
        report.say(report.listing({title.capitalize(): entries for title, entries in sections.items()}))
