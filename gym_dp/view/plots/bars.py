"""A few states that are too many for a graph."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from gym_dp.view.pictures import style
from gym_dp.view.pictures.names import action_name, name_of, shortened
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.lines import literal
from gym_dp.view.plots.paper import Key, Plot, room, set_title, tidy


class BarPlot(Plot):
    """A row for each state: its name, a bar for its value, and its best actions."""

    def size(self) -> tuple[float, float]:
        return 7.5, 1.2 + 0.25 * max(6, self.scene.mdp.n_states)

    def draw(self, ax: Axes, title: str) -> list[Key]:
        mdp, numbers = self.scene.mdp, self.scene.numbers
        states = range(mdp.n_states)
        size = min(10, room(ax)[1] / len(states) * 0.8)
        names = [literal(shortened(name_of(mdp.state_names, state), 26)) for state in states]
        ax.set_yticks(states, names, fontsize=size)
        ax.set_ylim(len(states) - 0.5, -0.5)
        tidy(ax)
        notes = []
        if numbers is not None:
            ax.barh(states, np.where(np.isfinite(numbers), numbers, 0), 0.7, color=css(style.ACCENT))
            ax.set_xlabel(self.scene.scale.name)
            low, high = self.scene.scale.ends
            if low or high:
                ax.set_xlim(min(0, low), max(0, high))
            ax.locator_params(axis="x", nbins=int(np.clip(room(ax)[0] / 80, 2, 5)))
            ax.grid(False, axis="y")
            decimals = style.decimals_for(numbers, 4)
            notes.append([style.number(number, decimals) or "not visited" for number in numbers])
        else:
            ax.set_xticks([])
        if self.scene.has_actions:
            notes.append([self._actions(state) for state in states])
        side = ax.secondary_yaxis("right")
        side.set_ticks(states, [literal("   ".join(row)) for row in zip(*notes, strict=True)], fontsize=size)
        side.tick_params(length=0)
        side.spines[:].set_visible(False)
        set_title(ax, title)
        return []

    def _actions(self, state: int) -> str:
        mdp = self.scene.mdp
        chosen = self.scene.chosen_in(state)
        names = [shortened(action_name(mdp, action), 16) for action in chosen[:2]]
        return "terminal" if mdp.terminal[state] else ", ".join(names + ["…"] * (len(chosen) > 2))
