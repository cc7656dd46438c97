"""How fast several runs approach the truth."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gym_dp.engine.options import check_one_of
from gym_dp.engine.solution import Solution
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats
from gym_dp.view.pictures.names import shortened
from gym_dp.view.plots.history import distances, history_of, round_name, true_values
from gym_dp.view.plots.lines import MOST_LINES, add_fonts, axes_for, line_style, literal, marker_of

if TYPE_CHECKING:
    import gymnasium as gym
    from matplotlib.axes import Axes

MEASURES = {
    "error": "largest error of a value",
    "error_bound": "proven error bound",
    "change": "largest change",
}
WIDE = 30
"""The ratio between the runs' work from which its axis is logarithmic."""


def plot_convergence(
    solutions: Solution | Iterable[Solution] | Mapping[Any, Solution],
    ax: Axes | None = None,
    *,
    x: Literal["backups", "sweeps"] = "backups",
    y: Literal["error", "error_bound", "change"] | None = None,
    source: gym.Env[Any, Any] | None = None,
) -> Axes:
    """Plot recorded runs against their work. They are named by their method, or by the keys of a dict.

    `"error"` is the largest distance from the true values, over the states that the solution covers. It is
    the default, or `"change"` if a run has no model to find them from. A learner keeps no model of an
    environment such as Blackjack-v1, so give that as `source`. An infinite number is a triangle on the top
    edge. An exact evaluation counts as one sweep.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> env = gym.make("RecyclingRobot-v0")
    >>> runs = [planner(env, record=True) for planner in (dp.value_iteration, dp.policy_iteration)]
    >>> plot_convergence(runs).get_legend_handles_labels()[1]
    ['value iteration (in-place)', 'policy iteration']
    """
    from gym_dp.view.plots.paper import new_axes, tidy

    check_one_of("x", x, ("backups", "sweeps"))
    runs = _named(solutions)
    if y is None:
        y = "error" if all(_has_model(run, source) for _, run in runs) else "change"
    check_one_of("y", y, tuple(MEASURES))
    curves = [_curve(run, x, y, source) for _, run in runs]
    legend: dict[str, Any] = {"loc": "best", "fontsize": "small"}
    if ax is None and len(runs) <= MOST_LINES:
        ax = new_axes((9.0, 4.4))[0, 0]
        legend = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 10 if len(runs) < 14 else 5}
    ax = axes_for(ax, len(runs))
    for number, ((name, _), (work, sizes)) in enumerate(zip(runs, curves, strict=True)):
        style, marker = line_style(number), marker_of(number)
        marks: dict[str, Any] = {"marker": marker, "markersize": 5, "markevery": _marked(len(work), number)}
        ax.plot(work, sizes, label=literal(shortened(name, 48)), linewidth=1.8, **marks, **style)
        if (unbounded := work[sizes == np.inf]).size:
            on_edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.plot(unbounded, np.ones(len(unbounded)), "^", color=style["color"], markersize=5, **on_edge)
    if any((sizes == np.inf).any() for _, sizes in curves):
        ax.annotate("∞", (0, 1), (-7, 0), "axes fraction", "offset points", ha="right", va="center")
    _scale(ax, np.concatenate([sizes for _, sizes in curves]), min(run.tol for _, run in runs))
    totals = [max(1, work.max(initial=1)) for work, _ in curves]
    if max(totals) > WIDE * min(totals):
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(min(totals))), linscale=0.6)
        ax.set_xlim(0, max(totals) * 1.3)
    else:
        ax.locator_params(axis="x", integer=True, nbins=6)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    units = dict.fromkeys(f"{round_name(run)}s" for _, run in runs)
    ax.set(xlabel=x if x == "backups" else " or ".join(units), ylabel=MEASURES[y])
    tidy(ax)
    ax.legend(edgecolor="none", **legend)
    return add_fonts(ax)


def _named(solutions: Any) -> list[tuple[str, Solution]]:
    if isinstance(solutions, Mapping):
        runs = [(str(name), run) for name, run in solutions.items()]
    else:
        some = solutions if isinstance(solutions, Iterable) else [solutions]
        runs = [(getattr(run, "method", ""), run) for run in some]
    for _, run in runs:
        history_of(run)
    if not runs:
        raise ValueError("there are no runs to plot")
    names = [name for name, _ in runs]
    return [
        (name if names.count(name) == 1 else f"{name}, run {number}", run)
        for number, (name, run) in enumerate(runs, 1)
    ]


def _has_model(solution: Solution, source: gym.Env[Any, Any] | None) -> bool:
    return not solution.implicit and (source is not None or isinstance(solution.mdp, MDP))


def _curve(solution: Solution, x: str, y: str, source: gym.Env[Any, Any] | None) -> tuple[Floats, Floats]:
    steps = solution.history
    if y == "error":
        if not _has_model(solution, source):
            way = "" if solution.implicit else "give its environment as source=, if that has a model, or "
            raise ValueError(
                f'this run of {solution.method} has no model to find the truth from: {way}use y="change"'
            )
        truth = true_values(solution, source)
        measured = solution.covered & ~np.isnan(truth)
        sizes = [distances(step.values, truth)[measured].max(initial=0) for step in steps]
    elif y == "change" and solution.implicit:  # Its steps report none. Each adds states to the one before.
        sizes = [
            distances(new.values[: len(old.values)], old.values).max(initial=0)
            for old, new in pairwise(steps)
        ]
        steps = steps[1:]
    else:
        # The start and an improvement change no value, which says nothing about convergence.
        steps = [step for step in steps if y != "change" or step.phase not in ("start", "improvement")]
        sizes = [getattr(step, y) for step in steps]
    return np.array([getattr(step, x) for step in steps], np.float64), np.array(sizes, np.float64)


def _marked(count: int, number: int) -> list[int]:
    """A few points, the last among them, so that lines differ by more than their colour."""
    return list(range(count - 1, -1, -max(1, count // (6 + number % 3))))


def _scale(ax: Axes, sizes: Floats, tol: float) -> None:
    """Logarithmic, but linear below `tol`, so that an exact answer has its place at 0."""
    finite = sizes[np.isfinite(sizes)]
    if finite.size and finite.min() >= tol:
        ax.set_yscale("log")
        return
    least = 10 ** np.floor(np.log10(max(tol, finite[finite > tol / 100].min(initial=1.0))))
    ax.set_yscale("symlog", linthresh=least, linscale=0.7)
    ax.set_ylim(-least / 4, max(least, finite.max(initial=0)) * 3)
