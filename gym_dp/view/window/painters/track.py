"""Racetracks, and the car with its velocity."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from gym_dp.model.outline import Outline
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scene, Walk
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.pictures.style import Colour
from gym_dp.view.pictures.track import TrackPicture
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter, between, nearest_state
from gym_dp.view.window.painters.pens import CellPen

LONGEST_TRAIL = 60


class TrackPainter(Painter):
    draws_q_values = False

    def __init__(self, mdp: Outline) -> None:
        super().__init__(mdp)
        self.picture = TrackPicture(mdp)
        self.cars, (height, width) = self.picture.cars, self.picture.cells.shape
        self.aspect = width / height
        self.most_zoom = max(2.0, max(height, width) / 6)
        self.pen: CellPen
        self.scene: Scene

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        self.scene = scene
        self.pen = CellPen(canvas, self.picture.cells.shape, frame.inflate(-canvas.px(12), -canvas.px(12)))
        self.picture.draw(self.pen, scene)

    def state_at(self, point: Point) -> int | None:
        cell = self.pen.cell_at(point)
        if cell is None or not len(here := np.flatnonzero((self.cars[:, 1::-1] == cell).all(axis=1))):
            return None
        if self.scene.numbers is None:
            return int(here[0])
        return int(here[np.argmax(np.nan_to_num(self.scene.numbers[here], nan=-np.inf))])

    def mark(self, canvas: Canvas, state: int, colour: Colour) -> None:
        x, y, _, _ = self.cars[state].tolist()
        if x >= 0:
            self.pen.outline(canvas, y, x, colour)
            self._paint_velocity(canvas, (x, y), state, colour)

    def _paint_velocity(self, canvas: Canvas, at: Point, state: int, colour: Colour) -> None:
        head = max(canvas.px(9) / self.pen.unit, 0.5)
        self.pen.on(canvas).arrow(np.array([at, at + self.cars[state, 2:]]), colour, head / 4, head)

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        trail = list(walk.trail[-LONGEST_TRAIL:])
        if self.cars[trail[-1], 0] < 0:  # It has crossed the line, or has yet to be placed on the track.
            walk = Walk(trail[:-1])
        trail = [state for state in trail if self.cars[state, 0] >= 0]
        if not trail:
            return
        points = self.cars[trail, :2].tolist()
        at = between(points[max(-2, -len(points))], points[-1], walk.progress)
        for (before, after), hop in zip(pairwise(trail), pairwise([*points[:-1], at]), strict=True):
            driven = (self.cars[after, :2] - self.cars[before, :2] == self.cars[after, 2:]).all()
            if driven:  # The leap back to the start after a crash is no part of the path.
                self.picture.draw_path(self.pen.on(canvas), np.array(hop))
            elif after == trail[-1]:
                at = points[-1] if walk.progress >= 0.5 else points[-2]
        self._paint_velocity(canvas, at, nearest_state(walk._replace(trail=trail)), style.INK)
        canvas.disc(self.pen.pixel(at), max(canvas.px(5), self.pen.unit * 0.38), style.AGENT, style.PAPER)
