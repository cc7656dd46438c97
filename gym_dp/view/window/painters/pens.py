"""The pens with which pictures draw on a canvas."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import SIDE_FOR_LINES
from gym_dp.view.pictures.pen import BoardPen, Pen
from gym_dp.view.pictures.shapes import Point, Shape
from gym_dp.view.pictures.style import Colour
from gym_dp.view.window.canvas import Canvas, Rect, pygame, sprite

MOST_SAMPLES = 250_000


class CanvasPen(Pen):
    def __init__(self, canvas: Canvas, origin: Point, unit: float) -> None:
        self.canvas, self.origin, self.unit = canvas, origin, unit

    def on(self, canvas: Canvas) -> CanvasPen:
        """The same pen for another canvas, on which the picture has been pasted."""
        return CanvasPen(canvas, self.origin, self.unit)

    def pixel(self, at: Point) -> Point:
        return self.origin[0] + at[0] * self.unit, self.origin[1] + at[1] * self.unit

    def pixels(self, points: ArrayLike) -> Floats:
        return np.asarray(np.reshape(points, (-1, 2)) * self.unit + self.origin, np.float64)

    def width_of(self, text: str, bold: bool = False) -> float:
        return self.canvas.measure(text, 100, bold) / 100

    def text(self, text: str, at: Point, size: float, colour: Colour, bold: bool = False) -> None:
        self.canvas.text(text, self.pixel(at), int(size * self.unit + 1e-6), colour, bold=bold)

    def stamp(
        self, shape: Shape, places: ArrayLike, radius: float, colours: Sequence[Colour], name: str = ""
    ) -> None:
        whole = max(1, round(radius * self.unit))
        sprites = {colour: sprite(shape, whole, colour) for colour in set(colours)}
        corners = (self.pixels(places).round() - whole - 1).tolist()
        self.canvas.surface.blits(
            [(sprites[colour], at) for colour, at in zip(colours, corners, strict=True)]
        )

    def box(self, at: Point, width: float, height: float, colour: Colour, outline: float = 0) -> None:
        left, top = map(round, self.pixel((at[0] - width / 2, at[1] - height / 2)))
        right, bottom = map(round, self.pixel((at[0] + width / 2, at[1] + height / 2)))
        thickness = max(1, round(outline * self.unit)) if outline else 0
        self.canvas.box(Rect(left, top, right - left, bottom - top), colour, outline=thickness)

    def polygon(self, corners: Floats, colour: Colour, edge: Colour) -> None:
        outline = self.pixels(corners).tolist()
        pygame.draw.polygon(self.canvas.surface, colour, outline)
        pygame.draw.aalines(self.canvas.surface, edge, True, outline)

    def line(self, points: ArrayLike, colour: Colour, width: float) -> None:
        self.canvas.line(self.pixels(points), colour, width * self.unit)


class CellPen(CanvasPen, BoardPen):
    """Fits a board into a frame, at any size from a fraction of a pixel for each cell upwards."""

    def __init__(
        self, canvas: Canvas, shape: tuple[int, ...], frame: Rect, largest: float = math.inf
    ) -> None:
        height, width = self.shape = shape
        exact = max(1e-6, min(frame.width / width, frame.height / height, largest))
        visible = canvas.surface.get_rect()
        side = math.floor(exact) if exact >= 4 else exact
        self.area = Rect(0, 0, max(1, round(side * width)), max(1, round(side * height)))
        # Rounding the side shrinks the board, by hundreds of pixels on a large map. What is on screen stays.
        pivot = np.array((frame.clip(visible) or frame).center)
        self.area.center = (pivot + (frame.center - pivot) * side / exact).round().tolist()
        super().__init__(canvas, (self.area.left + side / 2, self.area.top + side / 2), side)
        seen = self.area.clip(visible).move(-self.area.left, -self.area.top)
        top, left = int(seen.top / side), int(seen.left / side)
        bottom, right = min(height, math.ceil(seen.bottom / side)), min(width, math.ceil(seen.right / side))
        stride = max(1, math.ceil(math.sqrt(max(0, (bottom - top) * (right - left)) / MOST_SAMPLES)))
        self.part = slice(top, bottom, stride), slice(left, right, stride)

    def cell(self, row: int, column: int) -> Rect:
        side = max(1, round(self.unit))
        return Rect(self.area.left + column * self.unit, self.area.top + row * self.unit, side, side)

    def cell_at(self, point: Point) -> tuple[int, int] | None:
        row, column = (point[1] - self.area.top) // self.unit, (point[0] - self.area.left) // self.unit
        return (int(row), int(column)) if 0 <= row < self.shape[0] and 0 <= column < self.shape[1] else None

    def fill(self, colours: NDArray[Any], unvisited: Flags | None) -> None:
        if not colours.size:
            return
        canvas, (rows, columns) = self.canvas, self.part
        shown = self.cell(rows.start, columns.start).union(self.cell(rows.stop - 1, columns.stop - 1))
        shown = shown.clip(self.area)
        canvas.image(colours, shown)
        if self.unit >= SIDE_FOR_LINES:  # They lie in the first pixels of each cell.
            colour = style.FLOOR if (colours == style.PAPER).all(axis=2).any() else style.PAPER
            thickness = 2 if self.unit >= 60 else 1
            for row in range(rows.start + 1, rows.stop):
                canvas.box(Rect(shown.left, self.cell(row, 0).top, shown.width, thickness), colour)
            for column in range(columns.start + 1, columns.stop):
                canvas.box(Rect(self.cell(0, column).left, shown.top, thickness, shown.height), colour)
            for down, across in np.argwhere((colours == style.WALL).all(axis=2)).tolist():
                canvas.box(self.cell(rows.start + down, columns.start + across), style.WALL)
        canvas.box(shown.inflate(2, 2), style.FAINT, outline=1)

    def outline(self, canvas: Canvas, row: int, column: int, colour: Colour) -> None:
        place = self.cell(row, column)
        thickness = max(2, min(canvas.px(5), round(self.unit / 10)))
        grow = max(thickness, canvas.px(12) - place.width)
        canvas.box(place.inflate(grow + 2, grow + 2), style.PAPER, outline=thickness + 2, radius=3)
        canvas.box(place.inflate(grow, grow), colour, outline=thickness, radius=3)


class StretchedPen(CellPen):
    """Fills the frame with cells that need not be square. Its unit is their shorter side."""

    def __init__(self, canvas: Canvas, shape: tuple[int, ...], frame: Rect) -> None:
        rows, columns = self.shape = shape
        self.area, self.sides = frame.copy(), (frame.width / columns, frame.height / rows)
        width, height = self.sides
        CanvasPen.__init__(self, canvas, (frame.left + width / 2, frame.top + height / 2), min(self.sides))
        seen = frame.clip(canvas.surface.get_rect()).move(-frame.left, -frame.top)
        self.part = (
            slice(
                int(seen.top / height), min(rows, math.ceil(seen.bottom / height)), max(1, int(1 / height))
            ),
            slice(
                int(seen.left / width), min(columns, math.ceil(seen.right / width)), max(1, int(1 / width))
            ),
        )

    def pixel(self, at: Point) -> Point:
        return self.origin[0] + at[0] * self.sides[0], self.origin[1] + at[1] * self.sides[1]

    def pixels(self, points: ArrayLike) -> Floats:
        return np.asarray(np.reshape(points, (-1, 2)) * self.sides + self.origin, np.float64)

    def cell(self, row: int, column: int) -> Rect:
        left, top = map(round, self.pixel((column - 0.5, row - 0.5)))
        right, bottom = map(round, self.pixel((column + 0.5, row + 0.5)))
        return Rect(left, top, max(1, right - left), max(1, bottom - top))

    def cell_at(self, point: Point) -> tuple[int, int] | None:
        column, row = (np.subtract(point, self.area.topleft) // self.sides).astype(int).tolist()
        return (row, column) if self.area.collidepoint(point) else None
