"""What a picture draws with. The window and the plots each supply a pen."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.view.pictures.shapes import DISC, Point, Shape, arrow_shape
from gym_dp.view.pictures.style import Colour

SMALLEST_TEXT = 8
"""In pixels."""


class Pen(ABC):
    """Takes places and sizes in the picture's own units, with x rightwards and y downwards."""

    unit: float
    """About how many pixels a unit has, which decides how much detail is drawn."""

    @abstractmethod
    def width_of(self, text: str, bold: bool = False) -> float:
        """The width of a line, as a multiple of its size."""

    @abstractmethod
    def text(self, text: str, at: Point, size: float, colour: Colour, bold: bool = False) -> None:
        """Write one line around a point."""

    @abstractmethod
    def stamp(
        self, shape: Shape, places: ArrayLike, radius: float, colours: Sequence[Colour], name: str = ""
    ) -> None:
        """Draw a shape at each place, in that place's colour. `name` says what they stand for."""

    @abstractmethod
    def box(self, at: Point, width: float, height: float, colour: Colour, outline: float = 0) -> None:
        """A rectangle around a point: filled, or only a border this thick inside its edge."""

    @abstractmethod
    def polygon(self, corners: Floats, colour: Colour, edge: Colour) -> None: ...

    @abstractmethod
    def line(self, points: ArrayLike, colour: Colour, width: float) -> None: ...

    def disc(self, at: Point, radius: float, colour: Colour) -> None:
        self.stamp(DISC, [at], radius, [colour])

    def arrow(self, path: Floats, colour: Colour, width: float, head: float) -> None:
        """A line with a head, whose tip is the last point."""
        clear = path[np.hypot(*(path - path[-1]).T) > head * 0.8]
        direction = path[-1] - (clear[-1] if len(clear) else path[0])
        if direction.any():
            direction = direction / np.hypot(*direction)
            self.line([*clear, path[-1] - direction * head * 0.7], colour, width)
            x, y = direction.round(2).tolist()
            tip = (arrow_shape((x, y), -0.5, 0.5, 1.0, 0.0),)
            self.stamp(tip, [path[-1] - direction * head / 2], head, [colour])

    def fitting_size(self, texts: Iterable[str], size: float, width: float, bold: bool = False) -> float:
        """The largest size, up to `size`, at which no text is wider than `width`."""
        longest = sorted(dict.fromkeys(texts), key=len)[-12:]
        return min(size, width / max([1e-9, *(self.width_of(text, bold) for text in longest)]))

    def is_legible(self, size: float) -> bool:
        return size * self.unit >= SMALLEST_TEXT


class BoardPen(Pen):
    """Its unit is the side of a cell, and the cell in a row and a column is centred on (column, row)."""

    shape: tuple[int, ...]
    part: tuple[slice, slice] = slice(None), slice(None)
    """The rows and columns in view, thinned if they outnumber the pixels."""

    @abstractmethod
    def fill(self, colours: NDArray[Any], unvisited: Flags | None) -> None:
        """Colour the cells in view."""
