"""The commands and their options."""

import inspect
import re
import sys
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer

import gym_dp
from gym_dp.adapters.from_env import as_mdp
from gym_dp.cli import objectives, report
from gym_dp.cli.endless import check_discount, check_values
from gym_dp.cli.estimate import estimate
from gym_dp.cli.homework import is_homework
from gym_dp.cli.marking import mark
from gym_dp.cli.methods import compared, learners, method_named, planners
from gym_dp.cli.sensitivity import sensitivity
from gym_dp.cli.settings import only_settings, split, value_of
from gym_dp.cli.sources import creator, open_all, open_one
from gym_dp.formats.files import SOLUTION_SUFFIXES
from gym_dp.formats.tables.frames import check_plan_size
from gym_dp.model.mdp import MDP
from gym_dp.model.signatures import signature_of

GYMNASIUM_NAMES = ("FrozenLake", "FrozenLake8x8", "CliffWalking", "Taxi", "Blackjack")

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
# An option that a command does not know is an argument of the environment.
command = partial(app.command, context_settings={"ignore_unknown_options": True})

Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="ID_OR_FILE [NAME=VALUE]",
        help="An environment or a file, then its arguments, as in DPGrid-v0 layout=penalty slip=0.2.",
    ),
]
Gamma = Annotated[float | None, typer.Option(help="The discount. By default the model's own, or else 1.")]
Horizon = Annotated[int | None, typer.Option(help="Plan for this many steps.")]
Tol = Annotated[float | None, typer.Option(help="The error to prove; 1e-6 by default.")]
Start = Annotated[str | None, typer.Option(help="The start state: a label, a number, or row,column.")]
Normalize = Annotated[bool, typer.Option("--normalize", help="Scale a table's probabilities to sum to 1.")]
Seed = Annotated[int | None, typer.Option(help="For the run, and for a random maze.")]
Episodes = Annotated[int | None, typer.Option(help="How long a learner trains.")]
With = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="NAME=VALUE", help="An option of the planner, as in method=two-array."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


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


@app.command("list")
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


@command()
def solve(
    words: Words = None,
    planner: Annotated[
        str, typer.Option(help="One from gym-dp list, or your own FILE.py:FUNCTION.")
    ] = "solve",
    gamma: Gamma = None,
    horizon: Horizon = None,
    criterion: objectives.Criterion = None,
    temperature: objectives.Temperature = None,
    minimize: objectives.Minimize = False,
    limit: objectives.Limits = None,
    reach: objectives.Reach = None,
    avoid: objectives.Avoid = None,
    then: objectives.Then = None,
    final: objectives.Final = None,
    discount_rate: objectives.DiscountRate = None,
    tol: Tol = None,
    start: Start = None,
    normalize: Normalize = False,
    episodes: Episodes = None,
    seed: Seed = None,
    options: With = None,
    json: Json = False,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            "--out",
            "--save",
            metavar="FILE",
            help="Write the policy table (.csv, .tsv, .xlsx, .html) or all (.npz).",
        ),
    ] = None,
) -> None:
    """Print the optimal values and policy."""
    method = method_named(planner)
    limits = objectives.limits_in(limit)
    words = objectives.for_reader(words or (), minimize, limits, discount_rate)
    if final and horizon is None and not then:
        raise ValueError("--final is paid when the time is up, so it needs --horizon or --then")
    if (horizon is not None or then) and "horizon" not in signature_of(method).parameters:
        raise ValueError(f"{planner} cannot plan for a horizon; leave out --planner")
    opened = open_one(words, start, normalize, seed)
    periods = [opened, *(open_all(then, opened.settings, None, normalize) if then else ())]
    periods = [objectives.reaching(period, reach, avoid) for period in periods]
    opened, asked = periods[0], {"criterion": criterion, "temperature": temperature, "limits": limits}
    asked["initial_values"] = objectives.payments_in(final, opened)
    given = only_settings(
        options, gamma=gamma, horizon=horizon, tol=tol, episodes=episodes, seed=seed, **asked
    )
    for period, target in product(periods, out or ()):
        period.check_target(target, SOLUTION_SUFFIXES)
    if horizon is not None and (json or any(target.suffix.lower() != ".npz" for target in out or ())):
        check_plan_size(as_mdp(opened.source).n_states, horizon)
    if method not in (*planners().values(), gym_dp.differential_sarsa):
        check_discount(opened.source, given.get("gamma"))
    with redirect_stdout(sys.stderr if json else sys.stdout):  # A function of the user's may print.
        solution = method([period.source for period in periods] if then else opened.source, **given)
    check_values(solution)
    for target in out or ():
        solution.save(target)
    if json:
        report.say_json({"source": opened.name} | report.solution_fields(solution))
    else:
        report.say(solution)
    for target in out or ():
        report.note(f"Wrote {target}")


@command()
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
    opened = open_one(words or (), start, normalize, seed)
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


@command()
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
) -> None:
    """Mark your own FILE.py:FUNCTION, test an environment's step against its P, or validate a file."""
    if any(map(is_homework, words or ())):
        raise typer.Exit(0 if mark(words or [], like, seconds, json) else 1)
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


@command()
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
    jobs: Annotated[int, typer.Option(help="How many processes; -1 for one on each core.")] = -1,
    json: Json = False,
    out: Annotated[Path | None, typer.Option(help="Write every run to a .csv, .tsv or .html.")] = None,
    save: Annotated[Path | None, typer.Option(help="Plot the regret in a .png, .svg or .pdf.")] = None,
) -> None:
    """Score planners and learners against the exact answer."""
    names = ",".join(planner or ["value_iteration,policy_iteration,q_learning"]).split(",")
    methods = compared(names)
    typed = {"gamma": gamma, "tol": tol, "episodes": episodes, "steps": steps, "criterion": criterion}
    parameters = only_settings(options, **{name: text and value_of(text) for name, text in typed.items()})
    problems = open_all(*split(words or ()), start, normalize)
    for opened in problems:
        opened.check_target(out, (".csv", ".tsv", ".html"))
        opened.check_target(save, (".png", ".svg", ".pdf"))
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
        report.plot_runs(runs, save)
    if runs["error"].notna().any():
        raise typer.Exit(1)


command()(estimate)
command()(sensitivity)
