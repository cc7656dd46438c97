"""The pen with which pictures draw on Matplotlib's axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Polygon, Rectangle
from matplotlib.text import Text
from numpy.typing import ArrayLike, NDArray

from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.view.fonts import drawable
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import SIDE_FOR_LINES, SIDE_FOR_SIGNS
from gym_dp.view.pictures.pen import BoardPen
from gym_dp.view.pictures.shapes import Point, Shape
from gym_dp.view.pictures.style import Colour, css
from gym_dp.view.plots.paper import PIXELS_PER_POINT, room, width_of


class AxesPen(BoardPen):
    """Shows `shape` units, high and wide, from a corner. Like a canvas, it draws each thing over the last."""

    def __init__(self, ax: Axes, shape: tuple[Any, ...], corner: Point = (-0.5, -0.5)) -> None:
        self.ax, self.shape = ax, shape
        (height, width), (left, top), points = shape, corner, room(ax)
        self.unit = min(points[0] / width, points[1] / height) * PIXELS_PER_POINT
        ax.set(xticks=[], yticks=[], xlim=(left, left + width), ylim=(top + height, top), aspect="equal")
        ax.spines[:].set_color(css(style.MUTED))
        ax.grid(False)
        # Where cells are specks, the signs of the start and the goal overhang the edge.
        self._layer: dict[str, Any] = {
            "zorder": 3,
            "clip_on": self.unit >= SIDE_FOR_SIGNS,
            "in_layout": False,
        }

    def fill(self, colours: NDArray[Any], unvisited: Flags | None) -> None:
        """Unvisited cells are hatched, since on paper white is too near the ends of the scales."""
        ax, (rows, columns) = self.ax, self.shape
        opacity = np.full(self.shape, 255, np.uint8)
        if unvisited is not None and unvisited.any():
            opacity[unvisited] = 0
            hatching: dict[str, Any] = {"hatch": "////", "fill": False, "edgecolor": css(style.RULE)}
            ax.add_patch(Rectangle((-0.5, -0.5), columns, rows, linewidth=0, zorder=-1, **hatching))
        smoothing = "nearest" if self.unit >= 2.4 else "antialiased"
        ax.imshow(
            np.dstack([colours.astype(np.uint8), opacity]),
            origin="upper",
            aspect="equal",
            interpolation=smoothing,
        )
        if self.unit >= SIDE_FOR_LINES:
            lines: dict[str, Any] = {"color": (0.4, 0.44, 0.5, 0.35), "linewidth": min(0.8, self.unit / 64)}
            ax.hlines(np.arange(rows - 1) + 0.5, -0.5, columns - 0.5, zorder=1, **lines)
            ax.vlines(np.arange(columns - 1) + 0.5, -0.5, rows - 0.5, zorder=1, **lines)

    def width_of(self, text: str, bold: bool = False) -> float:
        return width_of(text, bold)

    def text(self, text: str, at: Point, size: float, colour: Colour, bold: bool = False) -> None:
        plain: dict[str, Any] = {
            "ha": "center",
            "va": "center_baseline",
            "parse_math": False,
            "usetex": False,
        }
        weight = "bold" if bold else "normal"
        label = ScaledText(
            at[0], at[1], drawable(text), color=css(colour), weight=weight, **plain, **self._layer
        )
        label.height = size
        self.ax.add_artist(label)

    def stamp(
        self, shape: Shape, places: ArrayLike, radius: float, colours: Sequence[Colour], name: str = ""
    ) -> None:
        centres = np.reshape(places, (-1, 1, 2))
        polygons = [polygon for part in shape for polygon in centres + np.array(part) * radius]
        inks = list(map(css, colours)) * len(shape)
        stamps = PolyCollection(polygons, facecolors=inks, linewidths=0, gid=name, **self._layer)
        self.ax.add_collection(stamps, autolim=False)

    def box(self, at: Point, width: float, height: float, colour: Colour, outline: float = 0) -> None:
        width, height = width - outline, height - outline
        ink: dict[str, Any] = {"color": css(colour), "fill": not outline, "linewidth": self._points(outline)}
        self.ax.add_artist(
            Rectangle((at[0] - width / 2, at[1] - height / 2), width, height, **ink, **self._layer)
        )

    def polygon(self, corners: Floats, colour: Colour, edge: Colour) -> None:
        self.ax.add_artist(Polygon(corners, fc=css(colour), ec=css(edge), linewidth=0.5, **self._layer))

    def line(self, points: ArrayLike, colour: Colour, width: float) -> None:
        self.ax.plot(*np.transpose(points), color=css(colour), linewidth=self._points(width), **self._layer)

    def _points(self, size: float) -> float:
        return size * self.unit / PIXELS_PER_POINT


class ScaledText(Text):
    """Text whose size is in data units, so that it stays in its place at any figure size or zoom."""

    height = 1.0

    def _rescale(self) -> None:
        assert self.figure is not None
        unit = np.abs(np.diff(self.get_transform().transform([(0, 0), (1, 1)]), axis=0)).min()
        # Not `set_fontsize`, which would ask a live figure to draw itself again.
        self.get_fontproperties().set_size(max(1.0, self.height * unit * 72 / self.figure.dpi))

    def draw(self, renderer: Any) -> None:
        self._rescale()
        super().draw(renderer)
