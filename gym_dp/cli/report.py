"""What the commands print."""

from __future__ import annotations

import inspect
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_dp.formats.atomic import replacing
from gym_dp.model.labels import printable

if TYPE_CHECKING:
    import pandas as pd

    from gym_dp.engine.solution import Solution

MOST_ROWS_PRINTED = 200
TABLE_TARGETS = ".csv", ".tsv", ".xlsx", ".html"
PLOT_TARGETS = ".png", ".svg", ".pdf"


def say(text: object) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise BrokenPipeError from None  # Without its number, or Typer would exit in its own way.


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_json(value: Any) -> None:
    say(json.dumps(_plain(value), allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has no infinity, so that becomes text which `float` in Python and `Number` in JavaScript read."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "biuf" and np.isfinite(value).all():
            return value.tolist()
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if value is None or isinstance(value, str | int | float) else str(value)


def solution_fields(solution: Solution) -> dict[str, Any]:
    mdp = solution.mdp
    names = (
        *("method", "gamma", "horizon", "start_value", "error_bound", "converged"),
        *("sweeps", "improvements", "backups", "episodes", "seconds"),
        *("criterion", "temperature", "relative_values", "limits", "measure_totals", "shadow_prices"),
    )
    policy = solution.policy
    if (blank := solution.unadvised).any():
        policy = np.where(blank, np.array(None), policy.T).T
    return {name: getattr(solution, name) for name in names} | {
        "states": mdp.state_labels or np.arange(mdp.n_states),
        "actions": mdp.action_labels or np.arange(mdp.n_actions),
        "minimize": mdp.minimize,
        "values": solution.values,
        "policy": policy,
        "policies": solution.policies,
        "covered": solution.covered,
        "terminal": mdp.terminal,
    }


def first_line(thing: object) -> str:
    return (inspect.getdoc(thing) or "").partition("\n")[0]


def listing(sections: dict[str, dict[str, str]]) -> str:
    width = max(len(name) for entries in sections.values() for name in entries)
    return "\n\n".join(
        "\n".join([title, *(f"  {name:{width}}  {text}" for name, text in entries.items())])
        for title, entries in sections.items()
    )


def records(runs: pd.DataFrame) -> list[dict[str, Any]]:
    return list(runs.astype(object).where(runs.notna(), None).to_dict("records"))


def comparison(runs: pd.DataFrame) -> str:
    """The mean of each measure over the seeds, for each source, method and setting."""
    columns = list(runs.columns)
    keys, measures = (
        columns[: columns.index("seed")],
        ["seconds", "backups", "steps", "value_error", "regret", "test_return"],
    )
    runs = runs.drop_duplicates([*keys, "seed"], keep="last")  # Of several checkpoints, the final one.
    table = runs[keys].astype(object).where(runs[keys].notna(), "").map(printable)
    groups = table.join(runs[measures].astype(float)).groupby(keys, sort=False)
    means = groups.mean(numeric_only=True).dropna(axis=1, how="all")
    for name in means.columns.intersection(["backups", "steps"]):
        means[name] = means[name].map("{:,.0f}".format, na_action="ignore")
    means.insert(0, "runs", groups.size())
    shown = means.reset_index()
    return str(
        shown.to_string(index=False, na_rep="", float_format="{:.3g}".format, max_rows=MOST_ROWS_PRINTED)
    )


def write_runs(table: pd.DataFrame, target: Path) -> None:
    from gym_dp.formats.tables.write_table import write_frame

    with replacing(target) as file:
        write_frame(table, file, target.suffix.lower())
    note(f"Wrote {target}")


def write_plot(draw: Callable[..., object], target: Path, height: float) -> None:
    """`draw` takes `ax=`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, height), dpi=150, layout="constrained")
    draw(ax=figure.add_subplot())
    with replacing(target) as file:
        figure.savefig(file, format=target.suffix[1:].lower())
    note(f"Wrote {target}")
