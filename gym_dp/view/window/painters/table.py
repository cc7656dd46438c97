"""Tables side by side, with their headings, axes and key."""

from __future__ import annotations

import numpy as np

from gym_dp.model.layout import TableLayout
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.kinds import table_picture
from gym_dp.view.pictures.scene import VIEWS, Scene
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.pictures.style import Colour
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.base import Painter
from gym_dp.view.window.painters.pens import CellPen, StretchedPen


class TablePainter(Painter):
    draws_q_values = False

    def __init__(self, mdp: Outline, table: TableLayout | None = None) -> None:
        super().__init__(mdp)
        self.picture = table_picture(mdp, table)
        tables, rows, columns = self.picture.layout.states.shape
        self.shape = self.picture.proportion
        self.aspect = (1.1 if self.picture.has_square_cells else 1.5) * tables * self.shape
        self.most_zoom = max(4.0, max(rows, columns) / 10)
        self.boards: list[tuple[CellPen, Integers]] = []
        self.margin = 0
        """The room for the labels of the rows."""

    @property
    def page(self) -> tuple[int, int]:
        return (self.picture.page, self.picture.pages.count) if self.picture.pages else (0, 1)

    def turn(self, step: int) -> None:
        self.picture.turn(step)

    def turn_to(self, state: int) -> None:
        self.picture.turn_to(state)

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        layout, panels, self.boards = self.picture.layout, self.picture.panels(scene), []
        tables, rows, columns = layout.states.shape
        longest = sorted(layout.row_labels, key=len)[-1]
        self.margin = min(max(canvas.px(28), canvas.measure(longest, canvas.px(12)) + 2), canvas.px(90))
        gap, left, top, bottom = canvas.px(14), self.margin + canvas.px(30), canvas.px(50), canvas.px(76)
        width = (frame.width - left) // len(panels) - gap
        height = max(4.0, min(width / self.shape, frame.height - top - bottom))
        slot = Rect(0, 0, height * self.shape, height)
        slot.left = frame.centerx + (left - len(panels) * (slot.width + gap)) // 2
        slot.centery = frame.centery + (top - bottom) // 2
        size = canvas.fitting_size(layout.panel_names, canvas.px(14), slot.width + gap - 4)
        for number, panel in enumerate(panels):
            if number % tables == 0 and (panel.of_policy or scene.numbers is not None):
                x = slot.left + (tables * (slot.width + gap) - gap) / 2
                above = x, slot.top - canvas.px(26 if any(layout.panel_names) else 6)
                shown = VIEWS[scene.view] if scene.counts else f"{scene.value_name.capitalize()}s"
                heading = "Policy" if panel.of_policy else shown
                canvas.text(heading, above, canvas.px(17), anchor="midbottom", bold=True)
            pen = StretchedPen(canvas, (rows, columns), slot)
            self.picture.draw(pen, scene, panel)
            if tables > 1:
                canvas.text(panel.name, (slot.centerx, slot.top - canvas.px(5)), size, anchor="midbottom")
            self._label(canvas, pen, with_rows=number == 0)
            self.boards.append((pen, panel.states))
            slot = slot.move(slot.width + gap, 0)
        whole = self.boards[0][0].area.union(self.boards[-1][0].area)
        if tables == 1:
            above = whole.centerx, whole.top - canvas.px(5)
            canvas.text(
                layout.panel_names[0], above, canvas.px(14), anchor="midbottom", width=frame.width - left
            )
        below, beside = (
            (whole.centerx, whole.bottom + canvas.px(32)),
            (whole.left - self.margin - canvas.px(16), whole.centery),
        )
        canvas.text(layout.column_name, below, canvas.px(14), width=frame.width - left)
        canvas.text(layout.row_name, beside, canvas.px(14), width=whole.height + canvas.px(90), upright=True)
        if scene.has_actions and (key := self.picture.key(scene)):
            self._paint_key(canvas, key, whole.left, whole.bottom + canvas.px(60))

    def _paint_key(self, canvas: Canvas, key: list[tuple[str, Colour]], x: float, y: float) -> None:
        size = canvas.px(13)
        noun = "policy" if self.picture.amounts is None else self.picture.action_name
        x = canvas.text(noun, (x, y), size, anchor="midleft").right + size
        for name, colour in key:
            if x + size + canvas.measure(name, size) > canvas.surface.get_width():
                break
            canvas.disc((x, y), size * 0.4, colour, style.FAINT)
            x = canvas.text(name, (x + size * 0.7, y), size, style.MUTED, "midleft").right + size * 1.2

    def _label(self, canvas: Canvas, pen: StretchedPen, with_rows: bool) -> None:
        size = canvas.px(12)
        columns, rows = self.picture.axis_labels(pen, size, pen.sides)
        for x, label in columns.items():
            canvas.text(
                label, (pen.pixel((x, 0))[0], pen.area.bottom + canvas.px(4)), size, style.MUTED, "midtop"
            )
        for y, label in rows.items() if with_rows else ():
            at = pen.area.left - canvas.px(6), pen.pixel((0, y))[1]
            canvas.text(label, at, size, style.MUTED, "midright", width=self.margin)

    def state_at(self, point: Point) -> int | None:
        for pen, states in self.boards:
            if (cell := pen.cell_at(point)) is not None and states[cell] >= 0:
                return int(states[cell])
        return None

    def mark(self, canvas: Canvas, state: int, colour: Colour) -> None:
        for pen, states in self.boards:
            for row, column in np.argwhere(states == state).tolist():
                pen.outline(canvas, row, column, colour)
