"""A field of square cells. The cell in a row and a column is centred on x = column, y = row."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from gym_dp.model.rows import Flags
from gym_dp.view.pictures import style
from gym_dp.view.pictures.shapes import Shape
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.paper import SMALLEST_POINTS, fitting_size, room, write

SIDE_FOR_LINES = 7


class Board:
    def __init__(self, ax: Axes, colours: NDArray[Any], unvisited: Flags | None = None) -> None:
        """Paint the cells. Unvisited ones are hatched, since white is too near the ends of the scales."""
        self.ax, self.colours = ax, colours
        rows, columns = colours.shape[:2]
        width, height = room(ax)
        self.side: float = min(width / columns, height / rows)
        """About how large a cell will be, in points."""
        opacity = np.full((rows, columns), 255, np.uint8)
        if unvisited is not None and unvisited.any():
            opacity[unvisited] = 0
            hatching: dict[str, Any] = {"hatch": "////", "fill": False, "edgecolor": css(style.RULE)}
            ax.add_patch(Rectangle((-0.5, -0.5), columns, rows, linewidth=0, zorder=-1, **hatching))
        ax.imshow(
            np.dstack([colours.astype(np.uint8), opacity]),
            origin="upper",
            aspect="equal",
            interpolation="nearest" if self.side >= 1.5 else "antialiased",
        )
        if self.side >= SIDE_FOR_LINES:
            lines: dict[str, Any] = {"color": (0.4, 0.44, 0.5, 0.35), "linewidth": min(0.8, self.side / 40)}
            ax.hlines(np.arange(rows - 1) + 0.5, -0.5, columns - 0.5, zorder=1, **lines)
            ax.vlines(np.arange(columns - 1) + 0.5, -0.5, rows - 0.5, zorder=1, **lines)
        ax.set(xticks=[], yticks=[], xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
        ax.spines[:].set_color(css(style.MUTED))
        ax.grid(False)

    def is_legible(self, size: float) -> bool:
        return size * self.side >= SMALLEST_POINTS

    def label(self, wanted: Flags, texts: list[str], size: float, width: float, **options: Any) -> bool:
        """Write one text in each wanted cell, if that can be legible."""
        size = fitting_size(texts, size, width)
        if self.is_legible(size):
            for (row, column), text in zip(np.argwhere(wanted).tolist(), texts, strict=True):
                write(self.ax, column, row, text, size, style.ink_on(self.colours[row, column]), **options)
        return self.is_legible(size)

    def number(self, numbers: NDArray[Any], size: float, width: float) -> bool:
        """Write the numbers that are not NaN, to three digits or else two, if that can be legible."""
        known = ~np.isnan(numbers)
        for digits in (3, 2) if self.is_legible(size) else ():
            decimals = style.decimals_for(numbers, digits)
            if self.label(known, [style.number(one, decimals) for one in numbers[known]], size, width):
                return True
        return False

    def mark_hopeless(self, numbers: NDArray[Any]) -> None:
        if self.is_legible(0.5):
            hopeless = numbers == -np.inf
            self.label(hopeless, ["−∞"] * int(hopeless.sum()), 0.5, 0.9)

    def stamp(self, wanted: Flags, shape: Shape, radius: float, lift: float = 0.0, name: str = "") -> None:
        """Draw a shape in each wanted cell, in an ink that shows on it."""
        if wanted.any():
            centres = np.argwhere(wanted)[:, None, ::-1] - np.array([0, lift])
            inks = [css(style.ink_on(colour)) for colour in self.colours[wanted]] * len(shape)
            polygons = [polygon for part in shape for polygon in centres + np.array(part) * radius]
            self.ax.add_collection(
                PolyCollection(polygons, facecolors=inks, linewidths=0, zorder=3, gid=name), autolim=False
            )

    def frame(self, row: int, column: int, colour: style.Colour, *tags: str) -> None:
        """Frame a cell, with tags in its top corners, where neither numbers nor arrows reach."""
        line: dict[str, Any] = {"edgecolor": css(colour), "linewidth": min(max(self.side / 14, 0.9), 2.2)}
        self.ax.add_patch(Rectangle((column - 0.47, row - 0.47), 0.94, 0.94, fill=False, zorder=2, **line))
        for tag, left in zip(tags, (column - 0.47, column + 0.15), strict=False):
            size = fitting_size([tag], 0.17, 0.3, bold=True)
            if tag and self.is_legible(size * 1.15):
                self.ax.add_patch(Rectangle((left, row - 0.47), 0.32, 0.22, fc=css(colour), lw=0, zorder=2))
                write(self.ax, left + 0.16, row - 0.36, tag, size, style.PAPER, weight="bold")
