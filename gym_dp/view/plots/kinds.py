"""Which plot fits which model."""

from __future__ import annotations

from dataclasses import replace

from gym_dp.model.coordinates import line_of
from gym_dp.model.layout import TableLayout
from gym_dp.model.outline import Outline
from gym_dp.view.pictures.chart import ChartPicture
from gym_dp.view.pictures.graph import GraphPicture
from gym_dp.view.pictures.grid import GridPicture
from gym_dp.view.pictures.kinds import picture_for
from gym_dp.view.pictures.scene import Scene, View
from gym_dp.view.pictures.table import TablePicture
from gym_dp.view.pictures.track import TrackPicture
from gym_dp.view.plots.bars import BarPlot
from gym_dp.view.plots.chart import ChartPlot
from gym_dp.view.plots.graph import GraphPlot
from gym_dp.view.plots.maps import GridPlot, TrackPlot
from gym_dp.view.plots.paper import Plot
from gym_dp.view.plots.table import TablePlot

MOST_BARS = 30
_VIEWS: dict[str, View] = {"backups": "backups", "q": "q"}
_PLOTS: dict[type, type[Plot]] = {
    ChartPicture: ChartPlot,
    GraphPicture: GraphPlot,
    GridPicture: GridPlot,
    TablePicture: TablePlot,
    TrackPicture: TrackPlot,
}


def plot_for(mdp: Outline, show: str = "both", table: TableLayout | None = None) -> type[Plot]:
    plot = _PLOTS[picture_for(mdp, table)]
    if show == "q":  # Bars have no room for a number for each action.
        return plot
    return BarPlot if plot is ChartPlot and not line_of(mdp) and mdp.n_states <= MOST_BARS else plot


def shown(scene: Scene, show: str, limits: tuple[float, float] | None) -> Scene:
    """The scene with only what `plot_solution`'s `show` asks for."""
    if show in ("values", "backups"):
        scene = replace(scene, policy=None, tie=None)
    return scene if show == "policy" else scene.showing(_VIEWS.get(show, "values"), ends=limits)
