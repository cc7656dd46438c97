"""States indexed by two quantities: tables of the policy beside tables of the numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.layout import TableLayout
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import Board
from gym_dp.view.pictures.names import name_of, shortened
from gym_dp.view.pictures.pen import BoardPen
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.style import Colour


class Panel(NamedTuple):
    states: Integers
    """With the first row at the bottom, as on a chart."""
    name: str
    of_policy: bool


class TablePicture:
    def __init__(self, mdp: Outline) -> None:
        assert isinstance(mdp.layout, TableLayout)
        self.layout = mdp.layout
        self.names = [name_of(mdp.action_names, action) for action in range(mdp.n_actions)]
        if amounts := self.layout.action_amounts:
            most = max(map(abs, amounts))
            self.palette = style.shade(amounts, -most, most, style.SIGNED)
            self.signs = self.names = [style.number(amount) for amount in amounts]
        else:
            self.palette = (np.resize(style.SERIES, (mdp.n_actions, 3)) + np.array(style.PAPER)) // 2
            initials = [name[:1].upper() for name in self.names]
            self.signs = (
                initials if len(set(initials)) == mdp.n_actions else [name[:5] for name in self.names]
            )

    def panels(self, scene: Scene) -> list[Panel]:
        """From left to right."""
        kinds = [True] * scene.has_actions + [False] * (scene.numbers is not None) or [False]
        tables = list(zip(self.layout.states[:, ::-1], self.layout.panel_names, strict=True))
        return [Panel(states, name, of_policy) for of_policy in kinds for states, name in tables]

    def draw(self, pen: BoardPen, scene: Scene, panel: Panel) -> bool:
        """Returns whether there was room to write in the cells."""
        states = panel.states[pen.part]
        if panel.of_policy:
            return self._draw_policy(pen, scene, states)
        if scene.numbers is None:
            Board(pen, np.where((states >= 0)[..., None], style.FLOOR, style.PAPER))
            return False
        numbers = np.where(states >= 0, scene.numbers[states], np.nan)
        board = Board(pen, scene.scale.shade(numbers), np.isnan(numbers) & (states >= 0))
        if not (written := board.number(numbers, 0.42, 0.88).size > 0):
            board.mark_hopeless(numbers)
        return written

    def _draw_policy(self, pen: BoardPen, scene: Scene, states: Integers) -> bool:
        """A choice among several actions is a white "?"."""
        row, action = scene.chosen(np.maximum(states, 0).ravel())
        counts = np.bincount(row, minlength=states.size).reshape(states.shape) * (states >= 0)
        if scene.policy is not None and scene.policy.ndim == 1:
            actions, single = scene.policy[states], counts > 0
        else:
            actions, single = np.zeros(states.shape, np.int64), counts == 1
            actions.flat[row] = action
        board = Board(pen, np.where(single[..., None], self.palette[actions], style.PAPER))
        texts = np.where(single, np.array(self.signs)[actions], "?")[counts > 0].tolist()
        return board.label(counts > 0, texts, pen.fitting_size(self.signs, 0.62, 0.92), 0.92) > 0

    def key(self) -> list[tuple[str, Colour]]:
        """The names and colours of a few actions, from the first to the last."""
        count = 3 if self.layout.action_amounts else 6
        shown = np.unique(np.linspace(0, len(self.names) - 1, count).astype(int)).tolist()
        return [(shortened(self.names[action], 12), tuple(self.palette[action].tolist())) for action in shown]

    def axis_labels(self, pen: BoardPen, size: float) -> tuple[dict[int, str], dict[int, str]]:
        """The labels that have room at this size in pixels: the columns' by x, and the rows' by y."""
        columns, rows = self.layout.column_labels, self.layout.row_labels
        widest = max(map(pen.width_of, columns)) + (0.25 if len(columns) <= 12 else 0.5)
        across, up = _stride(widest * size / pen.unit), _stride(1.2 * size / pen.unit)
        return (
            {column: columns[column] for column in range(0, len(columns), across)},
            {len(rows) - 1 - row: rows[row] for row in range(0, len(rows), up)},
        )


def _stride(cells: float) -> int:
    """Every cell, or every second, fifth, tenth..., so that labels lie this many cells apart."""
    strides: list[int] = [step * 10**power for power in range(12) for step in (1, 2, 5)]
    return next(stride for stride in strides if stride >= cells)
