"""The command that scores planners and learners."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import gym_dp
from gym_dp.cli import objectives, report
from gym_dp.cli.endless import check_discount
from gym_dp.cli.methods import compared
from gym_dp.cli.options import Jobs, Json, Normalize, Start, With, Words
from gym_dp.cli.settings import only_settings, split, value_of
from gym_dp.cli.sources import open_all


def compare(
    words: Words = None,
    planner: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Planners, learners and FILE.py:FUNCTION, with commas between them."
        ),
    ] = None,
    gamma: Annotated[str | None, typer.Option(help="One discount or several, as in 0.9,0.99.")] = None,
    tol: Annotated[str | None, typer.Option(help="One error to prove, or several.")] = None,
    criterion: objectives.Criterion = None,
    episodes: Annotated[str | None, typer.Option(help="How long learners train; one or several.")] = None,
    steps: Annotated[str | None, typer.Option(help="A budget of steps, in place of --episodes.")] = None,
    test_episodes: Annotated[int | None, typer.Option(help="How many episodes each policy plays.")] = None,
    start: Start = None,
    normalize: Normalize = False,
    options: With = None,
    seeds: Annotated[str, typer.Option(help="How many seeds, or which, as in 3,4,5.")] = "5",
    checkpoints: Annotated[int | None, typer.Option(help="Also score each run at so many moments.")] = None,
    jobs: Jobs = -1,
    json: Json = False,
    out: Annotated[Path | None, typer.Option(help="Write every run to a .csv, .tsv, .xlsx or .html.")] = None,
    save: Annotated[Path | None, typer.Option(help="Plot the regret in a .png, .svg or .pdf.")] = None,
) -> None:
    """Score planners and learners against the exact answer."""
    names = ",".join(planner or ["value_iteration,policy_iteration,q_learning"]).split(",")
    methods = compared(names)
    typed = {"gamma": gamma, "tol": tol, "episodes": episodes, "steps": steps, "criterion": criterion}
    parameters = only_settings(options, **{name: text and value_of(text) for name, text in typed.items()})
    gammas = parameters.get("gamma")
    problems = open_all(
        *split(words or ()), start, normalize, gammas[0] if isinstance(gammas, list) else gammas
    )
    for opened in problems:
        opened.check_target(out, report.TABLE_TARGETS)
        opened.check_target(save, report.PLOT_TARGETS)
        if not parameters.keys() & {"gamma", "horizon", "criterion"}:
            check_discount(opened.source, None)
    sources = {opened.name: opened.source for opened in problems}
    runs = gym_dp.compare(
        sources,
        methods,
        parameters,
        seeds=value_of(seeds),
        checkpoints=checkpoints,
        test_episodes=test_episodes,
        n_jobs=jobs,
    )
    if out is not None:
        report.write_runs(runs, out)
    if json:
        report.say_json(report.records(runs))
    else:
        report.say(report.comparison(runs))
    if save is not None:
        score = "regret" if runs["regret"].notna().any() else "test_return"
        course = "backups" if "checkpoint" in runs else None
        report.write_plot(partial(gym_dp.plot_comparison, runs, course, score), save, height=4.5)
    if runs["error"].notna().any():
        raise typer.Exit(1)
