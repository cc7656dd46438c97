"""Taxi on its map, a page for each passenger and destination."""

from __future__ import annotations

import numpy as np

from gym_dp.model.layout import TaxiLayout
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import Board
from gym_dp.view.pictures.pen import BoardPen
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.shapes import STAR, arrows
from gym_dp.view.pictures.style import Colour
from gym_dp.view.pictures.table import Panel, TablePicture

MOVES = (1, 0), (-1, 0), (0, 1), (0, -1)
"""South, north, east and west. The other actions are written out."""


class TaxiPicture(TablePicture):
    first_row_at_bottom = False
    has_square_cells = True

    def panels(self, scene: Scene) -> list[Panel]:
        return [
            Panel(*table, False) for table in zip(self.layout.states, self.layout.panel_names, strict=True)
        ]

    def key(self, scene: Scene) -> list[tuple[str, Colour]]:
        return []

    def draw(self, pen: BoardPen, scene: Scene, panel: Panel) -> bool:
        states, written = panel.states[pen.part], False
        if scene.numbers is None:
            board = Board(pen, np.full((*states.shape, 3), style.FLOOR, np.uint8))
        else:
            numbers = scene.numbers[states]
            board = Board(pen, scene.scale.shade(numbers), np.isnan(numbers))
            written = board.number(numbers, 0.25, 0.56).size > 0
        row, action = scene.chosen(states.ravel())
        bits = np.bincount(row, 1 << action, states.size).astype(np.int64).reshape(states.shape)
        for chosen in np.unique(bits).tolist():
            board.stamp(bits == chosen, arrows(MOVES, chosen, written), 0.5, "arrows")
        for other in range(len(MOVES), len(self.names)):
            wanted = (bits >> other & 1) > 0
            board.label(wanted, [self.names[other]] * int(wanted.sum()), 0.17, 0.8, down=0.3, bold=True)
        self._draw_map(board, int(panel.states[0, 0]))
        return written

    def _draw_map(self, board: Board, state: int) -> None:
        pen, layout = board.pen, self.mdp.layout
        assert isinstance(layout, TaxiLayout)
        passenger, destination = divmod(
            state % (len(layout.stands) * (len(layout.stands) + 1)), len(layout.stands)
        )
        for at, (letter, row, column) in enumerate(layout.stands):
            board.frame((column, row), style.AGENT if at == passenger else style.MUTED, letter)
            if at == destination:
                pen.disc((column + 0.33, row - 0.33), 0.14, style.GOAL)
                pen.stamp(STAR, [(column + 0.33, row - 0.33)], 0.11, [style.INK], "goals")
        for row, column in np.argwhere(layout.walls).tolist():
            pen.box((column + 0.5, row), 0.09, 1, style.WALL)
