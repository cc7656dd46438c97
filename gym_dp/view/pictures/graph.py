"""A small model as its transition graph, drawn as Sutton and Barto draw the recycling robot."""

from __future__ import annotations

import numpy as np

from gym_dp.model.layout import BatteryLayout
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats
from gym_dp.view.pictures import style
from gym_dp.view.pictures.graph_labels import Label, labels_of, place_labels
from gym_dp.view.pictures.graph_layout import Places, arrange, ink_of
from gym_dp.view.pictures.names import name_of, shortened
from gym_dp.view.pictures.pen import SMALLEST_TEXT, Pen
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.pictures.style import Colour


class GraphPicture:
    """The policy's actions are dark and the others pale. A state has the radius 1."""

    def __init__(self, mdp: Outline) -> None:
        self.mdp = mdp
        self.centres, self.choices = arrange(mdp)
        ink = ink_of(self.centres, self.choices)
        low, high = (complex(pick(ink.real), pick(ink.imag)) for pick in (np.min, np.max))
        self.middle, self.extent = (low + high) / 2, high - low + 3.8 + 1.6j

    def draw(self, pen: Pen, scene: Scene) -> None:
        chosen = {(choice.state, choice.action) for choice in self.choices}
        if scene.has_actions:
            chosen = {
                (state, action) for state in range(self.mdp.n_states) for action in scene.chosen_in(state)
            }
        for choice in sorted(self.choices, key=lambda choice: (choice.state, choice.action) in chosen):
            best = (choice.state, choice.action) in chosen
            colour = style.INK if best else style.FAINT
            width = max(1.5 / pen.unit, 0.055 if best and scene.has_actions else 0.03)
            pen.line(points_of(choice.stem), colour, width)
            for edge in choice.edges:
                pen.arrow(points_of(edge.path), colour, width, max(8 / pen.unit, 0.26))
            pen.disc(point_of(choice.stem[-1]), max(3 / pen.unit, 0.13), colour)
        for state in range(self.mdp.n_states):
            self._draw_state(pen, scene, state)
        self._draw_labels(pen, labels_of(scene, self.choices, chosen))

    def _draw_state(self, pen: Pen, scene: Scene, state: int) -> None:
        (x, y), layout, colour = point_of(self.centres[state]), self.mdp.layout, style.FLOOR
        lines = [(name_of(self.mdp.state_names, state), True)]
        if scene.numbers is not None:
            colour = tuple(scene.scale.shade(scene.numbers[state]).tolist())
            if value := style.number(scene.numbers[state], style.decimals_for(scene.numbers, 4)):
                lines.append((value, False))
        rings = (
            [(0.96, style.PAPER), (0.89, style.INK), (0.85, colour)]
            if self.mdp.terminal[state]
            else [(0.96, colour)]
        )
        for radius, ring in (1.0, style.INK), *rings:
            pen.disc((x, y), radius, ring)
        ink = style.ink_on(colour)
        y -= 0.22 * (len(lines) - 1)
        if isinstance(layout, BatteryLayout):
            _draw_battery(pen, (x, y - 0.24), layout.charge[state], ink)
            y += 0.22
        for text, bold in lines:
            least = min(0.33, (SMALLEST_TEXT + 1) / pen.unit)
            while len(text) > 3 and pen.fitting_size([text], 0.33, 1.6, bold) < least:
                text = shortened(text, len(text) - 1)
            pen.text(text, (x, y), pen.fitting_size([text], 0.33, 1.6, bold), ink, bold)
            y += 0.44

    def _draw_labels(self, pen: Pen, labels: list[Label]) -> None:
        size = min(max(10 / pen.unit, 0.27), 28 / pen.unit)

        def size_of(label: Label) -> complex:
            return complex(pen.width_of(label.text, label.bold) * size + 0.12, 1.26 * size)

        frame = self.middle, self.extent / 2
        for label, spot in place_labels(labels, self.centres, self.choices, size_of, frame):
            if spot.covers_a_line:
                pen.box(point_of(spot.middle), *point_of(2 * spot.half), style.PAPER)
            pen.text(label.text, point_of(spot.middle), size, label.colour, label.bold)


def _draw_battery(pen: Pen, at: Point, charge: float, ink: Colour) -> None:
    x, y = at[0] - 0.03, at[1]
    pen.box((x, y), 0.72, 0.36, ink, outline=0.04)
    pen.box((x + 0.4, y), 0.08, 0.14, ink)
    pen.box((x - 0.28 * (1 - charge), y), 0.56 * charge, 0.2, ink)


def point_of(place: complex) -> Point:
    return float(place.real), float(place.imag)


def points_of(places: Places) -> Floats:
    return np.stack([places.real, places.imag], axis=-1)
