"""A chart on its axes. Zooming narrows the range of states and leaves the axes in place."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.view.pictures import style
from gym_dp.view.pictures.chart import ChartPicture, Series, dot_radius
from gym_dp.view.pictures.scene import VIEWS, Scale, Scene, Walk
from gym_dp.view.pictures.shapes import Point
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.axes import Axes, ticks
from gym_dp.view.window.painters.base import Painter, between

MOST_DOTS = 6000
OUTCOMES_PER_FRAME = 100_000


class ChartPainter(Painter):
    def __init__(self, mdp: Outline) -> None:
        super().__init__(mdp)
        self.picture = ChartPicture(mdp)
        self.most_zoom = max(1.0, mdp.n_states / 10)
        self.top: Axes
        self.area: Rect
        self.numbers: Floats | None = None
        self._q_scale: Scale | None = None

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
        widest = max(canvas.measure(self.picture.state_tick(state), canvas.px(12)) for state in states[-9:])
        room = min(canvas.px(150), widest + canvas.px(36))
        places = ticks(*across, area.width / room, whole=True)
        last.foot(canvas, {place: self.picture.state_tick(place) for place in places}, room - 8)
        canvas.text(
            self.picture.layout.state_name, (area.centerx, area.bottom + canvas.px(36)), canvas.px(15)
        )

    def _paint_numbers(
        self, canvas: Canvas, area: Rect, across: tuple[float, float], states: Integers, scene: Scene
    ) -> Axes:
        axes = Axes(area, across, style.padded(*scene.scale.ends))
        levels = ticks(*axes.up, area.height / canvas.px(40), whole=scene.view == "backups")
        digits = max(0, -math.floor(math.log10(levels[1] - levels[0]) + 1e-9)) if len(levels) > 1 else None
        axes.rule(canvas, {level: style.number(level, digits) for level in levels}, canvas.px(58))
        self._name_axis(canvas, area, VIEWS[scene.view].lower() if scene.counts else scene.value_name)
        for series in self.picture.number_series(scene, states, area.width):
            _paint_series(canvas, axes, series, len(states))
        return axes

    def _paint_actions(
        self, canvas: Canvas, area: Rect, across: tuple[float, float], states: Integers, scene: Scene
    ) -> Axes:
        picture, axes = self.picture, Axes(area, across, self.picture.action_ends)
        levels = ticks(*axes.up, area.height / canvas.px(24), whole=True)
        axes.rule(canvas, {level: picture.action_tick(level) for level in levels}, canvas.px(58))
        self._name_axis(canvas, area, picture.layout.action_name)
        affordable = max(1, OUTCOMES_PER_FRAME / picture.outcomes_per_state)
        states = states[:: math.ceil(len(states) / min(area.width, affordable))]
        if scene.view == "q":
            colours, edges, self._q_scale = picture.q_colours(scene, states)
            corners = axes.points([states[0] - 0.5, states[-1] + 0.5], edges)
            canvas.image(colours, Rect(*corners[0], *(corners[1] - corners[0])).clip(area))
        x, y = area.right, area.top - canvas.px(11)
        for series in picture.action_series(scene, states, area.width):
            _paint_series(canvas, axes, series, len(states))
            if series.label:
                x = canvas.text(
                    series.label, (x, y), canvas.px(12), style.MUTED, "midright"
                ).left - canvas.px(9)
                canvas.disc((x, y), canvas.px(4), series.colour)
                x -= canvas.px(18)
        return axes

    def _name_axis(self, canvas: Canvas, area: Rect, name: str) -> None:
        at = area.left - canvas.px(76), area.centery
        canvas.text(name, at, canvas.px(15), width=area.height, upright=True)

    def scale(self, scene: Scene) -> Scale | None:
        return self._q_scale if scene.view == "q" else None

    def state_at(self, point: Point) -> int | None:
        if not self.area.collidepoint(point):
            return None
        state = round(float(np.interp(point[0], (self.area.left, self.area.right), self.top.across)))
        return min(max(state, 0), self.mdp.n_states - 1)

    def _point(self, state: int) -> Point:
        level = np.nan if self.numbers is None else self.numbers[state]
        y = self.top.y(level) if np.isfinite(level) else self.top.area.bottom
        return float(self.top.x(state)), float(y)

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


def _paint_series(canvas: Canvas, axes: Axes, series: Series, n_states: int) -> None:
    (form, x, y, colour, label), area = series, axes.area
    if form == "line":
        for run in np.split(axes.points(x, y), np.flatnonzero(np.diff(np.isnan(y))) + 1):
            if not np.isnan(run).any():
                canvas.line(run, colour, canvas.px(3))
    elif form == "dots":
        points = axes.points(x, y)[~np.isnan(y)]
        radius = dot_radius(area.width / canvas.unit, n_states) * canvas.unit
        for point in points[:: 1 + len(points) // MOST_DOTS].tolist():
            canvas.disc(point, max(2, radius), colour)
    elif form == "strokes":
        for left, (bottom, top) in zip(axes.x(x).tolist(), axes.y(y).tolist(), strict=True):
            if not math.isnan(top):
                canvas.box(Rect(left, top - 1, 2, bottom - top + 2), colour)
    else:
        level = area.top + canvas.px(5) if y[0] else area.bottom - canvas.px(5)
        for left in axes.x(x).tolist():
            canvas.box(Rect(left - 1, level - canvas.px(4), 3, canvas.px(8)), colour)
        canvas.text(label, (area.right + 3, level), canvas.px(12), colour, "midleft")
