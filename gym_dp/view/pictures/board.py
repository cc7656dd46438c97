"""A field of square cells, and what can be put in them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import Cell
from gym_dp.numerics.arrays import Flags, Floats, Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.pen import BoardPen
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.shapes import STAR, Point, Shape
from gym_dp.view.pictures.style import Colour

SIDE_FOR_SIGNS = 10
SIDE_FOR_LINES = 12
SIDE_FOR_FOUR_DIGITS = 120
MOST_MARKERS = 12


class Lettering(NamedTuple):
    """How the cells' numbers were written. The size is 0 if they were not."""

    size: float = 0.0
    decimals: int = 0


class Board:
    """The cells that a pen has in view. Every array here has one entry for each of them."""

    def __init__(self, pen: BoardPen, colours: NDArray[Any], unvisited: Flags | None = None) -> None:
        self.pen, self.colours = pen, colours
        self.rows, self.columns = (
            np.arange(*part.indices(size)) for part, size in zip(pen.part, pen.shape, strict=True)
        )
        pen.fill(colours, unvisited)

    def centres(self, wanted: Flags) -> Integers:
        down, across = np.nonzero(wanted)
        return np.stack([self.columns[across], self.rows[down]], axis=1)

    def states(self, wanted: Flags) -> Integers:
        """row × width + column."""
        return np.asarray(self.centres(wanted) @ (1, self.pen.shape[1]))

    def label(
        self, wanted: Flags, texts: list[str], size: float, width: float, down: float = 0, bold: bool = False
    ) -> float:
        """Write one text in each wanted cell. Returns the size used, or 0 if they could not be read."""
        size = self.pen.fitting_size(texts, size, width, bold)
        if not self.pen.is_legible(size):
            return 0.0
        inks = style.inks_on(self.colours[wanted])
        for (x, y), text, ink in zip(self.centres(wanted).tolist(), texts, inks, strict=True):
            self.pen.text(text, (x, y + down), size, ink, bold)
        return size

    def number(self, numbers: Floats, size: float, width: float) -> Lettering:
        """Write the numbers that are not NaN, to as many digits as can be read."""
        precisions = (4, 3, 2) if self.pen.unit >= SIDE_FOR_FOUR_DIGITS else (3, 2)
        for digits in precisions if self.pen.is_legible(size) else ():
            known, decimals = ~np.isnan(numbers), style.decimals_for(numbers, digits)
            texts = [style.number(number, decimals) for number in numbers[known].tolist()]
            cramped = digits == 4 and self.pen.fitting_size(texts, size, width) < 0.7 * size
            if not cramped and (used := self.label(known, texts, size, width)):
                return Lettering(used, decimals)
        return Lettering()

    def mark_hopeless(self, numbers: Floats) -> None:
        if self.pen.is_legible(0.6):
            hopeless = np.isinf(numbers)
            self.label(hopeless, list(map(style.number, numbers[hopeless].tolist())), 0.6, 0.9)

    def stamp(self, wanted: Flags, shape: Shape, radius: float, name: str, up: float = 0) -> None:
        """Draw a shape in each wanted cell, in an ink that shows on it."""
        if shape and wanted.any():
            places = np.subtract(self.centres(wanted), (0, up))
            self.pen.stamp(shape, places, radius, style.inks_on(self.colours[wanted]), name)

    def frame(self, centre: Point, colour: Colour, *tags: str) -> None:
        """Frame a cell, with tags in its top corners, where neither numbers nor arrows reach."""
        pen, (x, y) = self.pen, centre
        pen.box(centre, 0.98, 0.98, colour, outline=max(2 / pen.unit, 0.036))
        for tag, side in zip(tags, (-1, 1), strict=False):
            size = pen.fitting_size([tag], max(0.14, min(0.2, 11 / pen.unit)), 0.33, bold=True)
            if tag and pen.is_legible(size * 1.15):
                width, height = pen.width_of(tag, bold=True) * size + 0.07, 1.2 * size
                at = x + side * (0.49 - width / 2), y - 0.49 + height / 2
                pen.box(at, width, height, colour)
                pen.text(tag, at, size, style.PAPER, bold=True)

    def draw_markers(self, markers: tuple[Integers, Integers]) -> None:
        """Starts and goals that would otherwise be specks."""
        pen, (starts, goals) = self.pen, markers
        for places, colour in (starts, style.PAPER), (goals, style.GOAL):
            for at in places.tolist():
                pen.disc(at, 9 / pen.unit, style.INK)
                pen.disc(at, 8 / pen.unit, colour)
        for at in starts.tolist():
            pen.text("S", at, 11 / pen.unit, style.INK, bold=True)
        pen.stamp(STAR, goals, 6 / pen.unit, [style.INK] * len(goals), "goals")


def markers_of(cells: NDArray[Any]) -> tuple[Integers, Integers]:
    """The centres of the starts and of the goals, each only if they are few."""
    kinds = cells == Cell.START, (cells == Cell.TERMINAL) | (cells == Cell.EXIT)
    starts, goals = (np.argwhere(kind & (np.count_nonzero(kind) <= MOST_MARKERS))[:, ::-1] for kind in kinds)
    return starts, goals


def map_board(pen: BoardPen, scene: Scene, cells: NDArray[Any]) -> tuple[Board, Flags, Floats]:
    """Colour the `cells` in view. Also returns which are plain floor, and their numbers, NaN elsewhere."""
    if scene.cell_numbers is None:
        numbers, colours = np.full(cells.shape, np.nan), np.full((*cells.shape, 3), style.FLOOR, np.uint8)
    else:
        numbers = scene.cell_numbers[pen.part]
        colours = scene.scale.shade(numbers)
    plain = np.ones(cells.shape, bool)
    for kind, colour in style.CELL_COLOURS.items():
        if (special := cells == kind).any():
            colours[special] = colour
            plain &= ~special
    if pen.unit < SIDE_FOR_SIGNS or (scene.values is None and scene.numbers is None):
        colours[cells == Cell.PENALTY] = np.add(style.TRAP, style.PAPER) // 2
    unvisited = None if scene.numbers is None else plain & np.isnan(numbers)
    return Board(pen, colours, unvisited), plain, np.where(plain, numbers, np.nan)
