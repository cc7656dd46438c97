"""Means over seeds with their 95% confidence bands: of a `compare` table, and of learning curves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_dp.engine.solution import Solution
from gym_dp.model.labels import suggestion
from gym_dp.model.limits import checked_count
from gym_dp.view.plots.lines import add_fonts, axes_for, line_style, literal, marker_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MOST_MARKED_POINTS = 12
_OFTEN_WIDE = ("seconds", "sweeps", "backups", "steps", "value_error")


def plot_comparison(
    table: pd.DataFrame, x: str | None = None, y: str = "regret", ax: Axes | None = None
) -> Axes:
    """Plot a column of `compare`'s table: the mean over seeds, with its 95% confidence interval.

    `x` is a parameter, or, with checkpoints, a measure of work such as "steps" or "seconds". There is a
    line for each other setting; a method that does not take the parameter is a level line. With no `x`, each
    setting is one point. An infinite mean is a triangle on the edge. Failed runs are left out.

    >>> import gym_dp as dp
    >>> table = dp.compare("DPGrid-v0", "value_iteration", {"gamma": [0.5, 0.9]}, seeds=1, n_jobs=1)
    >>> plot_comparison(table, x="gamma", y="sweeps").get_ylabel()
    'sweeps'
    """
    if not hasattr(table, "columns"):
        raise TypeError(f"{table!r:.80} is not a table; dp.compare gives one")
    columns = list(table.columns)
    for name in ("source", "method", "seed", y, x or y):
        if name not in columns:
            raise ValueError(f"the table has no column {name!r}{suggestion(name, columns)}")
    settings = [name for name in columns[: columns.index("seed")] if name != x]
    over_work = x is not None and columns.index(x) > columns.index("seed")
    table = table.dropna(subset=[y, x] if over_work else [y]).astype({y: float})
    if table.empty:
        raise ValueError(f"no run has a {y}" + (f" and a {x}" if over_work else ""))
    if "checkpoint" in columns and not over_work:
        table = table.drop_duplicates(columns[: columns.index("seed") + 1], keep="last")
    named = [name for name in settings if name == "method" or table[name].nunique() > 1]
    groups = {_label(rows, named): rows for _, rows in table.groupby(settings, dropna=False, sort=False)}
    ax = axes_for(ax, len(groups))
    if x is None:
        _draw_points(ax, groups, y)
        return add_fonts(ax)
    for number, (label, rows) in enumerate(groups.items()):
        if over_work:
            stages = rows["checkpoint"] if "checkpoint" in columns else np.zeros(len(rows))
            places = rows[x].astype(float).groupby(stages).mean()
            _draw_line(ax, number, label, places.to_numpy(), _bands(rows[y].groupby(stages)))
        elif rows[x].isna().all():
            ax.axhline(rows[y].mean(), label=label, color=line_style(number)["color"], linestyle="--")
        else:
            bands = _bands(rows[y].groupby(rows[x], sort=rows[x].dtype.kind in "iuf"))
            _draw_line(ax, number, label, np.array(bands.index.tolist()), bands)
    _finish(ax, x, y)
    if _is_wide(table, y):
        ax.set_yscale("log")
    if over_work and x in ("seconds", "backups") and _is_wide(table, x):
        ax.set_xscale("log")
    return add_fonts(ax)


def plot_learning(
    solutions: Solution | Iterable[Solution] | Mapping[str, Solution | Iterable[Solution]],
    ax: Axes | None = None,
    *,
    window: int | None = None,
) -> Axes:
    """Plot the reward per episode, averaged over blocks of `window` episodes and over runs of one name.

    Runs are named by their method, or by the keys of a dict. Several runs of one name get a 95% band.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> plot_learning(dp.sarsa(gym.make("DPGrid-v0"), episodes=50, seed=0)).get_xlabel()
    'episode'
    """
    import pandas as pd

    named: dict[str, list[Solution]] = {}
    for name, some in solutions.items() if isinstance(solutions, Mapping) else [(None, solutions)]:
        for run in [some] if isinstance(some, Solution) else some:
            if not getattr(run, "episodes", 0):
                raise ValueError(f"{run!r:.80} has no learning curve")
            named.setdefault(run.method if name is None else str(name), []).append(run)
    if not named:
        raise ValueError("there are no runs to plot")
    longest = max(run.episodes for some in named.values() for run in some)
    window = -(-longest // 100) if window is None else checked_count("window", window)
    ax = axes_for(ax, len(named))
    for number, (name, some) in enumerate(named.items()):
        curves = [pd.Series(run.learning_curve) for run in some]
        blocks = pd.concat([curve.groupby(curve.index // window).mean() for curve in curves])
        bands = _bands(blocks.groupby(level=0))
        ends = np.minimum((bands.index.to_numpy() + 1) * window, max(map(len, curves)))
        _draw_line(ax, number, literal(name), ends, bands)
    _finish(ax, "episode", "reward per episode")
    return add_fonts(ax)


def _bands(groups: Any) -> pd.DataFrame:
    """The mean of each group, and Student's interval for it, cut at 0 if no value crosses that."""
    from scipy.stats import t

    with np.errstate(invalid="ignore"):
        bands = groups.agg(["mean", "sem", "count", "min", "max"])
    bands["mean"] = bands["mean"].mask(bands["max"] == np.inf, np.inf).mask(bands["min"] == -np.inf, -np.inf)
    half = (bands["sem"] * t.ppf(0.975, np.maximum(bands["count"] - 1, 1))).fillna(0.0)
    bands["low"] = (bands["mean"] - half).clip(lower=0 if bands["min"].min() >= 0 else None)
    bands["high"] = (bands["mean"] + half).clip(upper=0 if bands["max"].max() <= 0 else None)
    return bands


