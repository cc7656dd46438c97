"""Gridworlds: a heat map with numbers, arrows and the cells' own signs."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Flags, Floats
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scene, Walk
from gym_dp.view.pictures.shapes import CROSS, MOST_BEACONS, RING, STAR, Point, arrows
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter, between, nearest_state
from gym_dp.view.window.painters.board import SMALLEST_TEXT, Board
from gym_dp.view.window.painters.wedges import paint_wedges

SIDE_FOR_ARROWS = 10
SIDE_FOR_WEDGES = 26
SIDE_FOR_NUMBERS = 34


class GridPainter(Painter):
    def __init__(self, mdp: MDP, layout: GridLayout) -> None:
        super().__init__(mdp)
        self.layout = layout
        self.cells = style.as_drawn(layout.cells, layout.rewards)
        height, self.width = layout.cells.shape
        self.aspect = self.width / (height + 0.5 * any(layout.wind))
        self.most_zoom = max(2.0, max(height, self.width) / 4)
        self.board: Board
        self._lettering = 0, 0
        self._q_range: tuple[float, float] | None = None
        self._beacons = [
            (np.flatnonzero(self.cells == kind)[: MOST_BEACONS + 1], kind)
            for kind in (Cell.START, Cell.TERMINAL, Cell.EXIT)
        ]

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        frame = frame.inflate(-canvas.px(20), -canvas.px(20))
        frame.height -= canvas.px(30) * any(self.layout.wind)
        largest = max(frame.size) / 3.5
        board = self.board = Board(self.cells.shape, frame, canvas.surface.get_rect(), largest)
        cells = self.cells[board.part]
        if scene.numbers is None:
            numbers = np.full(cells.shape, np.nan)
            colours = np.full((*cells.shape, 3), style.FLOOR, np.uint8)
        else:
            numbers = scene.numbers.reshape(self.cells.shape)[board.part]
            colours = scene.shade(numbers)
        plain = np.ones(cells.shape, bool)
        for kind, colour in style.CELL_COLOURS.items():
            if (special := cells == kind).any():
                colours[special] = colour
                plain &= ~special
        if scene.numbers is None or board.side < SIDE_FOR_ARROWS:
            colours[cells == Cell.PENALTY] = np.add(style.TRAP, style.PAPER) // 2
        board.fill(canvas, colours, style.PAPER if scene.blank is None else style.FLOOR)
        self._lettering, self._q_range = (0, 0), None
        self._paint_wind(canvas)
        if board.side < SIDE_FOR_ARROWS:
            self._paint_beacons(canvas)
            return
        wedges = scene.view == "q" and scene.values is not None and board.side >= SIDE_FOR_WEDGES
        if wedges:
            self._q_range = paint_wedges(canvas, board, scene, self.layout.moves, plain & ~np.isnan(numbers))
        self._paint_signs(canvas, cells, colours, tags=not wedges)
        if not wedges:
            self._paint_plan(canvas, scene, plain, np.where(plain, numbers, np.nan), colours)

    def _paint_plan(
        self, canvas: Canvas, scene: Scene, plain: Flags, numbers: Floats, colours: NDArray[Any]
    ) -> None:
        board = self.board
        if scene.numbers is not None and (board.side >= SIDE_FOR_NUMBERS or not scene.has_actions):
            self._lettering = board.write(canvas, numbers, colours, room=0.58, size=0.27)
        around_number = self._lettering[0] > 0
        for index, centre in board.each((numbers == -np.inf) & (not around_number)):
            size = canvas.fitting_size(["−∞"], board.side, board.side * 0.9)
            canvas.text("−∞", centre, size, style.ink_on(colours[index]))
        chosen = scene.chosen(board.numbers_on_screen()[plain]).tolist()
        for actions, (index, centre) in zip(chosen, board.each(plain), strict=True):
            if any(actions):
                shape = arrows(self.layout.moves, tuple(actions), around_number)
                canvas.stamp(shape, centre, board.side / 2, style.ink_on(colours[index]))

    def _paint_signs(self, canvas: Canvas, cells: NDArray[Any], colours: NDArray[Any], tags: bool) -> None:
        board, side = self.board, self.board.side
        rewards = self.layout.rewards
        rewards = np.full(cells.shape, np.nan) if rewards is None else rewards[board.part]
        for index, (x, y) in board.each((cells != Cell.FLOOR) & (cells != Cell.WALL)):
            kind, ink = cells[index], style.ink_on(colours[index])
            reward = style.signed(rewards[index])
            if kind in style.CELL_COLOURS:
                shape = STAR if style.CELL_COLOURS[kind] == style.GOAL else CROSS
                size = canvas.fitting_size([reward], side * 0.24, side * 0.85, bold=True)
                if reward and size >= SMALLEST_TEXT:
                    canvas.stamp(shape, (x, y - side * 0.14), side * 0.22, ink)
                    canvas.text(reward, (x, y + side * 0.26), size, ink, bold=True)
                else:
                    canvas.stamp(shape, (x, y), side * (0.3 if side > 30 else 0.4), ink)
            elif kind == Cell.START:
                self._frame(canvas, (x, y), style.INK, "S" * tags)
            elif kind == Cell.PENALTY:
                self._frame(canvas, (x, y), style.ACCENT if rewards[index] > 0 else style.TRAP, reward * tags)
        for number, (source, target) in enumerate(self.layout.jumps[:26]):
            letter = chr(ord("A") + number)
            reward = "" if self.layout.rewards is None else style.signed(self.layout.rewards.flat[source])
            self._frame(canvas, self._centre(source), style.ACCENT, letter * tags, reward * tags)
            self._frame(canvas, self._centre(target), style.ACCENT, f"{letter}′" * tags)

    def _frame(self, canvas: Canvas, centre: Point, colour: style.Colour, *tags: str) -> None:
        """Frame a cell, with tags in its top corners, where neither numbers nor arrows reach."""
        side = self.board.side
        line = 2 if side >= 60 else 1
        place = Rect(centre[0] - side / 2 + line, centre[1] - side / 2 + line, side - line, side - line)
        canvas.box(place, colour, outline=max(2, round(side / 28)))
        for tag, corner in zip(tags, ("topleft", "topright"), strict=False):
            size = canvas.fitting_size([tag], max(side * 0.14, min(side * 0.2, 11)), side * 0.33, bold=True)
            if tag and size >= SMALLEST_TEXT - 1:
                label = Rect((0, 0), canvas.measure(tag, size, bold=True)).inflate(side // 16, 0)
                setattr(label, corner, getattr(place, corner))
                canvas.box(label, colour)
                canvas.text(tag, label.center, size, style.PAPER, bold=True)

    def _paint_beacons(self, canvas: Canvas) -> None:
        """Starts and goals that would otherwise be specks."""
        for states, kind in self._beacons:
            for state in states.tolist() if len(states) <= MOST_BEACONS else ():
                at, start = self._centre(state), kind == Cell.START
                canvas.disc(at, canvas.px(8), style.PAPER if start else style.GOAL, style.INK)
                if start:
                    canvas.text("S", at, canvas.px(11), bold=True)
                else:
                    canvas.stamp(STAR, at, canvas.px(6), style.INK)

    def _paint_wind(self, canvas: Canvas) -> None:
        size = min(canvas.px(17), self.board.side * 0.4)
        for column, strength in enumerate(self.layout.wind if size >= SMALLEST_TEXT else ()):
            if strength:
                at = self.board.centre(0, column)[0], self.board.area.bottom + canvas.px(17)
                canvas.text(f"{'↑' if strength > 0 else '↓'}{abs(strength)}", at, size, style.ACCENT)

    def _centre(self, state: int) -> Point:
        return self.board.centre(*divmod(state, self.width))

    def colour_range(self, scene: Scene) -> tuple[float, float] | None:
        return self._q_range or scene.range

    def state_at(self, point: Point) -> int | None:
        cell = self.board.cell_at(point)
        return None if cell is None else cell[0] * self.width + cell[1]

    def mark(self, canvas: Canvas, state: int, colour: style.Colour) -> None:
        self.board.outline(canvas, state // self.width, state % self.width, colour)

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        side = self.board.side
        points = [self._centre(state) for state in walk.trail]
        x, y = between(points[max(-2, -len(points))], points[-1], walk.progress)
        if walk.action is not None and len(points) > 1 and points[-1] == points[-2]:
            down, right = self.layout.moves[walk.action]
            bump = math.sin(walk.progress * math.pi) * side * 0.2
            x, y = x + right * bump, y + down * bump
        radius, priced = max(canvas.px(5), side * 0.3), self._has_price(walk.trail[-1])
        past = [point for point in points[:-1] if not (priced and point == points[-1])]
        if self._q_range is not None:  # Among the triangles only the middle of a cell is free.
            radius = max(canvas.px(5), side * 0.11)
            for point in set(past):
                canvas.disc(point, radius / 2, style.AGENT)
        elif self._lettering[0]:
            self._paint_footprints(canvas, [*past, (x, y)])
        else:
            width = max(3, min(round(side / 4), canvas.px(8)))
            canvas.ribbon([*past, (x, y)], style.AGENT, width, 170)
        if priced:  # It takes the place of the sign, and leaves the reward legible.
            arrival = 1.0 if points[-2:-1] == points[-1:] else walk.progress
            y, radius = y - side * 0.14 * arrival, min(radius, side * (0.3 - 0.06 * arrival))
        canvas.disc((x, y), radius, style.AGENT, style.PAPER)
        size, decimals = self._lettering
        state = nearest_state(walk)
        if (
            size
            and scene.numbers is not None
            and not (np.isnan(scene.numbers[state]) or self.mdp.terminal[state])
        ):
            # The agent hides its cell's number, so it carries it.
            text = style.number(scene.numbers[state], decimals)
            canvas.text(text, (x, y), canvas.fitting_size([text], size, radius * 1.75), style.PAPER)
        elif radius >= 8:
            down, right = (0, 0) if walk.action is None else self.layout.moves[walk.action]
            for eye in (x - radius * 0.36, x + radius * 0.36):
                canvas.disc((eye, y - radius * 0.15), radius * 0.27, style.PAPER)
                gaze = eye + right * radius * 0.1, y + radius * (down * 0.1 - 0.15)
                canvas.disc(gaze, radius * 0.13, style.INK)

    def _has_price(self, state: int) -> bool:
        """Whether the cell ends the episode, and has a reward written under its sign."""
        rewards, ends = self.layout.rewards, self.cells.flat[state] in style.CELL_COLOURS
        return ends and rewards is not None and not np.isnan(rewards.flat[state]) and self.board.side >= 30

    def _paint_footprints(self, canvas: Canvas, points: list[Point]) -> None:
        """A trail that rings the numbers, since a plain line would strike them out."""
        radius, visible = self.board.side * 0.33, canvas.surface.get_rect()
        for begin, end in {move for move in pairwise(points) if visible.collidepoint(move[0])}:
            canvas.stamp(RING, begin, radius, style.AGENT)
            if (length := math.dist(begin, end)) > 2 * radius:
                margin = np.subtract(end, begin) * radius / length * 0.97
                canvas.line(np.array([begin + margin, end - margin]), style.AGENT, max(2, radius * 0.08))
