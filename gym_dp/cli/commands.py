"""The commands, each of which has a file."""

from typing import Annotated

import typer

import gym_dp
from gym_dp.cli import report
from gym_dp.cli.check import check
from gym_dp.cli.compare import compare
from gym_dp.cli.estimate import estimate
from gym_dp.cli.listing import list_
from gym_dp.cli.sensitivity import sensitivity
from gym_dp.cli.solve import solve
from gym_dp.cli.watch import watch

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.command("list")(list_)
for command in solve, watch, check, compare, estimate, sensitivity:
    # An option that a command does not know is an argument of the environment.
    app.command(context_settings={"ignore_unknown_options": True})(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        report.say(f"gym-dp {gym_dp.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Plan in finite Markov decision processes. Try: gym-dp solve DPGrid-v0"""
