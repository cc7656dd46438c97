"""States indexed by two quantities: a table of the policy beside a table of the values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import TableLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Integers
from gym_dp.view import style
from gym_dp.view.canvas import Canvas, Point, Rect
from gym_dp.view.painters.base import Painter
from gym_dp.view.painters.board import SMALLEST_TEXT, Board
from gym_dp.view.scene import VIEWS, Scene, name_of


class TablePainter(Painter):
    """The first row lies at the bottom, as on a chart."""

    draws_q_values = False

    def __init__(self, mdp: MDP, layout: TableLayout) -> None:
        super().__init__(mdp)
        self.layout = layout
        self.states = layout.states[:, ::-1]
        panels, rows, columns = self.states.shape
        self.aspect = panels * columns / rows
        self.boards: list[tuple[Board, Integers]] = []

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        self.boards = []
        kinds = ["Policy", VIEWS[scene.view]] if scene.values is not None else [""]
        tables = [(kind, panel) for kind in kinds for panel in range(len(self.states))]
        left, top, bottom = canvas.px(58), canvas.px(32), canvas.px(48)
        rows, columns = self.states.shape[1:]

        def side(across: int) -> float:
            down = math.ceil(len(tables) / across)
            width, height = frame.width / across - left - canvas.px(8), frame.height / down - top - bottom
            return max(1.0, min(width / columns, height / rows))

        across = max({len(self.states), len(tables), len(kinds)}, key=side)
        slot = Rect(0, 0, side(across) * columns + left + canvas.px(8), side(across) * rows + top + bottom)
        whole = Rect(0, 0, slot.width * across, slot.height * math.ceil(len(tables) / across))
        whole.center = frame.center
        for number, (kind, panel) in enumerate(tables):
            x, y = whole.left + number % across * slot.width, whole.top + number // across * slot.height
            area = Rect(x + left, y + top, side(across) * columns, side(across) * rows)
            board = Board((rows, columns), area, canvas.surface.get_rect())
            self.boards.append((board, self.states[panel]))
            states = self.states[panel][board.part]
            if kind == "Policy":
                self._paint_policy(canvas, board, scene, states)
            else:
                self._paint_numbers(canvas, board, scene, states)
            title = ", ".join(filter(None, (kind, self.layout.panel_names[panel])))
            above = board.area.centerx, board.area.top - canvas.px(6)
            canvas.text(title, above, canvas.px(16), anchor="midbottom", bold=True, width=slot.width - 8)
            self._paint_axes(canvas, board)

    def _paint_numbers(self, canvas: Canvas, board: Board, scene: Scene, states: Integers) -> None:
        if scene.numbers is None:
            board.fill(canvas, np.where((states >= 0)[..., None], style.FLOOR, style.PAPER))
            return
        numbers = np.where(states >= 0, scene.numbers[states], np.nan)
        colours = scene.shade(numbers)
        board.fill(canvas, colours)
        board.write(canvas, numbers, colours, room=0.92, size=0.42)

    def _paint_policy(self, canvas: Canvas, board: Board, scene: Scene, states: Integers) -> None:
        chosen = scene.chosen(np.maximum(states, 0).ravel()).reshape(*states.shape, self.mdp.n_actions)
        acts = chosen.any(axis=2) & (states >= 0)
        assert scene.policy is not None
        own = scene.policy[states]
        actions = own.argmax(axis=2) if own.ndim == 3 else own
        mixed = acts & (np.count_nonzero(own, axis=2) > 1) if own.ndim == 3 else np.zeros_like(acts)
        palette, signs = self._action_styles()
        colours = np.where((acts & ~mixed)[..., None], palette[actions], style.PAPER)
        board.fill(canvas, colours, style.FLOOR)
        size = canvas.fitting_size(signs, board.side * 0.55, board.side * 0.92)
        for index, centre in board.each(acts & (size >= SMALLEST_TEXT - 1)):
            canvas.text(
                "?" if mixed[index] else signs[actions[index]], centre, size, style.ink_on(colours[index])
            )

    def _action_styles(self) -> tuple[NDArray[Any], list[str]]:
        """A colour and a short sign for each action."""
        if amounts := self.layout.action_amounts:
            most = max(map(abs, amounts))
            return style.shade(amounts, -most, most, style.SIGNED), [style.number(one) for one in amounts]
        names = [name_of(self.mdp.action_names, action) for action in range(self.mdp.n_actions)]
        colours = np.resize(style.SERIES, (len(names), 3))
        return (colours + np.array(style.PAPER)) // 2, [name[:5] for name in names]

    def _paint_axes(self, canvas: Canvas, board: Board) -> None:
        layout, area, size = self.layout, board.area, canvas.px(12)
        widest = max(canvas.measure(label, size)[0] for label in layout.column_labels)
        for column in range(0, board.width, _stride(widest + size / 2, board.side)):
            at = board.centre(0, column)[0], area.bottom + canvas.px(4)
            canvas.text(layout.column_labels[column], at, size, style.MUTED, "midtop")
        for row in range(0, board.height, _stride(size * 1.5, board.side)):
            at = area.left - canvas.px(6), board.centre(board.height - 1 - row, 0)[1]
            canvas.text(layout.row_labels[row], at, size, style.MUTED, "midright", width=canvas.px(28))
        size = canvas.px(13)
        below, beside = (area.centerx, area.bottom + canvas.px(32)), (area.left - canvas.px(44), area.centery)
        canvas.text(layout.column_name, below, size, style.MUTED, width=area.width + canvas.px(40))
        canvas.text(
            layout.row_name, beside, size, style.MUTED, width=area.height + canvas.px(40), upright=True
        )

    def state_at(self, point: Point) -> int | None:
        for board, states in self.boards:
            if (cell := board.cell_at(point)) is not None and states[cell] >= 0:
                return int(states[cell])
        return None

    def mark(self, canvas: Canvas, state: int, colour: style.Colour) -> None:
        for board, states in self.boards:
            for row, column in np.argwhere(states == state).tolist():
                board.outline(canvas, row, column, colour)


def _stride(needed: float, side: float) -> int:
    """Label every cell, or every second, fifth, tenth..., as room allows."""
    return next(
        step * 10**power for power in range(9) for step in (1, 2, 5) if step * 10**power * side >= needed
    )
