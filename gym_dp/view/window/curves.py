"""The side panel's curves: a planner's convergence, and a learner's returns."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import cycle

import numpy as np

from gym_dp.view.pictures import style
from gym_dp.view.pictures.style import number
from gym_dp.view.window.canvas import Canvas, Rect
from gym_dp.view.window.painters.axes import Axes, ticks
from gym_dp.view.window.playback.timeline import Reading

MOST_POINTS = 100


def draw_convergence(canvas: Canvas, area: Rect, readings: list[Reading]) -> None:
    steps, *series = np.array(readings or [Reading(0, np.inf, np.inf)]).T
    with np.errstate(divide="ignore"):
        powers = np.log10(series)
    low, high = style.finite_range(powers)
    axes = _axes(canvas, area, steps[-1], (math.floor(low) - 1, math.ceil(high) + 0.2))
    levels = ticks(*axes.up, axes.area.height / canvas.px(24), whole=True)
    axes.rule(canvas, {level: rough(10.0**level) for level in levels}, canvas.px(42))
    colours = style.SERIES[1::-1]
    for power, colour in zip(powers, colours, strict=True):
        drawn = power < np.inf  # An exact 0 lies on the base line.
        _trace(canvas, axes.points(steps[drawn], np.maximum(power[drawn], axes.up[0])), colour)
    _key(canvas, area, zip(("largest change", "error bound"), colours, strict=True), "by step")


def draw_learning(canvas: Canvas, area: Rect, returns: list[tuple[int, float]], as_costs: bool) -> None:
    """Where episodes crowd, a point is the mean of several."""
    name, sign = ("cost", -1) if as_costs else ("return", 1)
    points, group = np.reshape(returns, (-1, 2)) * (1, sign), 1
    factors = cycle((2, 2.5, 2))
    while len(points) > group * MOST_POINTS:
        group = round(group * next(factors))
    last = points[-1, 0] if len(points) else 0
    points = points[: len(points) // group * group].reshape(-1, group, 2).mean(axis=1)
    axes = _axes(canvas, area, last, style.padded(*style.finite_range(points[:, 1])))
    levels = ticks(*axes.up, axes.area.height / canvas.px(24)) if returns else []
    axes.rule(canvas, {level: _short(level) for level in levels}, canvas.px(42))
    _trace(canvas, axes.points(*points.T), style.ACCENT)
    _key(canvas, area, [(name if group == 1 else f"mean of {group:,} {name}s", style.ACCENT)], "by episode")


def _short(level: float) -> str:
    """The margin has room for five characters."""
    return f"{number(level / 1000)}k" if 10_000 <= abs(level) < 1e6 else number(level)


def _axes(canvas: Canvas, area: Rect, last: float, up: tuple[float, float]) -> Axes:
    left, top = area.left + canvas.px(44), area.top + canvas.px(12)
    inner = Rect(left, top, area.width - canvas.px(52), area.height - canvas.px(56))
    axes = Axes(inner, (0, max(10, last)), up)
    axes.foot(canvas, {at: number(at) for at in ticks(*axes.across, 4, whole=True)}, canvas.px(60))
    return axes


def _trace(canvas: Canvas, points: np.ndarray, colour: style.Colour) -> None:
    canvas.line(points, colour, canvas.px(2))
    for last in points[-1:].tolist():
        canvas.disc(last, canvas.px(4), colour)


def _key(canvas: Canvas, area: Rect, entries: Iterable[tuple[str, style.Colour]], unit: str) -> None:
    size = canvas.px(12)
    x, y = area.left, area.bottom - size
    for name, colour in entries:
        canvas.box(Rect(x, y - 1, size, 3), colour)
        x = canvas.text(name, (x + size * 1.3, y), size, style.MUTED, "midleft").right + size
    canvas.text(unit, (x, y), size, style.MUTED, "midleft", width=area.right - x)


def rough(value: float) -> str:
    """Two digits, in few characters."""
    if value == 0 or 0.01 <= value < 10_000:
        return number(float(f"{value:.2g}"))
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}".replace("-", "−")
