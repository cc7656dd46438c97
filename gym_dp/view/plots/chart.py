"""Values and actions by state: as curves along one axis, or as a labelled bar for each of a few."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gym_dp.model.labels import Names
from gym_dp.model.layout import LineLayout
from gym_dp.model.rows import Flags, Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import action_name, name_of, shortened
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.lines import literal
from gym_dp.view.plots.paper import Key, Picture, divide, room, set_title, tidy, width_of

MOST_BARS = 30
MOST_POINTS = 4000
MOST_PAIRS = 1_000_000
MOST_MARKED_STATES = 40


class ChartPicture(Picture):
    @property
    def layout(self) -> LineLayout:
        layout = self.scene.mdp.layout
        return layout if isinstance(layout, LineLayout) else LineLayout("state")

    @property
    def panels(self) -> list[Any]:
        has_choice = self.has_actions and (self.scene.mdp.n_actions > 1 or not self.has_numbers)
        return [self._draw_numbers] * self.has_numbers + [self._draw_actions] * has_choice

    def size(self) -> tuple[float, float]:
        return 7.0, 1.4 + 2.2 * len(self.panels)

    def draw(self, ax: Axes, title: str) -> list[Key]:
        parts, count = divide(ax, len(self.panels), 1), self.scene.mdp.n_states
        for part, draw in zip(parts, self.panels, strict=True):
            draw(part)
            tidy(part)
        for part in parts[1:]:
            part.sharex(ax)
            ax.tick_params(labelbottom=False)
        margin = max(0.5, count / 60)
        ax.set_xlim(-margin, count - 1 + margin)
        names = self.scene.mdp.state_names
        widest = max(width_of(_tick(names, state)) for state in range(max(0, count - 9), count))
        _name_ticks(ax.xaxis, names, room(ax)[0] / (10 * widest + 20))
        parts[-1].set_xlabel(literal(self.layout.state_name))
        set_title(ax, title)
        return []

    def _draw_numbers(self, ax: Axes) -> None:
        mdp, numbers, colour = self.scene.mdp, self.numbers, css(style.ACCENT)
        # A terminal state's 0 is a convention, so the curve does not dive to meet it.
        live = np.where(np.isfinite(numbers) & ~mdp.terminal, numbers, np.nan)
        begins = np.unique(np.linspace(0, len(live), MOST_POINTS, endpoint=False).astype(int))
        if len(live) > MOST_POINTS:  # Each stroke spans the extremes of its states, so no spike is lost.
            low, high = np.fmin.reduceat(live, begins), np.fmax.reduceat(live, begins)
            ax.vlines(begins, low, high, color=colour, linewidth=1)
            ax.plot(np.tile(begins, 2), np.append(low, high), ".", color=colour, markersize=2)
        elif mdp.layout is None:
            ax.plot(live, "o", color=colour, markersize=self._dot(ax), markeredgewidth=0)
        else:
            ax.plot(live, color=colour, linewidth=2, marker="o" if len(live) <= MOST_MARKED_STATES else "")
        if (ends := begins[np.logical_or.reduceat(mdp.terminal, begins)]).size and mdp.layout is None:
            ax.plot(ends, 0 * ends, "s", color=css(style.FAINT), markersize=self._dot(ax), label="terminal")
        if (hopeless := begins[np.logical_or.reduceat(numbers == -np.inf, begins)]).size:
            on_edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.plot(hopeless, 0 * hopeless, "v", color=css(style.TRAP), label="−∞", **on_edge)
        ax.set_ylabel(self.quantity)
        if self.limits is not None:
            margin = (self.limits[1] - self.limits[0]) / 20
            ax.set_ylim(self.limits[0] - margin, self.limits[1] + margin)
        if ax.get_legend_handles_labels()[0]:
            ax.legend(fontsize="small", edgecolor="none", loc="best")

    def _draw_actions(self, ax: Axes) -> None:
        mdp = self.scene.mdp
        states, actions, taken = self._choices()
        amounts = np.array(self.layout.action_amounts or range(mdp.n_actions))[actions]
        for some, colour, name in (~taken, style.LIT, "equally good"), (taken, style.INK, "the policy's"):
            dots: dict[str, Any] = {"markersize": self._dot(ax), "markeredgewidth": 0, "color": css(colour)}
            ax.plot(states[some], amounts[some], "o", label=name, **dots)
        if not taken.all():
            above: dict[str, Any] = {"loc": "upper right", "handletextpad": 0, "borderaxespad": 0}
            ax.legend(ncols=2, fontsize="small", frameon=False, markerscale=5 / self._dot(ax), **above)
        low, high = (amounts.min(), amounts.max()) if len(amounts) else (0, 0)
        margin = max(0.5, (high - low) / 25)
        ax.set_ylim(low - margin, high + margin + (high - low + 1) * 0.14 * (not taken.all()))
        if self.layout.action_amounts:
            ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        else:
            _name_ticks(ax.yaxis, mdp.action_names, room(ax)[1] / 15)
        ax.set_ylabel(literal(self.layout.action_name))

    def _choices(self) -> tuple[Integers, Integers, Flags]:
        """Each chosen action, its state, and whether the policy takes it. Crowded states share a point."""
        mdp, policy, found = self.scene.mdp, self.scene.policy, []
        stride, piece = -(-mdp.n_states // MOST_POINTS), max(1, MOST_PAIRS // mdp.n_actions)
        shape = mdp.n_states, mdp.n_actions, 2
        for first in range(0, mdp.n_states, piece):
            rows, actions = np.nonzero(self.scene.chosen(np.arange(first, min(first + piece, mdp.n_states))))
            states = rows + first
            taken = policy[states] == actions if policy is not None and policy.ndim == 1 else True
            found.append(np.unique(np.ravel_multi_index((states - states % stride, actions, taken), shape)))
        states, actions, taken = np.unravel_index(np.concatenate(found), shape)
        return states, actions, taken == 1

    def _dot(self, ax: Axes) -> float:
        return float(np.clip(room(ax)[0] / self.scene.mdp.n_states, 2.2, 6))


class BarPicture(Picture):
    """A row for each state: its name, a bar for its value, and its best actions."""

    def size(self) -> tuple[float, float]:
        return 7.5, 1.2 + 0.25 * max(6, self.scene.mdp.n_states)

    def draw(self, ax: Axes, title: str) -> list[Key]:
        mdp, numbers = self.scene.mdp, self.numbers
        states = range(mdp.n_states)
        size = min(10, room(ax)[1] / len(states) * 0.8)
        names = [literal(shortened(name_of(mdp.state_names, state), 26)) for state in states]
        ax.set_yticks(states, names, fontsize=size)
        ax.set_ylim(len(states) - 0.5, -0.5)
        tidy(ax)
        notes = []
        if self.has_numbers:
            ax.barh(states, np.where(np.isfinite(numbers), numbers, 0), 0.7, color=css(style.ACCENT))
            ax.set_xlabel(self.quantity)
            if self.limits is not None:
                ax.set_xlim(min(0, self.limits[0]), max(0, self.limits[1]))
            ax.locator_params(axis="x", nbins=int(np.clip(room(ax)[0] / 80, 2, 5)))
            ax.grid(False, axis="y")
            decimals = style.decimals_for(numbers, 4)
            notes.append([style.number(number, decimals) or "not visited" for number in numbers])
        else:
            ax.set_xticks([])
        if self.has_actions:
            notes.append([self._actions(state) for state in states])
        side = ax.secondary_yaxis("right")
        side.set_ticks(states, [literal("   ".join(row)) for row in zip(*notes, strict=True)], fontsize=size)
        side.tick_params(length=0)
        side.spines[:].set_visible(False)
        set_title(ax, title)
        return []

    def _actions(self, state: int) -> str:
        mdp = self.scene.mdp
        chosen = np.flatnonzero(self.scene.chosen(np.array([state]))[0]).tolist()
        names = [shortened(action_name(mdp, action), 16) for action in chosen[:2]]
        return "terminal" if mdp.terminal[state] else ", ".join(names + ["…"] * (len(chosen) > 2))


def _tick(names: Names, number: float) -> str:
    if number != int(number) or not 0 <= number < names.count:
        return ""
    return f"{int(number):,}" if names.labels is None else shortened(name_of(names, int(number)), 16)


def _name_ticks(axis: Axis, names: Names, most: float) -> None:
    bins = int(np.clip(most, 1, 12))
    axis.set_major_locator(MaxNLocator(bins, integer=True, steps=[1, 2, 2.5, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda number, _: literal(_tick(names, number))))
