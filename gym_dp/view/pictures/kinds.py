"""Which picture fits which model."""

from __future__ import annotations

from gym_dp.model.axes import AxisNames
from gym_dp.model.coordinates import coordinates_of
from gym_dp.model.layout import AxesLayout, GridLayout, TableLayout, TaxiLayout, TrackLayout
from gym_dp.model.outline import Outline
from gym_dp.view.pictures.chart import ChartPicture
from gym_dp.view.pictures.graph import GraphPicture
from gym_dp.view.pictures.graph_layout import suits_a_graph
from gym_dp.view.pictures.grid import GridPicture
from gym_dp.view.pictures.table import TablePicture
from gym_dp.view.pictures.taxi import TaxiPicture
from gym_dp.view.pictures.track import TrackPicture

_BY_LAYOUT: dict[type, type] = {
    GridLayout: GridPicture,
    TrackLayout: TrackPicture,
    AxesLayout: TablePicture,
    TableLayout: TablePicture,
    TaxiLayout: TablePicture,
}


def picture_for(mdp: Outline, table: TableLayout | None = None) -> type:
    """`table` is a scene's own, if it has been cut along chosen axes."""
    if table is not None:
        return TablePicture
    if type(mdp.layout) in _BY_LAYOUT:
        return _BY_LAYOUT[type(mdp.layout)]
    if suits_a_graph(mdp) and not (isinstance(mdp.state_names, AxisNames) and len(mdp.state_names.axes) > 1):
        return GraphPicture
    found = coordinates_of(mdp)
    return TablePicture if len(found.axes) > 1 and found.is_dense else ChartPicture


def table_picture(mdp: Outline, table: TableLayout | None = None) -> TablePicture:
    """Taxi is drawn on its map, unless it was cut along other axes."""
    shows_the_map = isinstance(mdp.layout, TaxiLayout) and (
        table is None
        or (table.row_name, table.column_name, table.states.shape[1:])
        == ("row", "column", mdp.layout.walls.shape)
    )
    return TaxiPicture(mdp, table) if shows_the_map else TablePicture(mdp, table)
