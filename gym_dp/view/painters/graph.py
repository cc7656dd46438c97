"""A small model as its transition graph, drawn as Sutton and Barto draw the recycling robot."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import BatteryLayout, LineLayout
from gym_dp.model.mdp import MDP
from gym_dp.view import style
from gym_dp.view.canvas import Canvas, Point, Rect
from gym_dp.view.painters.base import Painter, nearest_state
from gym_dp.view.painters.graph_layout import DIRECTIONS, Places, arrange
from gym_dp.view.scene import Scene, Walk, action_name, name_of

MOST_STATES = 10
MOST_OUTCOMES = 36
MOST_LABELS = 18
LABEL_SPOTS = np.array([0.5, 0.4, 0.6, 0.3, 0.2, 0.7, 0.12, 0.8])


def suits_a_graph(mdp: MDP) -> bool:
    most_states = 4 if isinstance(mdp.layout, LineLayout) else MOST_STATES
    return mdp.n_states <= most_states and len(mdp.rows.successor) <= MOST_OUTCOMES


class GraphPainter(Painter):
    """The policy's actions are dark and the others pale. A label with no free spot is left out."""

    def __init__(self, mdp: MDP) -> None:
        super().__init__(mdp)
        self.centres, self.choices = arrange(mdp)
        self.ink = np.concatenate(
            [
                (self.centres[:, None] + np.concatenate([DIRECTIONS, DIRECTIONS / 2])).ravel(),
                *(choice.stem for choice in self.choices),
                *(edge.path for choice in self.choices for edge in choice.edges),
            ]
        )
        low, high = (pick(self.ink.real) + 1j * pick(self.ink.imag) for pick in (np.min, np.max))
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
        q_values = scene.q_values(states) if scene.view == "q" and scene.values is not None else None
        names, odds = [], []
        for choice in sorted(self.choices, key=lambda choice: bool(chosen[choice.state, choice.action])):
            best = bool(chosen[choice.state, choice.action])
            colour, ink = (style.INK, style.INK) if best else (style.FAINT, style.MUTED)
            width = max(1.5, self.radius * (0.055 if best and scene.has_actions else 0.03))
            canvas.line(self._points(choice.stem), colour, width)
            for edge in choice.edges:
                canvas.arrow(self._points(edge.path), colour, width, max(8, self.radius * 0.26))
                reward = f", r = {style.signed(edge.reward)}" if edge.reward else ""
                if best or len(self.mdp.rows.successor) <= MOST_LABELS:
                    odds.append(
                        (
                            f"p = {edge.probability:.3g}{reward}",
                            edge.path[(LABEL_SPOTS * len(edge.path)).astype(int)],
                            ink,
                            False,
                        )
                    )
            canvas.disc(self._point(choice.stem[-1]), max(3, self.radius * 0.13), colour)
            name = action_name(self.mdp, choice.action)[:18]
            if q_values is not None:
                name += f": {style.number(q_values[choice.state, choice.action])}"
            names.append((name, choice.stem[[-1, -3]], style.ACCENT if best else style.MUTED, True))
        for state in states.tolist():
            self._paint_state(canvas, scene, state)
        self._place_labels(canvas, frame, names[::-1] + odds[::-1])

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

    def _place_labels(self, canvas: Canvas, frame: Rect, labels: list[Any]) -> None:
        """Put each label beside one of its anchors, where it covers the fewest lines and no other label."""
        lines, taken = self._points(self.ink), list[Rect]()
        circles = [Rect(0, 0, self.radius * 1.8, self.radius * 1.8) for _ in self.centres]
        for circle, centre in zip(circles, self._points(self.centres).tolist(), strict=True):
            circle.center = centre
        size = max(10, min(self.radius * 0.27, canvas.px(20)))
        for text, anchors, colour, bold in labels:
            width, height = canvas.measure(text, size, bold)
            ways, gap = DIRECTIONS[::3], self.radius * (0.18 if bold else 0.1)
            shifts = (
                np.stack([np.sign(ways.real.round(3)) * width, np.sign(ways.imag.round(3)) * height], 1) / 2
            )
            shifts += np.stack([ways.real, ways.imag], 1) * gap
            spots = (self._points(anchors)[:, None] + shifts).reshape(-1, 2)
            covered = (
                (np.abs(lines - spots[:, None]) < (width / 2 + 2, height / 2 + 2)).all(axis=2).sum(axis=1)
            )
            for spot in np.argsort(covered, kind="stable").tolist():
                place = Rect(0, 0, width + 4, height)
                place.center = spots[spot].round().tolist()
                if place.collidelist(taken + circles) < 0 and frame.contains(place):
                    if covered[spot]:
                        canvas.box(place, style.PAPER, radius=3)
                    canvas.text(text, place.center, size, colour, bold=bold)
                    taken.append(place)
                    break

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
