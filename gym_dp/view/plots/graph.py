"""A small model as its transition graph, drawn as Sutton and Barto draw the recycling robot."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

from gym_dp.view import style
from gym_dp.view.painters.graph import LABEL_SPOTS, MOST_LABELS
from gym_dp.view.painters.graph_layout import DIRECTIONS, Choice, Places, arrange
from gym_dp.view.plots.paper import Key, Picture, fitting_size, set_title, shortened, width_of, write
from gym_dp.view.scene import action_name, name_of
from gym_dp.view.style import css

TEXT = 0.3
"""The size of a label. A state has the radius 1."""


class Label(NamedTuple):
    text: str
    anchors: Places
    colour: style.Colour
    bold: bool


class GraphPicture(Picture):
    """The policy's actions are dark and the others pale. A label with no free spot is left out."""

    @cached_property
    def arrangement(self) -> tuple[Places, list[Choice]]:
        return arrange(self.scene.mdp)

    @cached_property
    def ink(self) -> Places:
        centres, choices = self.arrangement
        rims = (centres[:, None] + DIRECTIONS).ravel()
        paths = [edge.path for choice in choices for edge in choice.edges]
        return np.concatenate([rims, *paths, *(choice.stem for choice in choices)])

    def size(self) -> tuple[float, float]:
        width, height = np.ptp(self.ink.real) + 3, np.ptp(self.ink.imag) + 1.5
        unit = min(0.55, 12 / width, 8.5 / height)
        return max(3.6, unit * width), unit * height + 0.5

    def draw(self, ax: Axes, title: str) -> list[Key]:
        mdp, (centres, choices) = self.scene.mdp, self.arrangement
        chosen = self.scene.chosen(np.arange(mdp.n_states)) | (not self.has_actions)
        names, odds = [], []
        for choice in sorted(choices, key=lambda choice: not chosen[choice.state, choice.action]):
            best = bool(chosen[choice.state, choice.action])
            _draw_choice(ax, choice, style.INK if best else style.FAINT, best and self.has_actions)
            name = shortened(action_name(mdp, choice.action), 18)
            names.append(Label(name, choice.stem[[-1, -3]], style.ACCENT if best else style.MUTED, True))
            for edge in choice.edges if best or len(mdp.rows.successor) <= MOST_LABELS else ():
                text = f"p = {edge.probability:.3g}" + f", r = {style.signed(edge.reward)}" * bool(
                    edge.reward
                )
                anchors = edge.path[(LABEL_SPOTS * len(edge.path)).astype(int)]
                odds.append(Label(text, anchors, style.INK if best else style.MUTED, False))
        for state, centre in enumerate(centres):
            self._draw_state(ax, state, centre)
        drawn = np.append(self.ink, self._place(ax, names + odds))
        ax.set_xlim(drawn.real.min() - 0.2, drawn.real.max() + 0.2)
        ax.set_ylim(drawn.imag.max() + 0.2, drawn.imag.min() - 0.2)
        ax.set_aspect("equal")
        ax.set_axis_off()
        set_title(ax, title)
        return []

    def _draw_state(self, ax: Axes, state: int, centre: complex) -> None:
        mdp, number, at = self.scene.mdp, self.numbers[state], (centre.real, centre.imag)
        colour: Any = style.shade(number, *(self.limits or self.scene.range), self.scene.ramp)
        colour = colour if self.has_numbers else style.FLOOR
        for radius in (1.0, 0.9) if mdp.terminal[state] else (1.0,):
            ax.add_patch(Circle(at, radius, fc=css(colour), ec=css(style.INK), linewidth=1.2, zorder=4))
        name, ink = shortened(name_of(mdp.state_names, state), 14), style.ink_on(colour)
        value = style.number(number, style.decimals_for(self.numbers, 4)) * self.has_numbers
        size = fitting_size([name], 0.38, 1.6, bold=True)
        write(ax, at[0], at[1] - 0.24 * bool(value), name, size, ink, weight="bold")
        write(ax, at[0], at[1] + 0.26, value, fitting_size([value], 0.38, 1.5), ink)

    def _place(self, ax: Axes, labels: list[Label]) -> Places:
        """Put each label beside an anchor, over the fewest lines and no other label. Returns the corners."""
        ways = DIRECTIONS[::3].round(3)
        middles = self.arrangement[0]
        halves = np.full(len(middles), 0.9 + 0.9j)
        for text, anchors, colour, bold in labels:
            half = complex(width_of(text, bold) * TEXT / 2 + 0.05, TEXT * 0.62)
            shifts = np.sign(ways.real) * half.real + 1j * np.sign(ways.imag) * half.imag
            spots = (anchors[:, None] + shifts + ways * (0.18 if bold else 0.08)).ravel()
            covered = _within(spots[:, None] - self.ink, half).sum(axis=1)
            free = np.flatnonzero(~_within(spots[:, None] - middles, halves + half).any(axis=1))
            if len(free):
                best = free[covered[free].argmin()]
                backing = {"facecolor": "white", "linewidth": 0, "pad": 0.5} if covered[best] else None
                spot, weight = spots[best], "bold" if bold else "normal"
                write(ax, spot.real, spot.imag, text, TEXT, colour, weight=weight, bbox=backing)
                middles, halves = np.append(middles, spot), np.append(halves, half)
        return np.append(middles - halves, middles + halves)


def _within(offsets: Places, half: Any) -> Places:
    return np.asarray((np.abs(offsets.real) < half.real) & (np.abs(offsets.imag) < half.imag))


def _draw_choice(ax: Axes, choice: Choice, colour: style.Colour, bold: bool) -> None:
    ink: dict[str, Any] = {"color": css(colour), "zorder": 2 + bold}
    dot = choice.stem[-1]
    ax.plot(choice.stem.real, choice.stem.imag, linewidth=1 + bold, **ink)
    ax.add_patch(Circle((dot.real, dot.imag), 0.13, linewidth=0, **ink))
    for edge in choice.edges:
        tip = edge.path[-1]
        shaft = np.append(dot, edge.path[np.abs(edge.path - tip) > 0.3])
        way = np.exp(1j * np.angle(tip - shaft[-1]))
        shaft, head = (
            np.append(shaft, tip - 0.25 * way),
            tip + way * np.array([0, -0.3 + 0.13j, -0.3 - 0.13j]),
        )
        ax.plot(shaft.real, shaft.imag, linewidth=1 + bold, **ink)
        ax.add_patch(Polygon(np.stack([head.real, head.imag], axis=1), linewidth=0, **ink))
