"""Which picture fits which model."""

from __future__ import annotations

from gym_dp.model.layout import GridLayout, LineLayout, TableLayout, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.view.pictures.graph_layout import suits_a_graph
from gym_dp.view.plots.chart import MOST_BARS, BarPicture, ChartPicture
from gym_dp.view.plots.graph import GraphPicture
from gym_dp.view.plots.maps import GridPicture, TrackPicture
from gym_dp.view.plots.paper import Picture
from gym_dp.view.plots.table import TablePicture


def picture_for(mdp: MDP) -> type[Picture]:
    layout = mdp.layout
    if isinstance(layout, GridLayout):
        return GridPicture
    if isinstance(layout, TrackLayout):
        return TrackPicture
    if isinstance(layout, TableLayout):
        return TablePicture
    if suits_a_graph(mdp):
        return GraphPicture
    return BarPicture if not isinstance(layout, LineLayout) and mdp.n_states <= MOST_BARS else ChartPicture
