"""Colours and numbers, as every picture writes them. It needs NumPy alone.

A colour is darker the further its number is from 0. Goals also bear a star, and traps a cross.
"""

from __future__ import annotations

import colorsys
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.model.layout import Cell

Colour: TypeAlias = tuple[int, int, int]
Ramp: TypeAlias = tuple[Colour, ...]

PAPER: Colour = (255, 255, 255)
PANEL: Colour = (244, 246, 249)
RULE: Colour = (208, 214, 223)
FAINT: Colour = (150, 159, 173)
MUTED: Colour = (92, 102, 118)
INK: Colour = (22, 28, 40)
ACCENT: Colour = (0, 98, 170)
AGENT: Colour = (176, 24, 124)
LIT: Colour = (255, 150, 0)

FLOOR: Colour = (236, 240, 245)
WALL: Colour = (47, 53, 66)
GOAL: Colour = (255, 205, 56)
TRAP: Colour = (178, 58, 12)
HOPELESS: Colour = (140, 132, 146)
"""A state worth minus infinity."""

VALUES: Ramp = (
    (48, 76, 160),
    (92, 140, 208),
    (164, 198, 236),
    (244, 241, 230),
    (190, 224, 150),
    (110, 186, 92),
    (28, 120, 56),
)
"""Blue below 0 and green above."""
COUNTS: Ramp = ((248, 245, 252), (208, 196, 230), (160, 138, 204), (108, 76, 168))
SIGNED: Ramp = ((190, 100, 16), (244, 190, 120), (247, 247, 247), (150, 194, 226), (40, 108, 178))
AMOUNTS: Ramp = ((253, 240, 208), (248, 196, 110), (226, 126, 60), (168, 62, 70), (88, 32, 84))
SERIES: Ramp = (
    (0, 114, 178),
    (230, 159, 0),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (213, 94, 0),
    (240, 228, 66),
    (90, 90, 90),
)
"""Okabe and Ito's colours for categories."""

CELL_COLOURS = {
    Cell.WALL: WALL,
    Cell.TERMINAL: GOAL,
    Cell.EXIT: GOAL,
    Cell.CLIFF: TRAP,
    Cell.HOLE: TRAP,
}
"""The cells that are not coloured by their value. Apply `costly_ends_as_holes` first."""


def categories(count: int) -> NDArray[np.int64]:
    """A colour for each of so many. Beyond `SERIES`, each hue lies far from the one before."""
    hues = (colorsys.hsv_to_rgb(at * 0.382 % 1, 1, (0.9, 0.55)[at % 2]) for at in range(count - len(SERIES)))
    return np.array([*SERIES[:count], *(np.multiply(hue, 255) for hue in hues)]).astype(np.int64)


def costly_ends_as_holes(cells: NDArray[np.uint8], rewards: NDArray[Any] | None) -> NDArray[np.uint8]:
    """The cells, with every ending that costs counted as a hole, so that no trap looks like a goal."""
    if rewards is None:
        return cells
    ends = (cells == Cell.EXIT) | (cells == Cell.TERMINAL)
    return np.where(ends & (rewards < 0), np.uint8(Cell.HOLE), cells)


