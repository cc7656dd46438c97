"""States indexed by two quantities: a table of the policy beside a table of the values."""

from __future__ import annotations

import numpy as np

from gym_dp.model.layout import TableLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.policy_table import action_styles, policy_key, policy_table
from gym_dp.view.pictures.scene import VIEWS, Scene
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter
from gym_dp.view.window.painters.board import SMALLEST_TEXT, Board


class TablePainter(Painter):
    """The first row lies at the bottom, as on a chart."""

    draws_q_values = False

    def __init__(self, mdp: MDP, layout: TableLayout) -> None:
        super().__init__(mdp)
        self.layout = layout
        self.states = layout.states[:, ::-1]
        panels, rows, columns = self.states.shape
        self.aspect = 1.5 * panels * columns / rows
        self.boards: list[tuple[Board, Integers]] = []

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        self.boards = []
        kinds = ["Policy"] * scene.has_actions + [VIEWS[scene.view]] * (scene.numbers is not None) or [""]
        panels, rows, columns = self.states.shape
        count, gap = len(kinds) * panels, canvas.px(14)
        left, top, bottom = canvas.px(58), canvas.px(50), canvas.px(76)
        width = (frame.width - left - count * gap) // count
        side = max(1.0, min(width / columns, (frame.height - top - bottom) / rows))
        slot = Rect(0, 0, side * columns, side * rows)
        slot.left = frame.centerx + (left - count * (slot.width + gap)) // 2
        slot.centery = frame.centery + (top - bottom) // 2
        names = self.layout.panel_names
        size = canvas.fitting_size(names, canvas.px(14), slot.width + gap - 4)
        for kind in kinds:
            above = (
                slot.left + (panels * (slot.width + gap) - gap) / 2,
                slot.top - canvas.px(26 if any(names) else 6),
            )
            canvas.text(kind, above, canvas.px(17), anchor="midbottom", bold=True)
            for states, name in zip(self.states, names, strict=True):
                board = Board((rows, columns), slot, canvas.surface.get_rect())
                if kind == "Policy":
                    self._paint_policy(canvas, board, scene, states[board.part])
                else:
                    self._paint_numbers(canvas, board, scene, states[board.part])
                canvas.text(name, (slot.centerx, slot.top - canvas.px(5)), size, anchor="midbottom")
                self._label_columns(canvas, board)
                self.boards.append((board, states))
                slot = slot.move(slot.width + gap, 0)
        whole = self.boards[0][0].area.union(self.boards[-1][0].area)
        self._label_rows(canvas, self.boards[0][0])
        below = whole.centerx, whole.bottom + canvas.px(32)
        canvas.text(self.layout.column_name, below, canvas.px(14), width=frame.width - left)
        if scene.has_actions:
            self._paint_key(canvas, whole.left, whole.bottom + canvas.px(60))

    def _paint_numbers(self, canvas: Canvas, board: Board, scene: Scene, states: Integers) -> None:
        if scene.numbers is None:
            board.fill(canvas, np.where((states >= 0)[..., None], style.FLOOR, style.PAPER))
            return
        numbers = np.where(states >= 0, scene.numbers[states], np.nan)
        colours = scene.shade(numbers)
        board.fill(canvas, colours)
        board.write(canvas, numbers, colours, room=0.92, size=0.42)

    def _paint_policy(self, canvas: Canvas, board: Board, scene: Scene, states: Integers) -> None:
        acts, colours, texts = policy_table(scene, self.layout, states)
        board.fill(canvas, colours, style.FLOOR)
        signs = action_styles(self.mdp, self.layout)[1]
        size = canvas.fitting_size(signs, board.side * 0.55, board.side * 0.92)
        for index, centre in board.each(acts & (size >= SMALLEST_TEXT - 1)):
            canvas.text(str(texts[index]), centre, size, style.ink_on(colours[index]))

    def _paint_key(self, canvas: Canvas, x: float, y: float) -> None:
        size = canvas.px(13)
        x = canvas.text("policy", (x, y), size, anchor="midleft").right + size
        for name, colour in policy_key(self.mdp, self.layout):
            canvas.disc((x, y), size * 0.4, colour, style.FAINT)
            x = canvas.text(name, (x + size * 0.7, y), size, style.MUTED, "midleft").right + size * 1.2

    def _label_columns(self, canvas: Canvas, board: Board) -> None:
        labels, size = self.layout.column_labels, canvas.px(12)
        widest = max(canvas.measure(label, size)[0] for label in labels)
        for column in range(
            0, board.width, _stride(widest + size / (4 if len(labels) <= 12 else 2), board.side)
        ):
            at = board.centre(0, column)[0], board.area.bottom + canvas.px(4)
            canvas.text(labels[column], at, size, style.MUTED, "midtop")

    def _label_rows(self, canvas: Canvas, board: Board) -> None:
        area, size = board.area, canvas.px(12)
        for row in range(0, board.height, _stride(size * 1.2, board.side)):
            at = area.left - canvas.px(6), board.centre(board.height - 1 - row, 0)[1]
            canvas.text(self.layout.row_labels[row], at, size, style.MUTED, "midright", width=canvas.px(28))
        beside = area.left - canvas.px(44), area.centery
        canvas.text(
            self.layout.row_name, beside, canvas.px(14), width=area.height + canvas.px(90), upright=True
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
    strides: list[int] = [step * 10**power for power in range(9) for step in (1, 2, 5)]
    return next(stride for stride in strides if stride * side >= needed)
