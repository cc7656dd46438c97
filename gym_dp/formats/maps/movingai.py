"""The `.map` files of the Moving AI pathfinding benchmarks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from gym_dp.formats.maps.cells import Meaning, grid_fields
from gym_dp.formats.maps.lines import LONGEST_HEADER, MAX_CELLS, PADDING, Document, Line, shown
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell

KEYS = ("type", "height", "width", "map")
# Ground, ground and swamp; out of bounds twice, trees, and water, which cannot be entered from land.
TERRAIN = dict.fromkeys(".GS", Meaning(Cell.FLOOR)) | dict.fromkeys("@OTW", Meaning(Cell.WALL))


def is_movingai(document: Document) -> bool:
    opening = re.compile(r"\s*(type\W+octile|height\W+\d+)\W*", re.IGNORECASE)
    return any(opening.fullmatch(line.text[:80]) for line in document.lines[:LONGEST_HEADER])


def read_movingai(document: Document, legend: Mapping[str, Meaning]) -> dict[str, Any]:
    """The fields of a `Grid`. These maps have eight moves, and mark neither start nor goal."""
    header = document.header(KEYS, lambda text: re.search(r"[^\W\dGSOTW]{2}", text[:200]) is not None)
    for key in KEYS[1:]:
        if key not in header:
            raise ModelError(f'{document.name} has no "{key}" line above its rows; is it cut short?')
    if "type" in header and header["type"].text.lower() != "octile":
        document.refuse(header["type"], f'the type is {shown(header["type"].text)}, but must be "octile"')
    height, width = (_side(document, key, header[key]) for key in ("height", "width"))
    document.check_size(header["height"], height, width)
    rows = [Line(line.number, line.text.strip(PADDING)) for line in document.lines]
    if len(rows) != height:
        document.refuse(header["height"], f"the height is {height:,}, but {len(rows):,} rows follow")
    if len(rows[0].text) != width:
        document.refuse(rows[0], f"row 0 has {len(rows[0].text):,} cells, but the width is {width:,}")
    symbols, held = document.symbols(rows)
    meanings = TERRAIN | dict(legend)
    for at, symbol in enumerate(symbols):
        if symbol not in meanings:
            document.refuse_cell(
                rows, held == at, f"holds {shown(symbol)}, which is none of {' '.join(meanings)}"
            )
    return {"moves": 8} | grid_fields(document, rows, [meanings[symbol] for symbol in symbols], held)


def _side(document: Document, key: str, line: Line) -> int:
    side = document.number(key, line)
    if not side.is_integer() or not 1 <= side <= MAX_CELLS:
        document.refuse(line, f"the {key} is {shown(line.text)}, but the limit is 1 to {MAX_CELLS:,} cells")
    return int(side)
