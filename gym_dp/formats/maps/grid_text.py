"""Grid text: optional settings, then one line for each row of cells."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.formats.maps.cells import LETTERS, Meaning, grid_fields, read_cell, write_cell
from gym_dp.formats.maps.lines import Document, Line, shown
from gym_dp.formats.maps.movingai import is_movingai, read_movingai
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell, GridLayout

SETTINGS = ("slip", "step_reward", "bump_reward", "moves", "diagonal", "wind", "gusts", "gamma")


def read_grid(document: Document, legend: Mapping[str, Meaning]) -> dict[str, Any]:
    """The fields of a `Grid` that a map gives, whether it is grid text or a Moving AI map."""
    if is_movingai(document):
        return read_movingai(document, legend)
    last, separator = _rows(document, document.lines[-1:], legend)
    width = len(_words(last[0].text, separator))

    def is_title(text: str) -> bool:
        # A row with a typing slip must never be dropped as a title, so nothing as wide as the map is one.
        text = text.strip(document.padding)
        is_spaced_prose = separator is None and " " in text and " " not in legend
        return _is_prose(text, legend) and (is_spaced_prose or len(_words(text, separator)) != width)

    header = document.header(SETTINGS, is_title)
    if not document.lines:
        raise ModelError(f"{document.name} has no row of cells")
    settings = {key: _setting(document, key, line) for key, line in header.items()}
    return settings | _read_cells(document, legend)


def _is_prose(text: str, legend: Mapping[str, Meaning]) -> bool:
    """Whether a line has words that are made of other letters than the map's. Excel's "sep=" line counts."""
    words = [word for word in re.findall(r"[^\W\d_]{3,}", text[:200]) if word not in legend]
    foreign = {letter for letter in "".join(words) if letter not in legend and letter.upper() not in LETTERS}
    return len(foreign) > 1 or text.startswith("sep=")


def _setting(document: Document, key: str, line: Line) -> Any:
    words = re.split(r"[ \t,;]+", line.text) if key == "wind" else [line.text]
    values = [document.number(key, Line(line.number, word)) for word in words]
    values = [int(value) if value.is_integer() and abs(value) < 1e15 else value for value in values]
    return tuple(values) if key == "wind" else values[0]


def _separator(text: str, meanings: Mapping[str, Meaning]) -> str | None:
    """What stands between the cells; None if each is one character."""
    for mark in "\t;, \xa0":
        # A comma between two digits may be a decimal one.
        if mark not in meanings and mark in text and (mark != "," or re.search(r"\D,|,\D", text)):
            return mark.replace("\xa0", " ")
    return " " if re.search(r"[-+−]\d", text) and not meanings.keys() & set("-+") else None


def _rows(
    document: Document, lines: Sequence[Line], legend: Mapping[str, Meaning]
) -> tuple[list[Line], str | None]:
    """The lines without their margins and quotes, and what stands between their cells."""
    texts = [line.text if '"' in legend else line.text.replace('"', "") for line in lines]
    trimmed = [text.strip(document.padding) for text in texts]
    separator = _separator("\n".join(trimmed), legend)
    if separator is not None and separator != " ":
        # Only a column that is blank in every row is margin; any other blank cell must be noticed.
        blanks = [text[: len(text) - len(text.lstrip(document.padding))].count(separator) for text in texts]
        margin = min(blanks)
        trimmed = [separator * (count - margin) + text for count, text in zip(blanks, trimmed, strict=True)]
    return [Line(line.number, text) for line, text in zip(lines, trimmed, strict=True)], separator


def _words(text: str, separator: str | None) -> Sequence[str]:
    if separator is None:
        return text
    return text.split() if separator == " " else list(map(str.strip, text.split(separator)))


def _read_cells(document: Document, legend: Mapping[str, Meaning]) -> dict[str, Any]:
    rows, separator = _rows(document, document.lines, legend)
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
        if separator == " " and len(words) != width and len(line.text) == len(rows[0].text):
            document.refuse(
                line,
                f"the map is ragged: spaces cut row {row} into {len(words)} cells, but row 0 into {width}. "
                'If a space is floor, pass legend={" ": "."}',
            )
        document.check_width(line, row, len(words), width)
        held[row] = list(map(position.__getitem__, words))
    return list(position), held


def rows_as_text(rows: Iterable[Any]) -> str:
    """A map given as a list of rows, each of them text or a list of cells."""
    return "\n".join(row if isinstance(row, str) else "\t".join(map(_as_word, row)) for row in rows)


def _as_word(cell: object) -> str:
    word = cell.decode() if isinstance(cell, bytes) else str(cell)
    if not word.strip():
        raise ModelError('a list of cells holds a blank one; write "." for floor')
    return word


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
            Meaning(Cell(layout.cells.item(state)), reward, targets.get(state))
        )
        widest = max(widest, len(word))
    if widest == 1:
        rows = ["".join(row) for row in letters.tolist()]
    else:
        # Columns line up in a map that is small enough to read.
        room = widest if letters.size <= 10_000 else 0
        rows = [" ".join(word.ljust(room) for word in row).rstrip() for row in letters.tolist()]
    return "\n".join([*header, *rows, ""])
