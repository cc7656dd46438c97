"""Values and actions along one axis: the gambler's capital, or the states of any model by number."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.model.layout import LineLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Floats, Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import VIEWS, Scene, Walk, name_of
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.axes import Axes, padded, ticks
from gym_dp.view.window.painters.base import Painter, between

MOST_DOTS = 6000


class ChartPainter(Painter):
    """Zooming narrows the range of states and leaves the axes in place."""

    def __init__(self, mdp: MDP) -> None:
        super().__init__(mdp)
        self.layout = mdp.layout if isinstance(mdp.layout, LineLayout) else LineLayout("state")
        self.amounts = np.array(self.layout.action_amounts or range(mdp.n_actions), np.float64)
        self.most_zoom = max(1.0, mdp.n_states / 10)
        self.top: Axes
        self.area: Rect
        self.numbers: Floats | None = None

    def paint(self, canvas: Canvas, frame: Rect, scene: Scene) -> None:
        stage, count = canvas.surface.get_rect(), self.mdp.n_states
        first = -frame.left / frame.width * count - 0.5
        across = first, first + stage.width / frame.width * count
        states = np.arange(max(0, math.ceil(across[0])), min(count, math.floor(across[1]) + 1))
        area = self.area = stage.inflate(-canvas.px(116), -canvas.px(70)).move(canvas.px(32), -canvas.px(16))
        self.numbers = scene.numbers
        if scene.numbers is None:
            area = self.area = Rect(canvas.px(30), stage.centery - 30, stage.width - canvas.px(60), 30)
            self.top = last = Axes(area, across, (0, 1))
            for x in self.top.x(states[self.mdp.terminal[states]][:MOST_DOTS]).tolist():
                canvas.box(Rect(x - 2, area.bottom - canvas.px(14), 5, canvas.px(14)), style.WALL)
        else:
            upper = area.copy()
            if self.mdp.n_actions > 1:
                upper.height = round(area.height * 0.5)
            self.top = last = self._paint_numbers(canvas, upper, across, states, scene)
            if self.mdp.n_actions > 1:
                self.top.foot(canvas, {}, 0)
                gap = upper.height + canvas.px(26)
                lower = Rect(area.left, area.top + gap, area.width, area.height - gap)
                last = self._paint_actions(canvas, lower, across, states, scene)
        widest = max(
            canvas.measure(name_of(self.mdp.state_names, state), canvas.px(12))[0] for state in states[-9:]
        )
        room = min(canvas.px(150), widest + canvas.px(36))
        marks = {
            at: name_of(self.mdp.state_names, int(at)) for at in ticks(*across, area.width / room, whole=True)
        }
        last.foot(canvas, marks, room - 8)
        canvas.text(self.layout.state_name, (area.centerx, area.bottom + canvas.px(36)), canvas.px(15))

    def _paint_numbers(
        self, canvas: Canvas, area: Rect, across: tuple[float, float], states: Integers, scene: Scene
    ) -> Axes:
        assert scene.numbers is not None
        numbers = scene.numbers[states]
        axes = Axes(area, across, padded(*scene.range))
        levels = ticks(*axes.up, area.height / canvas.px(40), whole=scene.view == "backups")
        digits = max(0, -math.floor(math.log10(levels[1] - levels[0]) + 1e-9)) if len(levels) > 1 else None
        axes.rule(canvas, {level: style.number(level, digits) for level in levels}, canvas.px(58))
        self._name_axis(canvas, area, "value" if scene.ramp is style.VALUES else VIEWS[scene.view].lower())
        finite = np.where(np.isfinite(numbers), numbers, np.nan)
        if len(states) > area.width:  # More states than pixels: each column shows its extremes.
            begins = np.linspace(0, len(states), area.width, endpoint=False).astype(int)
            highs, lows = (axes.y(pick.reduceat(finite, begins)).tolist() for pick in (np.fmax, np.fmin))
            for x, (top, bottom) in enumerate(zip(highs, lows, strict=True), area.left):
                if not math.isnan(top):
                    canvas.box(Rect(x, top - 1, 1, bottom - top + 2), style.ACCENT)
        else:
            points = axes.points(states, finite)
            # A terminal state's 0 is a convention, so the curve does not dive to meet it.
            joined = ~np.isnan(finite) & ~self.mdp.terminal[states]
            ordered = self.mdp.layout is not None
            for run in np.split(np.arange(len(states)), np.flatnonzero(np.diff(joined)) + 1):
                curve = joined[run[0]] and len(run) > 1 and ordered
                if curve:
                    canvas.line(points[run], style.ACCENT, canvas.px(3))
                radius = min(area.width / len(states) / 3.5, canvas.px(5))
                for point in points[run][~np.isnan(finite[run])].tolist() if radius > 3 or not curve else ():
                    canvas.disc(point, max(radius, 2), style.ACCENT if joined[run[0]] else style.FAINT)
        for infinity, y in (-np.inf, area.bottom - canvas.px(5)), (np.inf, area.top + canvas.px(5)):
            if (places := np.unique(axes.x(states[numbers == infinity]).round())).size:
                for x in places.tolist():
                    canvas.box(Rect(x - 1, y - canvas.px(4), 3, canvas.px(8)), style.TRAP)
                canvas.text(style.number(infinity), (area.right + 3, y), canvas.px(12), style.TRAP, "midleft")
        return axes

    def _paint_actions(
        self, canvas: Canvas, area: Rect, across: tuple[float, float], states: Integers, scene: Scene
    ) -> Axes:
        low, high = float(self.amounts.min()), float(self.amounts.max())
        margin = max(0.5, (high - low) * 0.03)
        axes = Axes(area, across, (low - margin, high + margin))
        levels = ticks(low, high, area.height / canvas.px(24), whole=True)
        names = self.mdp.action_names
        label = style.number if self.layout.action_amounts else lambda level: name_of(names, int(level))
        axes.rule(canvas, {level: label(level) for level in levels}, canvas.px(58))
        self._name_axis(canvas, area, self.layout.action_name)
        states = states[:: math.ceil(len(states) / min(area.width, max(1, 50_000 // len(self.amounts))))]
        if scene.view == "q":
            by_amount = scene.q_values(states)[:, np.argsort(-self.amounts)]
            half = (high - low) / max(1, len(self.amounts) - 1) / 2
            corners = axes.points([states[0] - 0.5, states[-1] + 0.5], [high + half, low - half])
            canvas.image(scene.shade(by_amount.T), Rect(*corners[0], *(corners[1] - corners[0])).clip(area))
        radius = min(max(area.width / len(states) / 2.6, 2), canvas.px(6))
        rows, actions = np.nonzero(scene.chosen(states))
        taken = np.ones(len(rows), bool)
        if scene.policy is not None and scene.policy.ndim == 1:
            taken = scene.policy[states[rows]] == actions
        points = axes.points(states[rows], self.amounts[actions])
        tied = points[~taken]
        for point in tied[:: 1 + len(tied) // MOST_DOTS].tolist():
            canvas.disc(point, radius, style.LIT)
        for point in points[taken][:: 1 + len(points[taken]) // MOST_DOTS].tolist():
            canvas.disc(point, radius, style.INK)
        x, y = area.right, area.top - canvas.px(11)
        for text, colour in (("equally good", style.LIT), ("the policy's", style.INK)) if len(tied) else ():
            x = canvas.text(text, (x, y), canvas.px(12), style.MUTED, "midright").left - canvas.px(9)
            canvas.disc((x, y), canvas.px(4), colour)
            x -= canvas.px(18)
        return axes

    def _name_axis(self, canvas: Canvas, area: Rect, name: str) -> None:
        at = area.left - canvas.px(76), area.centery
        canvas.text(name, at, canvas.px(15), width=area.height, upright=True)

    def colour_range(self, scene: Scene) -> tuple[float, float] | None:
        return scene.range if scene.view == "q" else None

    def state_at(self, point: Point) -> int | None:
        if not self.area.collidepoint(point):
            return None
        state = round(float(np.interp(point[0], (self.area.left, self.area.right), self.top.across)))
        return min(max(state, 0), self.mdp.n_states - 1)

    def _point(self, state: int) -> Point:
        level = np.nan if self.numbers is None else self.numbers[state]
        return float(self.top.x(state)), float(
            self.top.y(level) if np.isfinite(level) else self.top.area.bottom
        )

    def mark(self, canvas: Canvas, state: int, colour: style.Colour) -> None:
        self._pin(canvas, self._point(state), colour, canvas.px(6))

    def paint_agent(self, canvas: Canvas, scene: Scene, walk: Walk) -> None:
        points = [self._point(state) for state in walk.trail[-30:]]
        for point in points[:-1]:
            if self.area.left <= point[0] <= self.area.right:
                canvas.disc(point, canvas.px(4), style.AGENT, style.PAPER)
        self._pin(
            canvas,
            between(points[max(-2, -len(points))], points[-1], walk.progress),
            style.AGENT,
            canvas.px(9),
        )

    def _pin(self, canvas: Canvas, at: Point, colour: style.Colour, radius: int) -> None:
        if self.area.left <= at[0] <= self.area.right:
            canvas.box(Rect(round(at[0]), self.area.top, 1, self.area.height), colour)
            canvas.disc(at, radius, colour, style.PAPER)
