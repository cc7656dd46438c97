"""The command that estimates a model from a log of moves."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from gym_dp.cli import report
from gym_dp.cli.options import Json
from gym_dp.cli.settings import split
from gym_dp.cli.sources import Opened, state_named
from gym_dp.formats.files import MODEL_SUFFIXES
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import counted
from gym_dp.numerics.arrays import run_sums


def estimate(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="LOG [NAME=VALUE]", help="A table of moves, then columns= or sheet= if needed."
        ),
    ] = None,
    gamma: Annotated[float | None, typer.Option(help="The model's discount; 1 by default.")] = None,
    start: Annotated[str | None, typer.Option(help="The start state.")] = None,
    json: Json = False,
    out: Annotated[
        Path | None,
        typer.Option("--out", "--save", metavar="FILE", help="Write the model (.npz, .csv, .tsv)."),
    ] = None,
) -> None:
    """Estimate a model from a log of moves."""
    names, settings = split(words or ())
    if len(names) != 1:
        raise ValueError("name one log, as in gym-dp estimate moves.csv --out model.npz")
    model = MDP.from_log(names[0], gamma=gamma, **settings)
    if start is not None:
        model = model.replace(start=state_named(model, start))
    Opened(names[0], model, settings).check_target(out, MODEL_SUFFIXES)
    if out is not None:
        model.save(out)
    never_left = (run_sums(model.first_pair, model.pair_counts) == 0) & (np.diff(model.first_pair) > 0)
    unknown = [model.state_names.label(state) for state in np.flatnonzero(never_left).tolist()]
    if json:
        sizes = {"states": model.n_states, "actions": model.n_actions, "moves": model.pair_counts.sum()}
        report.say_json(
            {"source": names[0], **sizes, "untried_pairs": model.n_untried, "unknown_states": unknown}
        )
    else:
        report.say(repr(model).removeprefix("<MDP: ")[:-1])
        if unknown:
            report.say(
                f"No move was logged from {counted(len(unknown), 'state')}, such as "
                f"{model.state_names.show(int(never_left.argmax()))}; there the worst reward seen, "
                "at most 0, goes on for ever"
            )
    report.note("--out model.npz writes it, for gym-dp solve" if out is None else f"Wrote {out}")
