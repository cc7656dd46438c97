"""The command that plans, or trains a learner."""

import sys
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

import gym_dp
from gym_dp.adapters.from_env import as_mdp
from gym_dp.cli import objectives, report
from gym_dp.cli.endless import check_discount, check_values
from gym_dp.cli.methods import method_named, planners
from gym_dp.cli.options import Gamma, Horizon, Json, Normalize, Seed, Start, Tol, With, Words
from gym_dp.cli.settings import only_settings
from gym_dp.cli.sources import open_all, open_one
from gym_dp.formats.files import SOLUTION_SUFFIXES
from gym_dp.formats.tables.frames import check_plan_size
from gym_dp.model.signatures import signature_of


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
    episodes: Annotated[int | None, typer.Option(help="How long a learner trains.")] = None,
    seed: Seed = None,
    options: With = None,
    rules: Annotated[bool, typer.Option("--rules", help="Also print the policy as a few rules.")] = False,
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
    opened = open_one(words, start, normalize, seed, gamma)
    periods = [opened, *(open_all(then, opened.settings, None, normalize, gamma) if then else ())]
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
    in_short = str(solution.rules()) if rules else None
    for target in out or ():
        solution.save(target)
    if json:
        report.say_json(
            {
                "source": opened.name,
                **report.solution_fields(solution),
                "rules": in_short and in_short.splitlines(),
            }
        )
    else:
        report.say(solution if in_short is None else f"{solution}\n\n{in_short}")
    for target in out or ():
        report.note(f"Wrote {target}")
