"""The `.racetrack` files of ZMDP: settings, a line of dashes, then the track."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.formats.maps.lines import PADDING, Document, Line, shown
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell

SYMBOLS = {"@": Cell.WALL, "s": Cell.START, "f": Cell.TERMINAL}
FIELDS = {"discount": "gamma", "errorProbability": "error", "useErrorIsWind": "wind"}
# These steer ZMDP's own search, and change no value.
UNUSED = ("useMaxCost", "maxCost")


@dataclass(frozen=True, eq=False)
class Track:
    cells: NDArray[np.uint8]
    """(height, width) of `Cell`."""
    error: float = 0.1
    """The probability that a move is disturbed."""
    wind: bool = False
    """Whether the disturbance is a gust rather than a skid."""
    gamma: float = 1.0


def read_track(document: Document) -> Track:
    document.lines[:] = [line for line in document.lines if not line.text.startswith("#")]
    header = document.header([*FIELDS, *UNUSED], _is_title)
    rows = [Line(line.number, line.text.strip(PADDING)) for line in document.lines]
    if rows and rows[0].text.startswith("-"):
        del rows[0]
    if not rows:
        raise ModelError(f'{document.name} has no track; its walls are "@", and "#" begins a comment')
    settings = {field: _setting(document, key, header[key]) for key, field in FIELDS.items() if key in header}
    symbols, held = document.symbols(rows)
    cells = np.array([SYMBOLS.get(symbol, Cell.FLOOR) for symbol in symbols], np.uint8)[held]
    for symbol, meaning in ("s", "start"), ("f", "finish"):
        if symbol not in symbols:
            raise ModelError(f'{document.name} has no {meaning} cell, which is a small "{symbol}"')
    # An open edge is how a file that was cut short, or has lost its spaces, gives itself away.
    open_edge = cells == Cell.FLOOR
    open_edge[1:-1, 1:-1] = False
    if open_edge.any():
        document.refuse_cell(
            rows, open_edge, 'is on the edge, which must be "@", "s" or "f"; is a row missing?'
        )
    return Track(cells, **settings)


def _is_title(text: str) -> bool:
    return not text.strip().startswith(("-", "@")) and re.search(r"[^\W\dsf]{2}", text[:200]) is not None


def _setting(document: Document, key: str, line: Line) -> Any:
    if key == "useErrorIsWind":
        value = {"0": False, "false": False, "1": True, "true": True}.get(line.text.lower())
        if value is None:
            document.refuse(line, f"{key} is {shown(line.text)}, but must be 0 or 1")
        return value
    if not 0 <= (chance := document.number(key, line)) <= 1:
        document.refuse(line, f"{key} is {chance:g}, but must be from 0 to 1")
    return chance
