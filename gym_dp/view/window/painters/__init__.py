"""One painter for each kind of picture. Importing this imports pygame."""

from __future__ import annotations

from gym_dp.model.layout import TableLayout
from gym_dp.model.outline import Outline
from gym_dp.view.pictures.chart import ChartPicture
from gym_dp.view.pictures.graph import GraphPicture
from gym_dp.view.pictures.grid import GridPicture
from gym_dp.view.pictures.kinds import picture_for
from gym_dp.view.pictures.table import TablePicture
from gym_dp.view.pictures.track import TrackPicture
from gym_dp.view.window.painters.base import Painter
from gym_dp.view.window.painters.chart import ChartPainter
from gym_dp.view.window.painters.graph import GraphPainter
from gym_dp.view.window.painters.grid import GridPainter
from gym_dp.view.window.painters.table import TablePainter
from gym_dp.view.window.painters.track import TrackPainter

__all__ = ["Painter", "painter_for"]

_PAINTERS: dict[type, type[Painter]] = {
    ChartPicture: ChartPainter,
    GraphPicture: GraphPainter,
    GridPicture: GridPainter,
    TablePicture: TablePainter,
    TrackPicture: TrackPainter,
}


def painter_for(mdp: Outline, table: TableLayout | None = None) -> Painter:
    return TablePainter(mdp, table) if table else _PAINTERS[picture_for(mdp)](mdp)
