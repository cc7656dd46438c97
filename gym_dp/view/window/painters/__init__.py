"""One painter for each kind of picture. Importing this imports pygame."""

from __future__ import annotations

from gym_dp.model.layout import GridLayout, TableLayout, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.view.pictures.graph_layout import suits_a_graph
from gym_dp.view.window.painters.base import Painter
from gym_dp.view.window.painters.chart import ChartPainter
from gym_dp.view.window.painters.graph import GraphPainter
from gym_dp.view.window.painters.grid import GridPainter
from gym_dp.view.window.painters.table import TablePainter
from gym_dp.view.window.painters.track import TrackPainter

__all__ = ["Painter", "painter_for"]


def painter_for(mdp: MDP) -> Painter:
    """The picture that fits a model best."""
    layout = mdp.layout
    if isinstance(layout, GridLayout):
        return GridPainter(mdp, layout)
    if isinstance(layout, TrackLayout):
        return TrackPainter(mdp, layout)
    if isinstance(layout, TableLayout):
        return TablePainter(mdp, layout)
    if suits_a_graph(mdp):
        return GraphPainter(mdp)
    return ChartPainter(mdp)
