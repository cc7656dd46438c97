"""Gridworlds, and the agent that walks in them."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from gym_dp.model.outline import Outline
from gym_dp.view.pictures import style
from gym_dp.view.pictures.grid import SIGN_RISE, Drawn, GridPicture
from gym_dp.view.pictures.pen import SMALLEST_TEXT
from gym_dp.view.pictures.scene import Scale, Scene, Walk
from gym_dp.view.pictures.shapes import RING, Point
from gym_dp.view.pictures.style import Colour
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter, between, nearest_state
from gym_dp.view.window.painters.pens import CellPen


class GridPainter(Painter):
    def __init__(self, mdp: Outline) -> None:
        super().__init__(mdp)
        self.picture = GridPicture(mdp)
        height, self.width = self.picture.cells.shape
        self.aspect = self.width / (height + 0.5 * bool(self.picture.wind))
        self.most_zoom = max(2.0, max(height, self.width) / 4)
        self.has_room_for_q_values = height <= 5 and self.width <= 8
        self.pen: CellPen
        self.drawn: Drawn

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        frame = frame.inflate(-canvas.px(20), -canvas.px(20))
        frame.height -= canvas.px(30) * bool(self.picture.wind)
        pen = self.pen = CellPen(canvas, self.picture.cells.shape, frame, max(frame.size) / 3.5)
        self.drawn = self.picture.draw(pen, scene)
        if (size := min(canvas.px(17), pen.unit * 0.4)) >= SMALLEST_TEXT:
            for column, text in self.picture.wind.items():
                canvas.text(
                    text, (pen.pixel((column, 0))[0], pen.area.bottom + canvas.px(17)), size, style.ACCENT
                )

    def scale(self, scene: Scene) -> Scale | None:
        return self.drawn.wedges or scene.scale

    def state_at(self, point: Point) -> int | None:
        cell = self.pen.cell_at(point)
        if cell is None or (state := cell[0] * self.width + cell[1]) >= self.mdp.n_states:
            return None
        return int(state)

    def mark(self, canvas: Canvas, state: int, colour: Colour) -> None:
        self.pen.outline(canvas, state // self.width, state % self.width, colour)

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        side = self.pen.unit
        points = [self.pen.pixel(self.picture.centre(state)) for state in walk.trail]
        x, y = between(points[max(-2, -len(points))], points[-1], walk.progress)
        if walk.action is not None and len(points) > 1 and points[-1] == points[-2]:
            down, right = self.picture.layout.moves[walk.action]
            bump = math.sin(walk.progress * math.pi) * side * 0.2
            x, y = x + right * bump, y + down * bump
        radius, priced = max(canvas.px(5), side * 0.3), self._has_price(walk.trail[-1])
        past = [point for point in points[:-1] if not (priced and point == points[-1])]
        if self.drawn.wedges is not None:  # Among the triangles only the middle of a cell is free.
            radius = max(canvas.px(5), side * 0.11)
            for point in set(past):
                canvas.disc(point, radius / 2, style.AGENT)
        elif self.drawn.lettering.size:
            self._paint_footprints(canvas, [*past, (x, y)])
        else:
            width = max(3, min(round(side / 4), canvas.px(8)))
            canvas.ribbon([*past, (x, y)], style.AGENT, width, 170)
        if priced:  # It takes the place of the sign, and leaves the reward legible.
            arrival = 1.0 if points[-2:-1] == points[-1:] else walk.progress
            y, radius = y - side * SIGN_RISE * arrival, min(radius, side * (0.3 - 0.06 * arrival))
        canvas.disc((x, y), radius, style.AGENT, style.PAPER)
        size, decimals = self.drawn.lettering
        state = nearest_state(walk)
        if (
            size
            and scene.numbers is not None
            and not (np.isnan(scene.numbers[state]) or self.mdp.terminal[state])
        ):
            # The agent hides its cell's number, so it carries it.
            text = style.number(scene.numbers[state], decimals)
            canvas.text(text, (x, y), canvas.fitting_size([text], size * side, radius * 1.75), style.PAPER)
        elif radius >= 8:
            down, right = (0, 0) if walk.action is None else self.picture.layout.moves[walk.action]
            for eye in (x - radius * 0.36, x + radius * 0.36):
                canvas.disc((eye, y - radius * 0.15), radius * 0.27, style.PAPER)
                gaze = eye + right * radius * 0.1, y + radius * (down * 0.1 - 0.15)
                canvas.disc(gaze, radius * 0.13, style.INK)

    def _has_price(self, state: int) -> bool:
        """Whether the cell ends the episode, and has a reward written under its sign."""
        rewards, ends = self.picture.layout.rewards, self.picture.cells.flat[state] in style.CELL_COLOURS
        return ends and rewards is not None and not np.isnan(rewards.flat[state]) and self.pen.unit >= 30

    def _paint_footprints(self, canvas: Canvas, points: list[Point]) -> None:
        """A trail that rings the numbers, since a plain line would strike them out."""
        radius, visible = self.pen.unit * 0.33, canvas.surface.get_rect()
        for begin, end in {move for move in pairwise(points) if visible.collidepoint(move[0])}:
            canvas.stamp(RING, begin, radius, style.AGENT)
            if (length := math.dist(begin, end)) > 2 * radius:
                margin = np.subtract(end, begin) * radius / length * 0.97
                canvas.line(np.array([begin + margin, end - margin]), style.AGENT, max(2, radius * 0.08))
