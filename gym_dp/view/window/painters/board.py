"""A field of square cells, at any size from a fraction of a pixel upwards."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.rows import Flags, Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.window.canvas import Canvas, Rect

MOST_SAMPLES = 250_000
SMALLEST_TEXT = 8


class Board:
    """Where the cells lie. `rows` and `columns` list those on screen, thinned if they outnumber pixels."""

    def __init__(self, shape: tuple[int, ...], frame: Rect, visible: Rect, largest: float = math.inf) -> None:
        self.height, self.width = shape
        side = max(1e-6, min(frame.width / self.width, frame.height / self.height, largest))
        self.side: float = math.floor(side) if side >= 4 else side
        self.area = Rect(0, 0, max(1, round(self.side * self.width)), max(1, round(self.side * self.height)))
        # Rounding the side shrinks the board, by hundreds of pixels on a large map. What is on screen stays.
        pivot = np.array((frame.clip(visible) or frame).center)
        self.area.center = (pivot + (frame.center - pivot) * self.side / side).round().tolist()
        seen = self.area.clip(visible).move(-self.area.left, -self.area.top)
        top, left = int(seen.top / self.side), int(seen.left / self.side)
        bottom = min(self.height, math.ceil(seen.bottom / self.side))
        right = min(self.width, math.ceil(seen.right / self.side))
        stride = max(1, math.ceil(math.sqrt(max(0, (bottom - top) * (right - left)) / MOST_SAMPLES)))
        self.part = slice(top, bottom, stride), slice(left, right, stride)
        self.rows, self.columns = np.arange(top, bottom, stride), np.arange(left, right, stride)
        self.shown = self.cell(top, left).union(self.cell(bottom - 1, right - 1)).clip(self.area)

    def cell(self, row: int, column: int) -> Rect:
        side = max(1, round(self.side))
        return Rect(self.area.left + column * self.side, self.area.top + row * self.side, side, side)

    def centre(self, row: float, column: float) -> Point:
        return self.area.left + (column + 0.5) * self.side, self.area.top + (row + 0.5) * self.side

    def cell_at(self, point: Point) -> tuple[int, int] | None:
        row, column = (point[1] - self.area.top) // self.side, (point[0] - self.area.left) // self.side
        return (int(row), int(column)) if 0 <= row < self.height and 0 <= column < self.width else None

    def each(self, wanted: Flags) -> Iterator[tuple[tuple[int, int], Point]]:
        """The index and the centre of the cells on screen that are wanted."""
        rows, columns = self.rows.tolist(), self.columns.tolist()
        for down, across in np.argwhere(wanted).tolist():
            yield (down, across), self.centre(rows[down], columns[across])

    def numbers_on_screen(self) -> Integers:
        """row × width + column, for the cells on screen."""
        return self.rows[:, None] * self.width + self.columns

    def fill(self, canvas: Canvas, colours: NDArray[Any], lines: style.Colour = style.PAPER) -> None:
        if not colours.size:
            return
        canvas.image(colours, self.shown)
        if self.side >= 12:
            self.rule(canvas, lines)
            for (down, across), _ in self.each((colours == style.WALL).all(axis=2)):
                canvas.box(self.cell(self.rows[down], self.columns[across]), style.WALL)
        canvas.box(self.shown.inflate(2, 2), style.FAINT, outline=1)

    def rule(self, canvas: Canvas, colour: style.Colour) -> None:
        """Lines between the cells, in the first pixels of each."""
        thickness, shown = 2 if self.side >= 60 else 1, self.shown
        for row in self.rows.tolist()[1:]:
            canvas.box(Rect(shown.left, self.cell(row, 0).top, shown.width, thickness), colour)
        for column in self.columns.tolist()[1:]:
            canvas.box(Rect(self.cell(0, column).left, shown.top, thickness, shown.height), colour)

    def write(
        self, canvas: Canvas, numbers: NDArray[Any], colours: NDArray[Any], room: float, size: float
    ) -> tuple[int, int]:
        """Write a number in each cell, within `room` of its side. Returns the size and decimals used."""
        if self.side * size < SMALLEST_TEXT:
            return 0, 0
        for digits in (4, 3, 2) if self.side >= 120 else (3, 2):
            decimals = style.decimals_for(numbers, digits)
            cells = list(self.each(~np.isnan(numbers)))
            texts = [style.number(numbers[index], decimals) for index, _ in cells]
            fitting = canvas.fitting_size(texts, self.side * size, self.side * room)
            if fitting >= max(SMALLEST_TEXT, self.side * size * 0.7 * (digits == 4)):
                for text, (index, centre) in zip(texts, cells, strict=True):
                    canvas.text(text, centre, fitting, style.ink_on(colours[index]))
                return fitting, decimals
        return 0, 0

    def outline(self, canvas: Canvas, row: int, column: int, colour: style.Colour) -> None:
        place = self.cell(row, column)
        thickness = max(2, min(canvas.px(5), round(self.side / 10)))
        grow = max(thickness, canvas.px(12) - place.width)
        canvas.box(place.inflate(grow + 2, grow + 2), style.PAPER, outline=thickness + 2, radius=3)
        canvas.box(place.inflate(grow, grow), colour, outline=thickness, radius=3)
