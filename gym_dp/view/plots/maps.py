"""Gridworlds and racetracks on axes."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gym_dp.model.layout import GridLayout, TrackLayout
from gym_dp.view.pictures import style
from gym_dp.view.pictures.grid import GridPicture
from gym_dp.view.pictures.style import css
from gym_dp.view.pictures.track import TrackPicture
from gym_dp.view.plots.paper import PIXELS_PER_POINT, Key, Plot, room, set_title
from gym_dp.view.plots.pen import AxesPen


class MapPlot(Plot):
    def size(self) -> tuple[float, float]:
        mdp, layout = self.scene.mdp, self.scene.mdp.layout
        assert isinstance(layout, GridLayout | TrackLayout)
        rows, columns = (
            layout.holding(mdp.n_states) if isinstance(layout, GridLayout) else layout
        ).cells.shape
        side = min(0.95, 10 / columns, 7.5 / rows) * (1.4 if self.scene.view == "q" else 1)
        return max(3.6, side * columns + (1.0 if side < 0.5 else 0.2)), max(1.8, side * rows + 0.7)


class GridPlot(MapPlot):
    def draw(self, ax: Axes, title: str) -> list[Key]:
        picture = GridPicture(self.scene.mdp)
        pen = AxesPen(ax, picture.cells.shape)
        lettering, wedges = picture.draw(pen, self.scene)
        if self.scene.view == "q" and wedges is None:
            rows, columns = np.ceil(np.multiply(picture.cells.shape, 0.5) + 2)
            raise ValueError(
                'show="q" has no room for a triangle for each move; '
                f"give it larger axes, such as ax=plt.subplots(figsize=({columns:g}, {rows:g}))[1]"
            )
        set_title(ax, title)
        if picture.wind and pen.is_legible(0.5):
            ax.set_xticks(list(picture.wind), list(picture.wind.values()))
            size = min(11, pen.unit / PIXELS_PER_POINT / 2)
            ax.tick_params(length=0, labelcolor=css(style.ACCENT), labelsize=size)
        return [] if lettering.size or self.scene.numbers is None else [Key(ax, wedges or self.scene.scale)]


def add_coordinates(ax: Axes) -> None:
    """The columns are numbered along the top, which leaves the bottom to the wind."""
    width, height = room(ax)
    sides = (
        (ax.secondary_xaxis("top").xaxis, "column", width),
        (ax.secondary_yaxis("left").yaxis, "row", height),
    )
    for axis, name, points in sides:
        axis.set_major_locator(
            MaxNLocator(int(points / 18) + 1, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
        axis.set_tick_params(length=0, labelcolor=css(style.MUTED))
        axis.set_label_text(name, color=css(style.MUTED))


class TrackPlot(MapPlot):
    """With no car to watch, it shows the policy's likeliest drives."""

    def draw(self, ax: Axes, title: str) -> list[Key]:
        scene, picture = self.scene, TrackPicture(self.scene.mdp)
        pen = AxesPen(ax, picture.cells.shape)
        picture.draw(pen, scene)
        set_title(ax, title)
        for points in picture.likeliest_drives(scene) if scene.has_actions else ():
            picture.draw_path(pen, points)
        name = "backups, all velocities" if scene.counts else "value at the best velocity"
        return [] if scene.numbers is None else [Key(ax, scene.scale._replace(name=name))]
