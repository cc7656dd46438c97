"""A small model as its transition graph, drawn as Sutton and Barto draw the recycling robot."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon

from gym_dp.view.pictures import style
from gym_dp.view.pictures.graph_labels import Label, labels_of, place_labels
from gym_dp.view.pictures.graph_layout import Choice, Places, arrange, ink_of
from gym_dp.view.pictures.scene import name_of, shortened
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.paper import Key, Picture, fitting_size, set_title, width_of, write

TEXT = 0.3
"""The size of a label. A state has the radius 1."""


class GraphPicture(Picture):
    """The policy's actions are dark and the others pale. A label with no free spot is left out."""

    @cached_property
    def arrangement(self) -> tuple[Places, list[Choice]]:
        return arrange(self.scene.mdp)

    @cached_property
    def ink(self) -> Places:
        return ink_of(*self.arrangement)

    def size(self) -> tuple[float, float]:
        width, height = np.ptp(self.ink.real) + 3, np.ptp(self.ink.imag) + 1.5
        unit = min(0.55, 12 / width, 8.5 / height)
        return max(3.6, unit * width), unit * height + 0.5

    def draw(self, ax: Axes, title: str) -> list[Key]:
        mdp, (centres, choices) = self.scene.mdp, self.arrangement
        chosen = self.scene.chosen(np.arange(mdp.n_states)) | (not self.has_actions)
        for choice in sorted(choices, key=lambda choice: not chosen[choice.state, choice.action]):
            best = bool(chosen[choice.state, choice.action])
            _draw_choice(ax, choice, style.INK if best else style.FAINT, best and self.has_actions)
        for state, centre in enumerate(centres):
            self._draw_state(ax, state, centre)
        drawn = np.append(self.ink, self._write_labels(ax, labels_of(self.scene, choices, chosen)))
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

    def _write_labels(self, ax: Axes, labels: list[Label]) -> list[complex]:
        """Returns their corners."""
        corners = []
        for label, (middle, half, covers_a_line) in place_labels(labels, *self.arrangement, _size_of):
            backing = {"facecolor": "white", "linewidth": 0, "pad": 0.5} if covers_a_line else None
            weight = "bold" if label.bold else "normal"
            write(ax, middle.real, middle.imag, label.text, TEXT, label.colour, weight=weight, bbox=backing)
            corners += [middle - half, middle + half]
        return corners


def _size_of(label: Label) -> complex:
    return complex(width_of(label.text, label.bold) * TEXT + 0.1, TEXT * 1.24)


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
