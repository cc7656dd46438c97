"""The best value over a parameter's range, above what each policy loses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.model.coordinates import spaced
from gym_dp.view.pictures import style
from gym_dp.view.pictures.names import shortened
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.lines import add_fonts, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gym_dp.analysis.sensitivity import Sensitivity

MOST_LISTED = 12


def plot_sensitivity(study: Sensitivity, ax: Axes | None = None) -> Axes:
    """Draw the best value over the range, and below it what keeping each policy loses.

    Each policy has a colour. Its loss is drawn as far as the next switch on either side.
    """
    from gym_dp.view.plots.paper import divide, new_axes, tidy

    top, bottom = divide(
        new_axes((8.0, 5.0 + 0.1 * min(len(study.details), MOST_LISTED)))[0, 0] if ax is None else ax, 2, 1
    )
    best = "average" if study.criterion == "average" else "cost" if study.mdp.minimize else "value"
    ends = [study.low, *study.switches, study.high]
    for number, losses in enumerate(study.losses):
        colour = css(style.SERIES[number % 6])
        for part in top, bottom:
            part.axvspan(*ends[number : number + 2], color=colour, alpha=0.13, linewidth=0)
        bottom.plot(study.points, np.where(np.isinf(losses), np.nan, losses), color=colour, linewidth=2)
        if len(endless := study.points[np.isinf(losses)]):
            edge = bottom.get_xaxis_transform()
            bottom.plot(endless, np.ones(len(endless)), "^", color=colour, transform=edge, clip_on=False)
    finite = np.where(np.isfinite(study.start_values), study.start_values, np.nan)
    top.plot(study.points, finite, color=css(style.INK), linewidth=2)
    for part in top, bottom:
        tidy(part)
        part.grid(False, axis="x")
    bottom.sharex(top)
    top.tick_params(labelbottom=False)
    top.set(
        xlim=(study.low, study.high),
        ylabel=f"best {best}\nfrom the start",
    )
    bottom.set(xlabel=literal(spaced(study.name)), ylabel="loss from\nkeeping a policy")
    if not (study.losses[np.isfinite(study.losses)] > 0).any():
        bottom.set_ylim(-0.05, 1)
    _mark_switches(study, top, bottom)
    return add_fonts(top)


def _mark_switches(study: Sensitivity, top: Axes, bottom: Axes) -> None:
    """Numbers along the top, as many as have room, and a key that says what changes at each."""
    from gym_dp.view.plots.paper import room

    count = len(study.details)
    if not 0 < count <= MOST_LISTED:
        found = f"{count:,} switches" if count else "one policy is optimal throughout"
        top.set_title(found, fontsize=11)
        return
    groups: list[list[int]] = []
    for number, switch in enumerate(study.details):
        text = f"{number + 1}.  at {float(study.figure(switch.value)):.5g}, {study.describe(switch, 1)}"
        top.axvline(switch.value, color=css(style.MUTED), linewidth=0.7)
        bottom.axvline(
            switch.value, color=css(style.MUTED), linewidth=0.7, label=literal(shortened(text, 60))
        )
        gap = (switch.value - study.switches[number - 1]) / (study.high - study.low) * room(top)[0]
        if groups and gap < 22:
            groups[-1].append(number)
        else:
            groups.append([number])
    numbers = top.secondary_xaxis("top")
    numbers.set_ticks(
        [float(np.mean([study.switches[number] for number in group])) for group in groups],
        [f"{group[0] + 1}" + f"–{group[-1] + 1}" * (len(group) > 1) for group in groups],
    )
    numbers.tick_params(length=0, labelsize=9)
    numbers.spines[:].set_visible(False)
    bottom.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.5,
        ncols=1 + (count > 2 and room(top)[0] > 400),
        fontsize=9,
        frameon=False,
        handlelength=0,
        handletextpad=0,
    )
