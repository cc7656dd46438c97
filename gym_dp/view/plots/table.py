"""States indexed by two quantities: tables of the policy beside tables of the values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from gym_dp.model.layout import TableLayout
from gym_dp.model.rows import Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.policy_table import policy_key, policy_table
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.board import Board
from gym_dp.view.plots.lines import literal
from gym_dp.view.plots.paper import Key, Picture, divide, room, set_title, width_of


class TablePicture(Picture):
    """The first row lies at the bottom, as on a chart."""

    @property
    def layout(self) -> TableLayout:
        assert isinstance(self.scene.mdp.layout, TableLayout)
        return self.scene.mdp.layout

    @property
    def kinds(self) -> list[str]:
        return ["policy"] * self.has_actions + [self.quantity] * self.has_numbers

    @property
    def is_wide(self) -> bool:
        return len(self.kinds) * len(self.layout.states) > 1

    def size(self) -> tuple[float, float]:
        panels, rows, columns = self.layout.states.shape
        count = panels * len(self.kinds)
        width = min(5.2, 12 / count, 5.2 * columns / rows)
        return count * (width + 0.5) + 0.9, min(6.0, width * rows / columns) + 1.6

    def draw(self, ax: Axes, title: str) -> list[Key]:
        layout, keys = self.layout, list[Key]()
        parts = [
            (kind, *panel)
            for kind in self.kinds
            for panel in zip(layout.states[:, ::-1], layout.panel_names, strict=True)
        ]
        for part, (kind, states, name) in zip(divide(ax, 1, len(parts)), parts, strict=True):
            if kind == "policy":
                board = self._draw_policy(part, states, explain=part is ax)
            else:
                board, keys = self._draw_numbers(part, states)
            heading = ", ".join(filter(None, [kind * (len(self.kinds) > 1), name]))
            set_title(part, "\n".join(filter(None, [title * (part is ax), heading])))
            self._label(board, with_rows=part is ax or len(layout.states) == 1)
        return keys

    def _draw_numbers(self, ax: Axes, states: Integers) -> tuple[Board, list[Key]]:
        numbers, limits = np.where(states >= 0, self.numbers[states], np.nan), self.limits or self.scene.range
        board = Board(ax, style.shade(numbers, *limits, self.scene.ramp), np.isnan(numbers) & (states >= 0))
        if board.number(numbers, 0.42, 0.86):
            return board, []
        board.mark_hopeless(numbers)
        return board, [Key(ax, self.quantity, limits, self.scene.ramp, self.numbers)]

    def _draw_policy(self, ax: Axes, states: Integers, explain: bool) -> Board:
        acts, colours, texts = policy_table(self.scene, self.layout, states)
        board = Board(ax, colours)
        written = board.label(acts, texts[acts].tolist(), 0.6, 0.84)
        if explain and not (written and self.layout.action_amounts):
            key = policy_key(self.scene.mdp, self.layout)
            names = [literal(name) for name, _ in key]
            swatches = [Patch(fc=css(colour), ec=css(style.FAINT), lw=0.5) for _, colour in key]
            below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4}
            tight: dict[str, Any] = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 1}
            ax.legend(swatches, names, ncols=3, fontsize=9, frameon=False, **below, **tight)
        return board

    def _label(self, board: Board, with_rows: bool) -> None:
        ax, layout = board.ax, self.layout
        ax.set_aspect("auto")  # Square cells would leave the layout unsure of the room for labels.
        widest = max(map(width_of, layout.column_labels))
        columns = _spread(len(layout.column_labels), 8 * widest + 3, board.side)
        rows = _spread(len(layout.row_labels), 15, board.side)
        ax.set_xticks(columns, [literal(layout.column_labels[column]) for column in columns])
        ax.set_yticks(
            [rows.stop - 1 - row for row in rows], [literal(layout.row_labels[row]) for row in rows]
        )
        ax.tick_params(labelsize=8, length=2)
        size = min(10, max(7, room(ax)[0] / width_of(layout.column_name)))
        ax.set_xlabel(literal(layout.column_name), fontsize=size)
        ax.set_ylabel(literal(layout.row_name) * with_rows, fontsize=size)


def _spread(count: int, needed: float, side: float) -> range:
    """Every cell, or every fifth, tenth..., as room allows."""
    return range(0, count, 1 if needed <= side else 5 * math.ceil(needed / side / 5))
