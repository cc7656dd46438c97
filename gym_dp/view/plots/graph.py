"""A transition graph on axes."""

from __future__ import annotations

from matplotlib.axes import Axes

from gym_dp.view.pictures.graph import GraphPicture, point_of
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.plots.paper import Key, Plot, set_title
from gym_dp.view.plots.pen import AxesPen


class GraphPlot(Plot):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.picture = GraphPicture(scene.mdp)

    def size(self) -> tuple[float, float]:
        width, height = point_of(self.picture.extent)
        unit = min(0.6, 12 / width, 8.5 / height)
        return max(3.6, unit * width), unit * height + 0.5

    def draw(self, ax: Axes, title: str) -> list[Key]:
        middle, extent = self.picture.middle, self.picture.extent
        self.picture.draw(AxesPen(ax, (extent.imag, extent.real), point_of(middle - extent / 2)), self.scene)
        ax.set_axis_off()
        set_title(ax, title)
        return []
