"""What the plots of pictures share: room on the figure, titles and colour keys."""

from __future__ import annotations

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gym_dp.view.fonts import drawable, fallbacks
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scale, Scene
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.lines import literal

PIXELS_PER_POINT = 1.6
"""Pictures choose their detail by pixels. Print is sharper than a screen, so a point counts for more."""


class Key(NamedTuple):
    """A colour scale that a picture needs, because it has no room for its numbers."""

    ax: Axes
    scale: Scale


class Plot(ABC):
    """Fits the picture of a scene on axes."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    @abstractmethod
    def size(self) -> tuple[float, float]:
        """The width and the height, in inches, of a figure that suits it."""

    @abstractmethod
    def draw(self, ax: Axes, title: str) -> list[Key]: ...

    @property
    def is_wide(self) -> bool:
        """Whether it has panels side by side, so that its title belongs over them all."""
        return False


def new_axes(inches: tuple[float, float], rows: int = 1, columns: int = 1) -> NDArray[Any]:
    import matplotlib.pyplot as plt

    layout = ConstrainedLayoutEngine(w_pad=0.09, h_pad=0.07)
    return np.asarray(plt.subplots(rows, columns, figsize=inches, layout=layout, squeeze=False)[1])


def divide(ax: Axes, rows: int, columns: int) -> list[Axes]:
    """Share the room of `ax` among several axes, row by row. It becomes the first."""
    if rows * columns == 1:
        return [ax]
    figure = ax.figure
    assert figure is not None
    if (place := ax.get_subplotspec()) is None:
        left, bottom, right, top = ax.get_position(original=True).extents
        place = figure.add_gridspec(left=left, bottom=bottom, right=right, top=top)[0]
    grid = place.subgridspec(rows, columns)
    ax.set_subplotspec(grid[0])
    return [ax, *(figure.add_subplot(grid[part]) for part in range(1, rows * columns))]


def room(ax: Axes) -> tuple[float, float]:
    """About how wide and high the axes can be, in points."""
    assert ax.figure is not None
    share, whole, points = ax.get_position(original=True), ax.figure.bbox, 72 / ax.figure.dpi
    return share.width * whole.width * points, share.height * whole.height * points


def set_title(ax: Axes, title: str) -> None:
    letters = max(12, int(room(ax)[0] / 5.6))
    parts = title.replace(" = ", "\xa0=\xa0").splitlines()  # An equation is never broken.
    lines = [line.replace("\xa0", " ") for part in parts for line in textwrap.wrap(part, letters)]
    ax.set_title("\n".join(map(literal, lines)), fontsize=11, color=css(style.INK))


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color=css(style.RULE), linewidth=0.5)
    ax.set_axisbelow(True)


def add_key(keys: Iterable[Key]) -> None:
    for ax, scale in keys:
        assert ax.figure is not None
        name, (low, high), ramp, hopeless, has_blanks, _, of_costs = scale
        flat = style.is_flat(low, high)
        colours = ListedColormap(scale.shade(np.linspace(low, high, 256)) / 255, name)
        beyond = colours.with_extremes(under=css(style.HOPELESS), over=css(style.HOPELESS))
        mapping = ScalarMappable(Normalize(low - flat, high + flat), beyond)
        width, height = room(ax)
        shape = ax.get_data_ratio() if ax.get_aspect() == 1 else np.inf
        shrink = float(np.clip(width * shape / height, 0.4, 1.0)) * 0.9
        extend: Any = ("max" if of_costs else "min") if hopeless else "neither"
        bar = ax.figure.colorbar(
            mapping,
            ax=ax,
            fraction=0.06,
            pad=0.03,
            shrink=shrink,
            extend=extend,
            extendfrac=0.07,
            aspect=28,
            label=name + "\n(hatched: not visited)" * has_blanks,
        )
        ticks = MaxNLocator(5, integer=ramp is style.COUNTS, steps=[1, 2, 5, 10]).tick_values(low, high)
        clear = (high - low) * 0.04 * hopeless  # Of the label for infinity.
        least, most = (low, high - clear) if of_costs else (low + clear, high)
        bar.set_ticks([high] if flat else [tick for tick in ticks if least <= tick <= most])
        bar.outline.set_edgecolor(css(style.FAINT))
        if hopeless:
            end = 1, 1.045 if of_costs else -0.045
            bar.ax.annotate(scale.hopeless, end, (6, 0), "axes fraction", "offset points", va="center")


def width_of(text: str, bold: bool = False) -> float:
    """The width of a line, as a multiple of its font size."""
    text = drawable(text)
    font = FontProperties(
        family=[*rcParams["font.family"], *fallbacks.values()], size=100, weight="bold" if bold else "normal"
    )
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]) / 100