def finite_range(numbers: NDArray[np.floating[Any]]) -> tuple[float, float]:
    """The least and the greatest finite number; zeros if there is none."""
    low, high = (float(pick.reduce(numbers, axis=None, initial=np.nan)) for pick in (np.fmin, np.fmax))
    if math.isfinite(low) and math.isfinite(high):
        return low, high
    finite = numbers[np.isfinite(numbers)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def is_flat(low: float, high: float) -> bool:
    """Whether a range is only rounding, which must not look like a landscape."""
    return high - low <= 1e-9 * max(abs(low), abs(high))


def padded(low: float, high: float) -> tuple[float, float]:
    """A range with a margin, and never an empty one."""
    margin = max(0.5, abs(high) / 10) if is_flat(low, high) else (high - low) * 0.06
    return low - margin, high + margin


def shade(numbers: ArrayLike, low: float, high: float, ramp: Ramp = VALUES) -> NDArray[np.uint8]:
    """An RGB triple for each number: `PAPER` for NaN, which means no number, and `HOPELESS` for -inf.

    >>> shade([0.0, 1.0], 0, 1, ((0, 0, 0), (255, 255, 255))).tolist()
    [[0, 0, 0], [255, 255, 255]]
    """
    numbers = np.asarray(numbers, np.float64)
    stops = np.linspace(0, 252, len(ramp))
    steps = np.stack([np.interp(np.arange(254), stops, channel) for channel in zip(*ramp, strict=True)], 1)
    table = np.vstack([steps.round(), PAPER, HOPELESS]).astype(np.uint8)
    if not is_flat(low, high):
        place = np.clip((numbers - low) * (252 / (high - low)), 0, 252).round()
    else:
        place = np.full(numbers.shape, 0.0 if ramp is COUNTS and high == 0 else 190.0)
        place[numbers == np.inf] = 253
    place = np.where(np.isnan(numbers), 254, np.where(numbers == -np.inf, 255, place))
    return table.take(place.astype(np.uint8), axis=0)


def signed_shade(numbers: ArrayLike, low: float, high: float) -> NDArray[np.uint8]:
    """The colours of values. Most of the contrast lies between `low` and `high`, but any value has a colour.

    >>> [tuple(colour) for colour in signed_shade([0.0, -np.inf], -3, 0).tolist()] == [VALUES[3], HOPELESS]
    True
    """
    numbers = np.asarray(numbers, np.float64)
    far = max(abs(low), abs(high)) or 1.0
    near = 0.0 if low <= 0 <= high or is_flat(low, high) else min(abs(low), abs(high)) / far
    size = np.abs(numbers) / far
    # Any value that is more than rounding has a tint, so that its sign shows.
    within = np.interp(size, (1e-12, 1e-9, max(near, 2e-9), 1), (0, 0.08, 0.08 + near / 5, 0.78))
    beyond = 0.22 * (1 - np.maximum(size, 1) ** -0.5)
    return shade(np.where(numbers == -np.inf, numbers, np.sign(numbers) * (within + beyond)), -1, 1)


def inks_on(backgrounds: ArrayLike) -> list[Colour]:
    """For each colour, dark or white, whichever is easier to read on it."""
    luminance = (np.reshape(backgrounds, (-1, 3)) / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722)
    return [INK if light else PAPER for light in (luminance > 0.2).tolist()]


def ink_on(background: ArrayLike) -> Colour:
    return inks_on(background)[0]


def css(colour: ArrayLike) -> str:
    """A colour as HTML and Matplotlib take it.

    >>> css(GOAL)
    '#ffcd38'
    """
    return "#" + bytes(np.asarray(colour).tolist()).hex()


def decimals_for(numbers: ArrayLike, digits: int = 3) -> int:
    """The decimals that give the largest number so many digits; none if all the numbers are whole.

    >>> decimals_for([-1.75, -2.0]), decimals_for([-14.0, -22.0]), decimals_for([18.35, 16.51])
    (2, 0, 1)
    """
    numbers = np.asarray(numbers, np.float64)
    finite = numbers[np.isfinite(numbers)]
    largest = float(np.abs(finite).max(initial=0))
    if largest == 0 or (np.abs(finite - finite.round()) < 1e-5 * min(1.0, largest)).all():
        return 0
    return max(0, digits - 1 - math.floor(math.log10(largest)) - (largest < 1))


def number(value: float, decimals: int | None = None) -> str:
    """A number with a true minus sign: to so many decimals, or else to four digits with no idle zeros.

    >>> number(-1.75), number(-0.001, 2), number(float("-inf")), number(2.5e-7), number(1234567.0)
    ('−1.75', '0.00', '−∞', '2.5e−7', '1.23e6')
    """
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    tiny = value != 0 and (abs(value) < 1e-3 if decimals is None else decimals > 4)
    if tiny or abs(value) >= 1e6:
        mantissa, exponent = f"{value:.{1 if tiny else 2}e}".split("e")
        text = f"{float(mantissa):g}e{int(exponent)}"
    elif decimals is None:
        text = f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    else:
        text = f"{value:.{decimals if value or decimals <= 4 else 0}f}"
    return (text.lstrip("-") if float(text) == 0 else text).replace("-", "−")


def signed(value: float) -> str:
    """A reward, with its sign."""
    return ("+" if value > 0 else "") + number(value)
