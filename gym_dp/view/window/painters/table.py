"""Tables side by side, with their headings, axes and key."""

from __future__ import annotations

import numpy as np

from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import VIEWS, Scene
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.pictures.style import Colour
from gym_dp.view.pictures.table import TablePicture
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter
from gym_dp.view.window.painters.pens import CellPen


class TablePainter(Painter):
    draws_q_values = False

    def __init__(self, mdp: Outline) -> None:
        super().__init__(mdp)
        self.picture = TablePicture(mdp)
        tables, rows, columns = self.picture.layout.states.shape
        self.aspect = 1.5 * tables * columns / rows
        self.boards: list[tuple[CellPen, Integers]] = []

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        layout, panels, self.boards = self.picture.layout, self.picture.panels(scene), []
        tables, rows, columns = layout.states.shape
        gap, left, top, bottom = (canvas.px(units) for units in (14, 58, 50, 76))
        width = (frame.width - left) // len(panels) - gap
        side = max(1.0, min(width / columns, (frame.height - top - bottom) / rows))
        slot = Rect(0, 0, side * columns, side * rows)
        slot.left = frame.centerx + (left - len(panels) * (slot.width + gap)) // 2
        slot.centery = frame.centery + (top - bottom) // 2
        size = canvas.fitting_size(layout.panel_names, canvas.px(14), slot.width + gap - 4)
        for number, panel in enumerate(panels):
            if number % tables == 0 and (panel.of_policy or scene.numbers is not None):
                x = slot.left + (tables * (slot.width + gap) - gap) / 2
                above = x, slot.top - canvas.px(26 if any(layout.panel_names) else 6)
                heading = "Policy" if panel.of_policy else VIEWS[scene.view]
                canvas.text(heading, above, canvas.px(17), anchor="midbottom", bold=True)
            pen = CellPen(canvas, (rows, columns), slot)
            self.picture.draw(pen, scene, panel)
            canvas.text(panel.name, (slot.centerx, slot.top - canvas.px(5)), size, anchor="midbottom")
            self._label(canvas, pen, with_rows=number == 0)
            self.boards.append((pen, panel.states))
            slot = slot.move(slot.width + gap, 0)
        whole = self.boards[0][0].area.union(self.boards[-1][0].area)
        below, beside = (
            (whole.centerx, whole.bottom + canvas.px(32)),
            (whole.left - canvas.px(44), whole.centery),
        )
        canvas.text(layout.column_name, below, canvas.px(14), width=frame.width - left)
        canvas.text(layout.row_name, beside, canvas.px(14), width=whole.height + canvas.px(90), upright=True)
        if scene.has_actions:
            self._paint_key(canvas, whole.left, whole.bottom + canvas.px(60))

    def _paint_key(self, canvas: Canvas, x: float, y: float) -> None:
        size = canvas.px(13)
        x = canvas.text("policy", (x, y), size, anchor="midleft").right + size
        for name, colour in self.picture.key():
            canvas.disc((x, y), size * 0.4, colour, style.FAINT)
            x = canvas.text(name, (x + size * 0.7, y), size, style.MUTED, "midleft").right + size * 1.2

    def _label(self, canvas: Canvas, pen: CellPen, with_rows: bool) -> None:
        size = canvas.px(12)
        columns, rows = self.picture.axis_labels(pen, size)
        for x, label in columns.items():
            canvas.text(
                label, (pen.pixel((x, 0))[0], pen.area.bottom + canvas.px(4)), size, style.MUTED, "midtop"
            )
        for y, label in rows.items() if with_rows else ():
            at = pen.area.left - canvas.px(6), pen.pixel((0, y))[1]
            canvas.text(label, at, size, style.MUTED, "midright", width=canvas.px(28))

    def state_at(self, point: Point) -> int | None:
        for pen, states in self.boards:
            if (cell := pen.cell_at(point)) is not None and states[cell] >= 0:
                return int(states[cell])
        return None

    def mark(self, canvas: Canvas, state: int, colour: Colour) -> None:
        for pen, states in self.boards:
            for row, column in np.argwhere(states == state).tolist():
                pen.outline(canvas, row, column, colour)
