"""A run as a strip of pictures, as in figure 4.1 of Sutton and Barto."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.solution import Solution
from gym_dp.model.outline import counted
from gym_dp.view.pictures.style import finite_range
from gym_dp.view.plots.history import round_name, scene_at, with_fixed_states
from gym_dp.view.plots.lines import add_fonts

USUAL_SWEEPS = 0, 1, 2, 3, 10
MOST_PICTURES = 12
MOST_INCHES = 21


def plot_sweeps(
    solution: Solution, sweeps: Iterable[int] | None = None, axes: Any = None, *, same_scale: bool = True
) -> NDArray[Any]:
    """Draw a recorded run after each of these `sweeps`: the values, over the policy that is greedy for them.

    -1 is the last sweep. The default is 0, 1, 2, 3, 10 and the last. Policy iteration shows its rounds,
    each with the policy that it evaluated. `axes` has a column for each picture, and two rows, or one for
    values and policy together; it is returned. Without `same_scale`, each picture has its own colours.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> run = dp.value_iteration(gym.make("DPGrid-v0"), method="two-array", record=True)
    >>> [ax.get_title() for ax in plot_sweeps(run, [0, 1, 3])[0]]
    ['start', 'sweep 1', 'sweep 3']
    """
    from gym_dp.view.plots.bars import BarPlot
    from gym_dp.view.plots.graph import GraphPlot
    from gym_dp.view.plots.kinds import plot_for, shown
    from gym_dp.view.plots.paper import add_key, new_axes

    steps = _steps(solution, sweeps)
    greedy = not solution.improvements and solution.horizon is None
    scenes = [scene_at(solution, step, greedy=greedy) for step in steps]
    low, high = finite_range(np.array([scene.showing("values").scale.ends for scene in scenes]))
    limits = (low, high) if same_scale and low < high else None
    plot = plot_for(solution.mdp)
    if plot is GraphPlot:  # At this size its labels could not be read.
        plot = BarPlot
    if axes is None:
        rows = 1 if plot is BarPlot or solution.mdp.n_actions == 1 else 2
        width, height = plot(shown(scenes[0], "values", limits)).size()
        scale = min(0.62, MOST_INCHES / len(steps) / width)
        height *= 0.8 if plot is BarPlot else scale
        axes = new_axes(((scale * width + 0.1) * len(steps) + 0.4, rows * height + 0.1), rows, len(steps))
    axes = np.atleast_2d(axes)
    if axes.shape not in ((1, len(steps)), (2, len(steps))):
        raise ValueError(f"axes has shape {axes.shape}, but must have 1 or 2 rows of {len(steps)}")
    shows = ("both",) if len(axes) == 1 else ("values", "policy")
    for column, step, scene in zip(axes.T, steps, scenes, strict=True):
        title = f"{round_name(solution)} {step.sweeps:,}" if step.index else "start"
        for ax, show in zip(column, shows, strict=True):
            keys = plot(shown(scene, show, limits)).draw(ax, title * (show != "policy"))
            add_key(keys if limits is None or step is steps[-1] else [])
    for ax, name in zip(axes[:, 0], ("values", "greedy policy" if greedy else "policy"), strict=False):
        if len(axes) == 2 and not ax.get_ylabel():
            ax.set_ylabel(name, fontsize=11)
    add_fonts(axes[0, 0])
    return np.asarray(axes)


def _steps(solution: Solution, sweeps: Iterable[int] | None) -> list[Step]:
    history = with_fixed_states(solution)
    after = {step.sweeps: step for step in history if step.phase not in ("backup", "improvement")}
    kept, unit = list(after), round_name(solution)
    if sweeps is None:
        usual = kept[1:6] if unit == "round" else [count for count in USUAL_SWEEPS if count in after]
        if len(usual) < 3:  # A long history is thinned.
            usual = kept[:5]
        sweeps = sorted({*usual, kept[-1]})
    if not isinstance(sweeps, Iterable):
        raise TypeError(f"sweeps is {sweeps!r}, but must list the {unit}s to draw, such as [0, 1, -1]")
    wanted = [kept[-1] if count == -1 else count for count in sweeps]
    if not 1 <= len(wanted) <= MOST_PICTURES:
        raise ValueError(f"sweeps names {len(wanted):,} pictures, but a strip holds 1 to {MOST_PICTURES}")
    for count in wanted:
        if count not in after:
            gaps = "" if len(kept) > kept[-1] else f", of which it kept {', '.join(map(str, kept[:4]))}, ..."
            raise ValueError(
                f"the history has no {unit} {count!r}: the run had {counted(kept[-1], unit)}{gaps}"
            )
    return [after[count] for count in wanted]