def _draw_line(ax: Axes, number: int, label: str, places: Any, bands: pd.DataFrame) -> None:
    style, mean = line_style(number), bands["mean"].to_numpy()
    marker = marker_of(number) if len(mean) <= MOST_MARKED_POINTS else None
    ax.plot(places, mean, label=label, marker=marker, markersize=5, markerfacecolor="none", **style)
    ax.fill_between(places, bands["low"], bands["high"], color=style["color"], alpha=0.18, linewidth=0)
    for edge, infinity, triangle in (1, np.inf, "^"), (0, -np.inf, "v"):
        if len(beyond := places[mean == infinity]):
            on_edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.plot(beyond, np.full(len(beyond), edge), triangle, color=style["color"], **on_edge)


def _draw_points(ax: Axes, groups: dict[str, pd.DataFrame], y: str) -> None:
    import pandas as pd

    everything = pd.concat(groups)
    bands = _bands(everything[y].groupby(level=0, sort=False))
    colour = line_style(0)["color"]
    for row, (mean, low, high) in enumerate(bands[["mean", "low", "high"]].to_numpy()):
        if np.isfinite(mean):
            ax.plot([low, high], [row, row], color=colour, alpha=0.4, linewidth=3)
            ax.plot(mean, row, "o", color=colour)
        else:
            on_edge: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "clip_on": False}
            ax.plot(int(mean > 0), row, ">" if mean > 0 else "<", color=colour, **on_edge)
    ax.set_yticks(range(len(bands)), list(bands.index))
    ax.set(xlabel=y.replace("_", " "), ylim=(len(bands) - 0.5, -0.5))
    ax.grid(alpha=0.25)
    if _is_wide(everything, y):
        ax.set_xscale("log")


def _is_wide(table: pd.DataFrame, name: str) -> bool:
    """Whether a column needs a logarithmic axis."""
    if name not in _OFTEN_WIDE:
        return False
    values = table[name].to_numpy(float, na_value=np.nan)
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() > 30 * values.min())


def _label(rows: pd.DataFrame, names: list[str]) -> str:
    given = rows.iloc[0][names].dropna()
    parts = (
        str(value) if name in ("source", "method") else f"{name} = {value}" for name, value in given.items()
    )
    return literal(", ".join(parts))


def _finish(ax: Axes, x: str, y: str) -> None:
    ax.set(xlabel=x.replace("_", " "), ylabel=y.replace("_", " "))
    ax.grid(alpha=0.25)
    ax.legend(fontsize="small", edgecolor="none")
