"""The command that finds where the optimal policy changes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import gym_dp
from gym_dp.adapters.from_env import as_mdp
from gym_dp.cli import report
from gym_dp.cli.endless import check_discount
from gym_dp.cli.objectives import Criterion
from gym_dp.cli.options import Jobs, Json, Normalize
from gym_dp.cli.settings import split, value_of
from gym_dp.cli.sources import Opened, open_all
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import owners


def sensitivity(
    low: Annotated[float, typer.Option("--from", help="The lowest value to try.")],
    high: Annotated[float, typer.Option("--to", help="The highest.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE [NAME=VALUE]...", help="An id or a file, then its fixed arguments."),
    ] = None,
    vary: Annotated[
        str | None, typer.Option(metavar="NAME", help="An argument of the environment; gamma by default.")
    ] = None,
    action: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Vary this action's cost or reward, in every state.")
    ] = None,
    gamma: Annotated[float | None, typer.Option(help="The discount, while something else varies.")] = None,
    horizon: Annotated[int | None, typer.Option(help="Plan for this many steps.")] = None,
    criterion: Criterion = None,
    start: Annotated[str | None, typer.Option(help="The start state, from which losses count.")] = None,
    normalize: Normalize = False,
    points: Annotated[int, typer.Option(help="At how many even steps to look.")] = 33,
    resolution: Annotated[float | None, typer.Option(help="How closely to find each switch.")] = None,
    jobs: Jobs = -1,
    json: Json = False,
    out: Annotated[
        Path | None, typer.Option(help="Write the changes to a .csv, .tsv, .xlsx or .html.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Draw the plot in a .png, .svg or .pdf.")] = None,
) -> None:
    """Find the values of a parameter at which the best policy changes."""
    names, settings = split(words or ())
    if len(names) != 1:
        raise ValueError("name one id or file, as in gym-dp sensitivity Forest-v0 --from 0.1 --to 0.99")
    if vary is not None and action is not None:
        raise ValueError("--vary and --action each name the parameter; give only one")
    vary = (vary or "gamma").replace("-", "_")
    if action is None and (vary in settings or (vary == "gamma" and gamma is not None)):
        raise ValueError(
            f"{vary} is what varies, so it cannot be fixed too; --vary or --action picks another"
        )
    greatest_gamma = high if vary == "gamma" and action is None else gamma
    open_with = partial(open_all, names, start=start, normalize=normalize, gamma=greatest_gamma)
    make: Any = partial(_with_argument, open_with, settings, vary)
    (opened,) = open_with(settings | ({} if vary == "gamma" else {vary: low}))
    opened.check_target(out, report.TABLE_TARGETS)
    opened.check_target(save, report.PLOT_TARGETS)
    if action is not None:
        mdp = as_mdp(opened.source)
        number = mdp.action_names.number(action if mdp.action_names.has(action) else value_of(action))
        make, vary = partial(_with_price, mdp, number), f"{'cost' if mdp.minimize else 'reward'} of {action}"
    if vary == "gamma":
        make = opened.source
    if horizon is None and criterion != "average":
        check_discount(opened.source, greatest_gamma)
    study = gym_dp.sensitivity(
        make,
        low,
        high,
        name=vary,
        points=points,
        resolution=resolution,
        gamma=gamma,
        horizon=horizon,
        criterion=criterion,
        n_jobs=jobs,
    )
    if json:
        facts = {
            name: getattr(study, name)
            for name in ("name", "low", "high", "resolution", "spacing", "switches")
        }
        report.say_json(facts | {"changes": report.records(study.to_frame())})
    else:
        report.say(repr(study).replace("to_frame()", "--out"))
    if out is not None:
        report.write_runs(study.to_frame(), out)
    if save is not None:
        report.write_plot(partial(gym_dp.plot_sensitivity, study), save, height=5.5)


def _with_argument(
    open_with: Callable[..., list[Opened]], settings: dict[str, Any], name: str, value: float
) -> Any:
    return open_with(settings | {name: value})[0].source


def _with_price(mdp: MDP, action: int, price: float) -> MDP:
    states = owners(mdp.first_pair)[mdp.pair_action == action]
    label = mdp.action_names.label(action)
    live = np.asarray(states[~mdp.terminal[states]]).tolist()
    return mdp.replace(rewards={(mdp.state_names.label(state), label): price for state in live})
