"""A transition graph, and the agent that travels along its arrows."""

from __future__ import annotations

import numpy as np

from gym_dp.model.outline import Outline
from gym_dp.view.pictures import style
from gym_dp.view.pictures.graph import GraphPicture, point_of, points_of
from gym_dp.view.pictures.scene import Scale, Scene, Walk
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.pictures.style import Colour
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter, nearest_state
from gym_dp.view.window.painters.pens import CanvasPen


class GraphPainter(Painter):
    has_room_for_q_values = True

    def __init__(self, mdp: Outline) -> None:
        super().__init__(mdp)
        self.picture = GraphPicture(mdp)
        self.aspect = self.picture.extent.real / self.picture.extent.imag
        self.pen: CanvasPen

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        extent = self.picture.extent
        unit = min(frame.width / extent.real, frame.height / extent.imag)
        self.pen = CanvasPen(canvas, point_of(complex(*frame.center) - self.picture.middle * unit), unit)
        self.picture.draw(self.pen, scene)

    def scale(self, scene: Scene) -> Scale | None:
        return None

    def state_at(self, point: Point) -> int | None:
        distances = np.hypot(*(self.pen.pixels(points_of(self.picture.centres)) - point).T)
        return int(distances.argmin()) if distances.min() <= self.pen.unit else None

    def mark(self, canvas: Canvas, state: int, colour: Colour) -> None:
        ring = self.picture.centres[state] + 1.12 * np.exp(2j * np.pi * np.linspace(0, 1.02, 80))
        self.pen.on(canvas).line(points_of(ring), colour, max(3 / self.pen.unit, 0.1))

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        moves = [
            np.concatenate([choice.stem, edge.path])
            for choice in self.picture.choices
            if len(walk.trail) > 1 and (choice.state, choice.action) == (walk.trail[-2], walk.action)
            for edge in choice.edges
            if abs(edge.path[-1] - self.picture.centres[walk.trail[-1]]) < 1.1
        ]
        self.mark(canvas, nearest_state(walk), style.AGENT)
        if moves and walk.progress < 1:
            travelled = self.pen.pixels(points_of(moves[0][: 2 + int(walk.progress * (len(moves[0]) - 1))]))
            canvas.line(travelled, style.AGENT, max(2, self.pen.unit * 0.07))
            canvas.disc(travelled[-1], max(5, self.pen.unit * 0.2), style.AGENT, style.PAPER)
