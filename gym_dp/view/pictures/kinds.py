"""Which picture fits which model."""

from __future__ import annotations

from gym_dp.model.layout import GridLayout, TableLayout, TrackLayout
from gym_dp.model.outline import Outline
from gym_dp.view.pictures.chart import ChartPicture
from gym_dp.view.pictures.graph import GraphPicture
from gym_dp.view.pictures.graph_layout import suits_a_graph
from gym_dp.view.pictures.grid import GridPicture
from gym_dp.view.pictures.table import TablePicture
from gym_dp.view.pictures.track import TrackPicture

_BY_LAYOUT: dict[type, type] = {GridLayout: GridPicture, TrackLayout: TrackPicture, TableLayout: TablePicture}


def picture_for(mdp: Outline) -> type:
    return _BY_LAYOUT.get(type(mdp.layout)) or (GraphPicture if suits_a_graph(mdp) else ChartPicture)
