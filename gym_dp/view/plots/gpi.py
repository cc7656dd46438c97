"""The zigzag of generalised policy iteration (Sutton and Barto, section 4.6), measured on a real run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.solution import Solution
from gym_dp.numerics.arrays import Flags
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.history import distances, history_of, true_values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOVES = {"evaluation": (style.ACCENT, "-"), "improvement": (style.SERIES[5], (0, (3, 1.2)))}
SHORTEST_ARROW = 0.09
NEARLY_GREEDY = -0.7


def plot_gpi(solution: Solution, ax: Axes | None = None) -> Axes:
    """Plot a recorded run of `policy_iteration` between its two goals, v = v_π and π = greedy(v).

    From left to right the mean error of the values falls. The height is measured too: it divides the gap
    between the lines as the values' Bellman error under π compares with what a greedy action would gain.
    So an exact evaluation reaches the upper line, and a few sweeps stop short of it. The path begins at
    the first evaluation with finite values.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> run = dp.policy_iteration(gym.make("DPGrid-v0", layout="penalty"), record=True)
    >>> plot_gpi(run).get_legend_handles_labels()[1]
    ['evaluation', 'improvement']
    """
    from gym_dp.view.plots.paper import new_axes, set_title

    phases, errors, sides = _measure(solution)
    if ax is None:
        ax = new_axes((7.5, 4.2))[0, 0]
    # Linear near 0, so that the lines can meet there, and the sweeps after the last wide swing lie close.
    turns = errors[(sides > NEARLY_GREEDY) & (errors > solution.tol)]
    unit = 10 ** np.floor(np.log10(turns.min() if len(turns) else max(errors.max(), solution.tol)))
    ax.set_xscale("symlog", linthresh=unit, linscale=0.45)
    stretch = ax.xaxis.get_transform()
    reach = float(stretch.transform(np.array([max(errors.max(), unit)]))[0]) * 1.12
    left, right = stretch.inverted().transform(np.array([reach, -0.14 * reach]))
    along = stretch.transform(errors) / reach
    ax.set(xlim=(left, right), ylim=(-1.12, 1.12), yticks=[], xlabel="mean error of the values")
    _draw_goals(ax, left)
    _draw_path(ax, phases, np.stack([errors, sides * along], axis=1), along)
    ticks = [0.0, *(unit * 10.0 ** np.arange(np.log10(left / unit)))]
    ticks = [0.0, *ticks[1 :: 1 + len(ticks) // 9]]
    ax.set_xticks(ticks, [style.number(tick) for tick in ticks])
    ax.minorticks_off()
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
    set_title(ax, solution.method)
    return ax


def _measure(solution: Solution) -> tuple[Any, Any, Any]:
    """For each step: its phase, its mean error, and its side from -1 (greedy) to 1 (evaluated)."""
    history = history_of(solution)
    if solution.is_evaluation or not any(step.phase == "evaluation" for step in history):
        raise ValueError(f"plot_gpi needs a run of policy_iteration, not of {solution.method}")
    if solution.criterion == "average" or solution.temperature:
        asked = "a temperature" if solution.temperature else 'criterion="average"'
        raise ValueError(f"plot_gpi has no picture for a run with {asked}; plot_convergence has")
    solution = solution.as_rewards()
    truth, history = true_values(solution), solution.history
    live = np.isfinite(truth) & ~solution.mdp.terminal
    steps = [step for step in history[1:] if step.phase != "backup" and np.isfinite(step.values[live]).all()]
    if not steps or not live.any():
        raise ValueError("this run has no evaluation with finite values to plot")
    phases = np.array(["improvement" if step.phase == "improvement" else "evaluation" for step in steps])
    errors = np.array([distances(step.values, truth)[live].mean() for step in steps])
    return phases, errors, np.array([_side(solution, step, live) for step in steps])


def _side(solution: Solution, step: Step, live: Flags) -> float:
    states = np.flatnonzero(live)
    (row, action), q_values = Scene(solution.mdp.replace(gamma=solution.gamma), step.values).q_values(states)
    weights = (
        step.policy[states[row]] == action if step.policy.ndim == 1 else step.policy[states[row], action]
    )
    followed = np.bincount(row, np.where(weights > 0, q_values, 0.0) * weights, len(states))
    best = np.full(len(states), -np.inf)
    np.maximum.at(best, row, q_values)
    if not np.isfinite(followed).all():
        return 0.0
    residual = np.abs(followed - step.values[live]).mean()
    advantage = (best - followed).mean()
    return float((advantage - residual) / (advantage + residual or 1.0))


def _draw_goals(ax: Axes, left: float) -> None:
    for side, name in (1, r"$v = v_\pi$"), (-1, r"$\pi = \mathrm{greedy}(v)$"):
        ax.plot([left, 0], [side, 0], color=css(style.MUTED), linewidth=1.5, zorder=1)
        place: dict[str, Any] = {"transform": ax.transAxes, "va": "bottom" if side > 0 else "top"}
        ax.text(0.3, 0.5 + 0.32 * side, name, fontsize=13, **place)
    star: dict[str, Any] = {"color": css(style.GOAL), "markeredgecolor": css(style.INK), "markersize": 15}
    ax.plot(0, 0, "*", zorder=4, **star)
    ax.annotate(r"$v_*, \pi_*$", (0, 0), (10, 0), textcoords="offset points", va="center", fontsize=13)


def _draw_path(ax: Axes, phases: Any, points: Any, along: Any) -> None:
    moves = np.stack([points[:-1], points[1:], np.full_like(points[1:], np.nan)], axis=1)
    long = np.hypot(np.diff(along), np.diff(points[:, 1]) / 3) > SHORTEST_ARROW
    for phase, (colour, dashes) in MOVES.items():
        own = phases[1:] == phase
        ink: dict[str, Any] = {"color": css(colour), "linewidth": 1.8}
        ax.plot(*moves[own].reshape(-1, 2).T, linestyle=dashes, label=phase, **ink)
        for begin, end, _ in moves[own & long]:
            head = {"arrowstyle": "-|>", "color": css(colour), "linewidth": 0, "mutation_scale": 20}
            ax.annotate("", end, begin, arrowprops=head | {"shrinkB": 0})
    ax.plot(*points.T, "o", color=css(style.INK), markersize=3 if len(points) < 60 else 1.2, gid="steps")
