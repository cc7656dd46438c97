"""A small model as its transition graph, drawn as Sutton and Barto draw the recycling robot."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import BatteryLayout
from gym_dp.model.mdp import MDP
from gym_dp.view.pictures import style
from gym_dp.view.pictures.graph_labels import Label, labels_of, place_labels
from gym_dp.view.pictures.graph_layout import Places, arrange, ink_of
from gym_dp.view.pictures.scene import Scene, Walk, name_of
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter, nearest_state


class GraphPainter(Painter):
    """The policy's actions are dark and the others pale. A label with no free spot is left out."""

    def __init__(self, mdp: MDP) -> None:
        super().__init__(mdp)
        self.centres, self.choices = arrange(mdp)
        ink = ink_of(self.centres, self.choices)
        low, high = (pick(ink.real) + 1j * pick(ink.imag) for pick in (np.min, np.max))
        self.middle, self.extent = (low + high) / 2, high - low + 3.6 + 2j
        self.aspect = self.extent.real / self.extent.imag
        self.radius = 1.0
        self.origin = 0j

    def _points(self, places: Places | complex) -> NDArray[Any]:
        on_screen = (np.asarray(places) - self.middle) * self.radius + self.origin
        return np.stack([on_screen.real, on_screen.imag], axis=-1)

    def _point(self, place: complex) -> Point:
        x, y = self._points(place).tolist()
        return x, y

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        self.origin = complex(*frame.center)
        self.radius = min(frame.width / self.extent.real, frame.height / self.extent.imag)
        states = np.arange(self.mdp.n_states)
        chosen = scene.chosen(states) | (not scene.has_actions)
        for choice in sorted(self.choices, key=lambda choice: bool(chosen[choice.state, choice.action])):
            best = bool(chosen[choice.state, choice.action])
            colour = style.INK if best else style.FAINT
            width = max(1.5, self.radius * (0.055 if best and scene.has_actions else 0.03))
            canvas.line(self._points(choice.stem), colour, width)
            for edge in choice.edges:
                canvas.arrow(self._points(edge.path), colour, width, max(8, self.radius * 0.26))
            canvas.disc(self._point(choice.stem[-1]), max(3, self.radius * 0.13), colour)
        for state in states.tolist():
            self._paint_state(canvas, scene, state)
        self._paint_labels(canvas, frame, labels_of(scene, self.choices, chosen))

    def _paint_state(self, canvas: Canvas, scene: Scene, state: int) -> None:
        (x, y), radius = self._point(self.centres[state]), self.radius
        colour: Any = (
            style.FLOOR if scene.numbers is None else tuple(scene.shade(scene.numbers[state]).tolist())
        )
        canvas.disc((x, y), radius, style.INK)
        if self.mdp.terminal[state]:
            canvas.disc((x, y), radius * 0.96, style.PAPER)
            canvas.disc((x, y), radius * 0.89, style.INK)
        canvas.disc((x, y), radius * (0.85 if self.mdp.terminal[state] else 0.96), colour)
        ink, layout = style.ink_on(colour), self.mdp.layout
        lines = [(name_of(self.mdp.state_names, state), True)]
        if scene.numbers is not None and not np.isnan(scene.numbers[state]):
            lines.append((style.number(scene.numbers[state], style.decimals_for(scene.numbers, 4)), False))
        battery = isinstance(layout, BatteryLayout)
        y -= radius * 0.22 * (len(lines) + battery - 1)
        if isinstance(layout, BatteryLayout):
            _paint_battery(canvas, (x, y), radius, layout.charge[state], ink)
            y += radius * 0.44
        for text, bold in lines:
            size = max(canvas.fitting_size([text], radius * 0.32, radius * 1.55, bold), min(9, radius * 0.32))
            canvas.text(text, (x, y), size, ink, bold=bold, width=radius * 1.6)
            y += radius * 0.44

    def _paint_labels(self, canvas: Canvas, frame: Rect, labels: list[Label]) -> None:
        size = max(10, min(self.radius * 0.27, canvas.px(20)))

        def size_of(label: Label) -> complex:
            return (complex(*canvas.measure(label.text, size, label.bold)) + 5 + 1j) / self.radius

        inside = self.middle, complex(*frame.size) / 2 / self.radius
        for label, spot in place_labels(labels, self.centres, self.choices, size_of, inside):
            if spot.covers_a_line:
                corner, span = self._point(spot.middle - spot.half), 2 * spot.half * self.radius
                canvas.box(Rect(corner, (span.real, span.imag)), style.PAPER, radius=3)
            canvas.text(label.text, self._point(spot.middle), size, label.colour, bold=label.bold)

    def colour_range(self, scene: Scene) -> tuple[float, float] | None:
        return None

    def state_at(self, point: Point) -> int | None:
        distances = np.hypot(*(self._points(self.centres) - point).T)
        return int(distances.argmin()) if distances.min() <= self.radius else None

    def mark(self, canvas: Canvas, state: int, colour: style.Colour) -> None:
        ring = self.centres[state] + 1.12 * np.exp(2j * np.pi * np.linspace(0, 1.02, 80))
        canvas.line(self._points(ring), colour, max(3, self.radius * 0.1))

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        moves = [
            np.concatenate([choice.stem, edge.path])
            for choice in self.choices
            if len(walk.trail) > 1 and (choice.state, choice.action) == (walk.trail[-2], walk.action)
            for edge in choice.edges
            if abs(edge.path[-1] - self.centres[walk.trail[-1]]) < 1.1
        ]
        self.mark(canvas, nearest_state(walk), style.AGENT)
        if moves and walk.progress < 1:
            travelled = moves[0][: 2 + int(walk.progress * (len(moves[0]) - 1))]
            canvas.line(self._points(travelled), style.AGENT, max(2, self.radius * 0.07))
            canvas.disc(self._point(travelled[-1]), max(5, self.radius * 0.2), style.AGENT, style.PAPER)


def _paint_battery(canvas: Canvas, at: Point, radius: float, charge: float, ink: style.Colour) -> None:
    case = Rect(0, 0, radius * 0.72, radius * 0.36)
    case.center = round(at[0] - radius * 0.03), round(at[1])
    wall = max(1, round(radius * 0.04))
    canvas.box(case, ink, outline=wall, radius=2 * wall)
    canvas.box(Rect(case.right, case.centery - case.height // 5, 2 * wall, 2 * (case.height // 5)), ink)
    level = case.inflate(-4 * wall, -4 * wall)
    level.width = round(level.width * charge)
    canvas.box(level, ink)
