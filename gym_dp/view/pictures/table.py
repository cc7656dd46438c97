"""States along two axes: tables of the policy beside tables of the numbers."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gym_dp.model.coordinates import action_axis
from gym_dp.model.layout import TableLayout
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import Board
from gym_dp.view.pictures.names import name_of, shortened
from gym_dp.view.pictures.pages import Pages
from gym_dp.view.pictures.pen import BoardPen
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.pictures.style import Colour

LARGEST_TEXT = 30
"""In pixels."""
MOST_IN_KEY = 12
MOST_AMOUNTS_IN_KEY = 5


class Panel(NamedTuple):
    states: Integers
    """With the first row at the bottom, as on a chart."""
    name: str
    of_policy: bool


class TablePicture:
    """It shows the given table, or else the model's axes, a page at a time if there are many."""

    first_row_at_bottom = True
    has_square_cells = False

    def __init__(self, mdp: Outline, table: TableLayout | None = None) -> None:
        self.mdp, self.pages, self.page = mdp, None, 0
        if table is None and isinstance(mdp.layout, TableLayout):
            table = mdp.layout
        if table is None:
            pages = Pages(mdp)
            table, self.page = pages.table(pages.first), pages.first[0]
            self.pages = pages if len(pages.first) < pages.count else None
        self.layout = table
        self.action_name, self.amounts = action_axis(mdp)
        if self.amounts is None and mdp.action_labels is None and mdp.n_actions > len(style.SERIES):
            self.amounts = np.arange(mdp.n_actions, dtype=np.float64)
        if self.amounts is not None:
            low, high = float(self.amounts.min()), float(self.amounts.max())
            most = max(-low, high)
            ramp = (-most, most, style.SIGNED) if low < 0 < high else (low, high, style.AMOUNTS)
            self.palette = style.shade(self.amounts, *ramp)
            self.signs = self.names = [style.number(amount) for amount in self.amounts.tolist()]
        else:
            self.names = [name_of(mdp.action_names, action) for action in range(mdp.n_actions)]
            self.palette = (style.categories(mdp.n_actions) + np.array(style.PAPER)) // 2
            initials = [name[:1].upper() for name in self.names]
            distinct = len(set(initials)) == mdp.n_actions
            self.signs = initials if distinct else [shortened(name, 8) for name in self.names]

    @property
    def proportion(self) -> float:
        """A table's width over its height. Its cells are square unless that would make a thin strip."""
        _, rows, columns = self.layout.states.shape
        return float(min(max(columns / rows, 0.55), 1.6 if rows > 4 else 2.2))

    def turn(self, step: int) -> None:
        """To a later or an earlier page."""
        if self.pages is not None and step:
            self.page = (self.page + step) % self.pages.count
            self.layout = self.pages.table([self.page])

    def turn_to(self, state: int) -> None:
        if self.pages is not None and (page := int(self.pages.page_of[state])) >= 0:
            self.turn(page - self.page)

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
        if not (written := board.number(numbers, min(0.42, LARGEST_TEXT / pen.unit), 0.88).size > 0):
            board.mark_hopeless(numbers)
        return written

    def _draw_policy(self, pen: BoardPen, scene: Scene, states: Integers) -> bool:
        """A choice among several actions is a white "?"."""
        is_deterministic = scene.policy is not None and scene.policy.ndim == 1
        marked = replace(scene, tie=None) if is_deterministic else scene
        row, action = marked.chosen(np.maximum(states, 0).ravel())
        counts = np.bincount(row, minlength=states.size).reshape(states.shape) * (states >= 0)
        if scene.policy is not None and is_deterministic:
            actions, single = scene.policy[states], counts > 0
        else:
            actions, single = np.zeros(states.shape, np.int64), counts == 1
            actions.flat[row] = action
        board = Board(pen, np.where(single[..., None], self.palette[actions], style.PAPER))
        if not pen.is_legible(0.62):
            return False
        texts = np.where(single, np.array(self.signs)[actions], "?")[counts > 0].tolist()
        size = pen.fitting_size(self.signs, min(0.62, LARGEST_TEXT / pen.unit), 0.92)
        return board.label(counts > 0, texts, size, 0.92) > 0

    def key(self, scene: Scene) -> list[tuple[str, Colour]]:
        """The names and colours of the actions on show or, if they are many amounts, of a few of them."""
        states = self.layout.states[self.layout.states >= 0]
        if self.mdp.n_actions < 2 * MOST_AMOUNTS_IN_KEY:
            shown = np.arange(self.mdp.n_actions)
        elif self.amounts is not None:
            ranks = np.linspace(0, len(self.amounts) - 1, MOST_AMOUNTS_IN_KEY).round().astype(int)
            shown = np.argsort(self.amounts)[ranks]
        else:
            counts = np.bincount(scene.chosen(states[:: 1 + len(states) // 20_000]).action)
            shown = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_IN_KEY)])
        return [(shortened(self.names[action], 14), tuple(self.palette[action].tolist())) for action in shown]

    def axis_labels(self, pen: BoardPen, size: float, cell: Point) -> tuple[dict[int, str], dict[int, str]]:
        """The labels that have room at this size, in cells of these pixels: columns' by x, and rows' by y."""
        columns, rows = (
            [shortened(label, 16) for label in labels]
            for labels in (self.layout.column_labels, self.layout.row_labels)
        )
        widest = max(map(pen.width_of, sorted(columns, key=len)[-12:]))
        gap = 0.25 if len(columns) <= 12 else 0.5
        across = _stride((widest + gap) * size / cell[0])
        up = _stride((1.2 if len(rows) < 30 else 2) * size / cell[1])
        return (
            {column: columns[column] for column in _every(across, columns)},
            {len(rows) - 1 - row if self.first_row_at_bottom else row: rows[row] for row in _every(up, rows)},
        )


def _every(stride: int, labels: list[str]) -> range:
    """From a round number, if one comes early enough."""
    whole = (at for at, label in enumerate(labels[:stride]) if label.isdecimal() and int(label) % stride == 0)
    return range(next(whole, 0), len(labels), stride)


def _stride(cells: float) -> int:
    """Every cell, or every second, fifth, tenth..., so that labels lie this many cells apart."""
    strides: list[int] = [step * 10**power for power in range(12) for step in (1, 2, 5)]
    return next(stride for stride in strides if stride >= cells)
