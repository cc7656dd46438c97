"""A pair of axes with round ticks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.view.pictures import style
from gym_dp.view.window.canvas import Canvas, Rect


class Axes:
    """Maps the numbers from `across[0]` to `across[1]`, and likewise `up`, onto an area."""

    def __init__(self, area: Rect, across: tuple[float, float], up: tuple[float, float]) -> None:
        self.area, self.across, self.up = area, across, up

    def x(self, numbers: ArrayLike) -> NDArray[Any]:
        low, high = self.across
        return np.asarray(self.area.left + np.subtract(numbers, low) * (self.area.width / (high - low)))

    def y(self, numbers: ArrayLike) -> NDArray[Any]:
        low, high = self.up
        return np.asarray(self.area.bottom - np.subtract(numbers, low) * (self.area.height / (high - low)))

    def points(self, across: ArrayLike, up: ArrayLike) -> NDArray[Any]:
        return np.stack([self.x(across), self.y(up)], axis=-1)

    def rule(self, canvas: Canvas, marks: dict[float, str], width: int) -> None:
        """Level lines, each with its label on the left."""
        for level, label in marks.items():
            y = round(float(self.y(level)))
            canvas.box(Rect(self.area.left, y, self.area.width, 1), style.RULE)
            at = self.area.left - canvas.px(6), y
            canvas.text(label, at, canvas.px(12), style.MUTED, "midright", width=width)

    def foot(self, canvas: Canvas, marks: dict[float, str], width: float) -> None:
        """The base line, with labels under it."""
        canvas.box(Rect(self.area.left, self.area.bottom, self.area.width, 1), style.MUTED)
        for place, label in marks.items():
            x = round(float(self.x(place)))
            canvas.box(Rect(x, self.area.bottom, 1, canvas.px(4)), style.MUTED)
            at = x, self.area.bottom + canvas.px(5)
            canvas.text(label, at, canvas.px(12), style.MUTED, "midtop", width=width)


def ticks(low: float, high: float, most: float, *, whole: bool = False) -> list[float]:
    """Round numbers between two ends, about `most` of them at the most.

    >>> ticks(-0.05, 1.05, 6), ticks(-0.5, 2.5, 20, whole=True)
    ([0.0, 0.2, 0.4, 0.6, 0.8, 1.0], [0.0, 1.0, 2.0])
    """
    rough = max((high - low) / max(most, 1), 1.0 if whole else 1e-300)
    power = math.floor(math.log10(rough))
    step = next(factor * 10.0**power for factor in (1, 2, 5, 10) if factor * 10.0**power >= rough)
    return [round(k * step, 1 - power) for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
