"""What all map files share: their limits, their numbered lines, and their rows of symbols."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import printable, quoted, suggestion

MAX_CELLS = 4096 * 4096
MAX_LINES = 1_000_000
MAX_LINE_LENGTH = 4_000_000
MAX_CHARACTERS = 64 * 2**20
LONGEST_HEADER = 1000

PADDING = ' \t;,"\xa0'
"""What a spreadsheet leaves in an empty row, or after a short one."""
NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"


class Line(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class Document:
    """The lines of a map that hold something, and the name by which errors call it."""

    name: str
    lines: list[Line]
    padding: str
    """The characters that mean nothing at the ends of a line."""

    @staticmethod
    def from_text(text: str, name: str, symbols: Collection[str] = ()) -> Document:
        """`symbols` are cells even if they look like padding, as when spaces are floor."""
        if len(text) > MAX_CHARACTERS or max(text.count("\n"), text.count("\r")) > MAX_LINES:
            raise ModelError(
                f"{name} is over the limit of {MAX_CHARACTERS:,} characters or {MAX_LINES:,} lines"
            )
        if "\0" in text:
            raise ModelError(f"{name} is not UTF-8 text; save it again in that encoding")
        rows = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
        padding = "".join(mark for mark in PADDING if mark not in symbols)
        lines = [Line(at, row) for at, row in enumerate(rows, 1) if row.strip(padding)]
        document = Document(name, lines, padding)
        if not document.lines:
            raise ModelError(f"{name} is empty")
        longest = max(document.lines, key=lambda line: len(line.text))
        if len(longest.text) > MAX_LINE_LENGTH:
            document.refuse(longest, f"it is over the limit of {MAX_LINE_LENGTH:,} characters a line")
        return document

    @staticmethod
    def from_file(path: str | PathLike[str], symbols: Collection[str] = ()) -> Document:
        with Path(path).expanduser().open(encoding="utf-8", errors="replace") as file:
            return Document.from_text(file.read(MAX_CHARACTERS + 1), printable(Path(path).name), symbols)

    def refuse(self, line: Line, problem: str) -> NoReturn:
        raise ModelError(f"{self.name}, line {line.number}: {problem}")

    def check_size(self, line: Line, height: int, width: int) -> None:
        if height * width > MAX_CELLS:
            self.refuse(line, f"{height:,} × {width:,} cells are over the limit of {MAX_CELLS:,}")

    def check_width(self, line: Line, row: int, cells: int, width: int) -> None:
        if cells != width:
            self.refuse(line, f"the map is ragged: row {row} has {cells} cells, but row 0 has {width}")

    def symbols(self, rows: Sequence[Line]) -> tuple[list[str], NDArray[np.uint32]]:
        """Rows of one character a cell: the distinct characters, and which of them each cell holds."""
        width = len(rows[0].text)
        for row, line in enumerate(rows):
            self.check_width(line, row, len(line.text), width)
        self.check_size(rows[0], len(rows), width)
        text = "".join(line.text for line in rows)
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").reshape(len(rows), width)
        distinct = sorted(set(text))
        position = np.zeros(ord(distinct[-1]) + 1, np.uint32)
        position[list(map(ord, distinct))] = np.arange(len(distinct))
        return distinct, position[points]

    def refuse_cell(self, rows: Sequence[Line], wrong: NDArray[np.bool_], problem: str) -> NoReturn:
        """Raise `problem` about the first wrong cell."""
        row, column = divmod(int(np.argmax(wrong)), wrong.shape[1])
        self.refuse(rows[row], f"row {row}, column {column} {problem}")

    def header(self, keys: Collection[str], is_title: Callable[[str], bool]) -> dict[str, Line]:
        """Take the `key value` lines and the titles off the top. Case, `:` and `=` make no difference."""
        found: dict[str, Line] = {}
        taken = 0
        for line in self.lines[:LONGEST_HEADER]:
            text = line.text.replace('"', "").replace("\xa0", " ").replace("−", "-").strip(PADDING)
            for key in keys:
                if setting := re.match(_spellings(key) + r"(?![a-z_])[\s:=,;]*", text, re.IGNORECASE):
                    if key in found:
                        self.refuse(line, f"{key} was already given on line {found[key].number}")
                    found[key] = Line(line.number, text[setting.end() :])
                    break
            else:
                if not is_title(line.text):
                    break
                self._check_title(Line(line.number, text), keys)
            taken += 1
        del self.lines[:taken]
        return found

    def _check_title(self, title: Line, keys: Collection[str]) -> None:
        """A misspelt setting must not pass for a title, or its number would be lost."""
        parts = re.match(rf"([^\W\d][\w -]*?)([ \t:=,;]+)([+-]?{NUMBER}%?)($|[ \t,;])", title.text[:80])
        if parts:
            word, mark, value, more = parts.groups()
            hint = suggestion(word.lower(), list(keys))
            if hint or (not more and (set(mark) & set(":=") or not value.isdecimal())):
                self.refuse(
                    title, f"there is no setting {shown(word)}{hint or '; they are ' + ', '.join(keys)}"
                )

    def number(self, key: str, line: Line) -> float:
        """The value of a header line."""
        try:
            return parse_number(line.text)
        except ValueError as error:
            self.refuse(line, f"{key} is {shown(line.text)}, {error}")


def _spellings(key: str) -> str:
    """A pattern for a key whose words may be joined or set apart."""
    return "[ _-]?".join(re.findall("[A-Za-z][a-z]*", key))


def parse_number(text: str) -> float:
    """A number with a decimal point or comma. The error's text continues a sentence about it."""
    text = text.replace("−", "-")
    if not re.fullmatch(rf"[+-]?{NUMBER}", text):
        raise ValueError("which is not a number")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        readings = text.replace(",", ""), text.replace(",", ".")
        raise ValueError("which could mean {} or {}; write one of those".format(*readings))
    value = float(text.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError("which is too large a number")
    return value


def shown(text: str) -> str:
    return quoted(text if len(text) <= 30 else text[:30] + "…")
