"""Grid text: optional settings, then one line for each row of cells."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.formats.maps_cells import (
    LETTERS,
    Legend,
    Meaning,
    grid_fields,
    read_cell,
    read_legend,
    write_cell,
)
from gym_dp.formats.maps_lines import PADDING, Document, Line, shown
from gym_dp.formats.maps_movingai import is_movingai, read_movingai
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell, GridLayout

SETTINGS = ("slip", "step_reward", "bump_reward", "moves", "wind", "gamma")


def read_grid(document: Document, legend: Legend | None = None) -> dict[str, Any]:
    """The fields of a `Grid` that a map gives, whether it is grid text or a Moving AI map."""
    meanings = read_legend(legend)
    if is_movingai(document):
        return read_movingai(document, meanings)
    last_width = len(_split(document.lines[-1:], meanings)[0])
    header = document.header(SETTINGS, lambda text: _is_title(text, meanings, last_width))
    if not document.lines:
        raise ModelError(f"{document.name} has no row of cells")
    settings = {key: _setting(document, key, line) for key, line in header.items()}
    return settings | _read_cells(document, meanings)


def _is_title(text: str, meanings: Mapping[str, Meaning], width: int) -> bool:
    """Whether a line is prose. A row with a typing slip must never pass for that and be dropped."""
    letters = re.sub(r"[\W\d_]", "", text[:200])
    foreign = [letter for letter in letters if letter not in meanings and letter.upper() not in LETTERS]
    words = re.findall(r"[^\W\d_]{3,}", text[:200])
    if len(foreign) < 2 or all(word in meanings for word in words):
        return False
    # As wide as the map, it has to be unmistakable.
    return len(_split([Line(0, text)], meanings)[0]) != width or (len(words) > 1 and len(set(foreign)) > 4)


def _setting(document: Document, key: str, line: Line) -> Any:
    words = re.split(r"[ \t,;]+", line.text) if key == "wind" else [line.text]
    values = [document.number(key, Line(line.number, word)) for word in words]
    values = [int(value) if value.is_integer() else value for value in values]
    return tuple(values) if key == "wind" else values[0]


def _separator(text: str, meanings: Mapping[str, Meaning]) -> str | None:
    """What stands between the cells; None if each is one character."""
    for mark in "\t;, ":
        # A comma between two digits may be a decimal one.
        if mark not in meanings and mark in text and (mark != "," or re.search(r"\D,|,\D", text)):
            return mark
    return " " if re.search(r"[-+−]\d", text) and not meanings.keys() & set("-+") else None


def _trimmed(text: str, meanings: Mapping[str, Meaning]) -> str:
    padding = "".join(mark for mark in PADDING if mark not in meanings)
    return text.replace("\xa0", " ").strip(padding) if '"' in meanings else _unquoted(text, padding)


def _unquoted(text: str, padding: str) -> str:
    return text.replace("\xa0", " ").replace('"', "").strip(padding)


def _words(text: str, separator: str) -> list[str]:
    return text.split() if separator == " " else [word.strip() for word in text.split(separator)]


def _split(lines: Sequence[Line], meanings: Mapping[str, Meaning]) -> list[Sequence[str]]:
    texts = [_trimmed(line.text, meanings) for line in lines]
    separator = _separator("\n".join(texts), meanings)
    return [text if separator is None else _words(text, separator) for text in texts]


def _read_cells(document: Document, legend: Mapping[str, Meaning]) -> dict[str, Any]:
    rows = [Line(line.number, _trimmed(line.text, legend)) for line in document.lines]
    separator = _separator("\n".join(line.text for line in rows), legend)
    words, held = document.symbols(rows) if separator is None else _tokens(document, rows, separator)
    meanings = []
    for at, word in enumerate(words):
        try:
            if separator is None and word.isdigit() and word not in legend:
                raise ValueError("a digit; put spaces between the cells if it is an exit, or use legend=")
            meanings.append(legend.get(word) or read_cell(word))
        except ValueError as error:
            document.refuse_cell(rows, held == at, f"holds {shown(word)}, {error}")
    return grid_fields(document, rows, meanings, held)


def _tokens(document: Document, rows: Sequence[Line], separator: str) -> tuple[list[str], NDArray[np.uint32]]:
    width = len(_words(rows[0].text, separator))
    document.check_size(rows[0], len(rows), width)
    position: dict[str, int] = defaultdict(lambda: len(position))
    held = np.empty((len(rows), width), np.uint32)
    for row, line in enumerate(rows):
        words = _words(line.text, separator)
        document.check_width(line, row, len(words), width)
        held[row] = list(map(position.__getitem__, words))
    return list(position), held


def rows_as_text(rows: Iterable[Any]) -> str:
    """A map given as a list of rows, each of them text or a list of cells."""
    return "\n".join(row if isinstance(row, str) else "\t".join(map(_as_word, row)) for row in rows)


def _as_word(cell: object) -> str:
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def write_grid(layout: GridLayout, settings: Mapping[str, Any]) -> str:
    """Text that `read_grid` reads back exactly."""
    header = [
        f"{key}: {' '.join(map(str, value)) if key == 'wind' else str(value).removesuffix('.0')}"
        for key, value in settings.items()
    ]
    letters = np.array([write_cell(Meaning(kind)) for kind in Cell], object)[layout.cells]
    special = layout.cells == Cell.JUMP
    if layout.rewards is not None:
        special |= ~np.isnan(layout.rewards)
    targets = {state: divmod(target, letters.shape[1]) for state, target in layout.jumps}
    widest = 1
    for state in np.flatnonzero(special).tolist():
        reward = np.nan if layout.rewards is None else float(layout.rewards.flat[state])
        word = letters.flat[state] = write_cell(
            Meaning(Cell(layout.cells.flat[state]), reward, targets.get(state))
        )
        widest = max(widest, len(word))
    if widest == 1:
        rows = ["".join(row) for row in letters.tolist()]
    else:
        # Columns line up in a map that is small enough to read.
        room = widest if letters.size <= 10_000 else 0
        rows = [" ".join(word.ljust(room) for word in row).rstrip() for row in letters.tolist()]
    return "\n".join([*header, *rows, ""])
