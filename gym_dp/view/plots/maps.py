"""Gridworlds and racetracks on axes."""

from __future__ import annotations

from matplotlib.axes import Axes

from gym_dp.model.layout import GridLayout, TrackLayout
from gym_dp.view.pictures import style
from gym_dp.view.pictures.grid import GridPicture
from gym_dp.view.pictures.style import css
from gym_dp.view.pictures.track import TrackPicture
from gym_dp.view.plots.paper import PIXELS_A_POINT, Key, Plot, set_title
from gym_dp.view.plots.pen import AxesPen


class MapPlot(Plot):
    def size(self) -> tuple[float, float]:
        assert isinstance(self.scene.mdp.layout, GridLayout | TrackLayout)
        rows, columns = self.scene.mdp.layout.cells.shape
        side = min(0.95, 10 / columns, 7.5 / rows)
        return max(3.6, side * columns + (1.0 if side < 0.5 else 0.2)), max(1.8, side * rows + 0.7)


class GridPlot(MapPlot):
    def draw(self, ax: Axes, title: str) -> list[Key]:
        picture = GridPicture(self.scene.mdp)
        pen = AxesPen(ax, picture.cells.shape)
        lettering, _ = picture.draw(pen, self.scene)
        set_title(ax, title)
        if picture.wind and pen.is_legible(0.5):
            ax.set_xticks(list(picture.wind), list(picture.wind.values()))
            size = min(11, pen.unit / PIXELS_A_POINT / 2)
            ax.tick_params(length=0, labelcolor=css(style.ACCENT), labelsize=size)
        return [] if lettering.size or self.scene.numbers is None else [Key(ax, self.scene.scale)]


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
