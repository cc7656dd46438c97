"""Racetracks: a cell holds a state for each velocity."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from gym_dp.model.layout import Cell, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scene, Walk
from gym_dp.view.pictures.shapes import STAR, Point
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter, between, nearest_state
from gym_dp.view.window.painters.board import Board

LONGEST_TRAIL = 60
SIDE_FOR_NUMBERS = 44


class TrackPainter(Painter):
    draws_q_values = False

    def __init__(self, mdp: MDP, layout: TrackLayout) -> None:
        super().__init__(mdp)
        self.cells, self.cars = layout.cells, layout.cars
        height, width = self.cells.shape
        self.aspect = width / height
        self.most_zoom = max(2.0, max(height, width) / 6)
        self.on_track = np.flatnonzero(self.cars[:, 0] >= 0)
        self.cell_of = self.cars[self.on_track, 1] * width + self.cars[self.on_track, 0]
        self.board: Board
        self.scene: Scene

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        self.scene = scene
        frame = frame.inflate(-canvas.px(12), -canvas.px(12))
        board = self.board = Board(self.cells.shape, frame, canvas.surface.get_rect())
        cells = self.cells[board.part]
        numbers = scene.track_numbers[board.part].copy()
        colours = scene.shade(numbers)
        if scene.numbers is None:
            colours[:] = style.FLOOR
        for kind, colour in style.CELL_COLOURS.items():
            colours[cells == kind], numbers[cells == kind] = colour, np.nan
        board.fill(canvas, colours)
        if board.side >= SIDE_FOR_NUMBERS:
            board.write(canvas, numbers, colours, room=0.8, size=0.34)
        for _, centre in board.each(cells == Cell.TERMINAL):
            canvas.stamp(STAR, centre, board.side * 0.4, style.INK)
        for (down, across), _ in board.each(cells == Cell.START):
            place = board.cell(board.rows[down], board.columns[across])
            canvas.box(place, style.INK, outline=2)
            if board.side >= 12 and (board.side < SIDE_FOR_NUMBERS or scene.numbers is None):
                canvas.text(
                    "S", place.center, board.side * 0.6, style.ink_on(colours[down, across]), bold=True
                )

    def state_at(self, point: Point) -> int | None:
        if (cell := self.board.cell_at(point)) is None:
            return None
        here = self.on_track[self.cell_of == cell[0] * self.cells.shape[1] + cell[1]]
        if not len(here):
            return None
        if self.scene.numbers is None:
            return int(here[0])
        return int(here[np.argmax(np.nan_to_num(self.scene.numbers[here], nan=-np.inf))])

    def mark(self, canvas: Canvas, state: int, colour: style.Colour) -> None:
        x, y, _, _ = self.cars[state].tolist()
        if x >= 0:
            self.board.outline(canvas, y, x, colour)
            self._paint_velocity(canvas, self.board.centre(y, x), state, colour)

    def _paint_velocity(self, canvas: Canvas, at: Point, state: int, colour: style.Colour) -> None:
        tip = at + self.cars[state, 2:] * self.board.side
        head = max(canvas.px(9), self.board.side * 0.5)
        canvas.arrow(np.array([at, tip]), colour, max(2, head / 4), head)

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        trail = list(walk.trail[-LONGEST_TRAIL:])
        if self.cars[trail[-1], 0] < 0:  # It has crossed the line, or has yet to be placed on the track.
            walk = Walk(trail[:-1])
        trail = [state for state in trail if self.cars[state, 0] >= 0]
        if not trail:
            return
        side = self.board.side
        points = [self.board.centre(*self.cars[state, 1::-1].tolist()) for state in trail]
        at = between(points[max(-2, -len(points))], points[-1], walk.progress)
        for (before, after), hop in zip(pairwise(trail), pairwise([*points[:-1], at]), strict=True):
            driven = (self.cars[after, :2] - self.cars[before, :2] == self.cars[after, 2:]).all()
            if driven:  # The leap back to the start after a crash is no part of the path.
                canvas.line(hop, style.AGENT, max(2, side / 9))
                canvas.disc(hop[0], max(2, side * 0.17), style.AGENT)
            elif after == trail[-1]:
                at = points[-1] if walk.progress >= 0.5 else points[-2]
        self._paint_velocity(canvas, at, nearest_state(walk._replace(trail=trail)), style.INK)
        canvas.disc(at, max(canvas.px(5), side * 0.38), style.AGENT, style.PAPER)
