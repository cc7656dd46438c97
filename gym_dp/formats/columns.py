"""The columns of a transition table: finding them by name, and reading their cells."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from gym_dp.formats.cells import FLAGS, bare, readings
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.model.rows import Flags, Floats, Integers

REQUIRED = ("state", "action", "next_state", "probability", "reward")
OPTIONAL = ("terminated", "start_probability", "gamma")
_ALIASES = {
    "prob": "probability",
    **dict.fromkeys(["done", "terminal", "isterminal"], "terminated"),
    **dict.fromkeys(["discount", "discountfactor", "γ"], "gamma"),
}
_NAMES = {bare(name): name for name in REQUIRED + OPTIONAL} | _ALIASES
_UNIT = re.compile(r"[(\[\uff08][^(\[\uff08]*$")
MOST_PLACES_NAMED = 6


def column_name(heading: object) -> str | None:
    """Which column a heading such as "Next State" or "Reward (€)" stands for."""
    return _NAMES.get(bare(_UNIT.sub("", str(heading))))


@dataclass
class Table:
    """Cells as they were found, and what is needed to say where each came from."""

    frame: pd.DataFrame
    headings: Sequence[object]
    source: str
    unit: str
    """"line" or "row"."""
    place_of: Callable[[int], object]
    tidy: Callable[[str], str] | None = None
    decimal: str | None = None
    usually_point: bool = True
    """Whether 1.234 has a decimal point when no other number tells."""

    def locate(self, rows: Sequence[int] | Integers) -> str:
        """Such as "machine.csv, lines 4-5"."""
        if len(rows) == 1:
            return f"{self.source}, {self.unit} {quoted(self.place_of(int(rows[0])))}"
        if len(rows) == rows[-1] - rows[0] + 1:
            first, last = (quoted(self.place_of(int(row))) for row in (rows[0], rows[-1]))
            return f"{self.source}, {self.unit}s {first}-{last}"
        named = ", ".join(quoted(self.place_of(int(row))) for row in rows[:MOST_PLACES_NAMED])
        return f"{self.source}, {self.unit}s {named}{', ...' if len(rows) > MOST_PLACES_NAMED else ''}"


@dataclass
class Column:
    """A column as its distinct cells, which are far fewer to interpret, and the cell of each row."""

    name: str
    table: Table
    cells: list[Any]
    """An empty one is ""."""
    codes: Integers
    rows: Integers
    """Each entry's position in the table."""

    @staticmethod
    def read(table: Table, position: int, name: str) -> Column:
        try:
            codes, distinct = pd.factorize(table.frame.iloc[:, position])
        except TypeError as error:
            raise ModelError(f"{table.source}: {name} holds an {error}; use tuples for labels") from None
        cells = distinct.tolist()
        if table.tidy is not None:
            cells = list(map(table.tidy, cells))
        if codes.min(initial=0) < 0:
            codes = np.where(codes < 0, len(cells), codes)
            cells.append("")
        return Column(name, table, cells, codes, np.arange(len(codes)))

    def only(self, kept: Flags) -> Column:
        if kept.all():
            return self
        codes, used = pd.factorize(self.codes[kept])
        return Column(self.name, self.table, [self.cells[code] for code in used], codes, self.rows[kept])

    def where(self, test: Callable[[Any], object]) -> Flags:
        """Whether each row's cell passes the test."""
        return np.fromiter(map(bool, map(test, self.cells)), bool, len(self.cells))[self.codes]

    def refuse(self, wrong: Flags, problem: str) -> NoReturn:
        """Complain of the first wrong row."""
        at = int(np.argmax(wrong))
        cell = self.cells[self.codes[at]]
        shown = "empty" if cell == "" else quoted(cell)
        raise ModelError(f"{self.table.locate([self.rows[at]])}: {self.name} is {shown}{problem}")

    def flags(self) -> Flags:
        if (wrong := self.where(lambda cell: _word(cell) not in FLAGS)).any():
            self.refuse(wrong, ", but must be true or false")
        return self.where(lambda cell: FLAGS[_word(cell)])


def _word(cell: object) -> str:
    return str(cell).strip().casefold()


def find_columns(table: Table) -> dict[str, Column]:
    """The known columns by name. Others are ignored, unless one seems meant to be `terminated`."""
    names = list(map(column_name, table.headings))
    others = {at: heading for at, heading in enumerate(table.headings) if names[at] is None}
    for name in REQUIRED + OPTIONAL:
        if names.count(name) > 1:
            raise ModelError(f'{table.source} has {names.count(name)} columns for "{name}"; keep one')
        if name in names:
            continue
        spelt = {bare(heading): heading for heading in others.values()}
        close = difflib.get_close_matches(bare(name), spelt, 1, 0.6 if name in REQUIRED else 0.8)
        if close:
            raise ModelError(
                f'{table.source} has no column "{name}"; is {quoted(spelt[close[0]])} meant for it?'
            )
        if name in REQUIRED:
            hint = ". A cost is a negative reward" if name == "reward" and "cost" in spelt else ""
            raise ModelError(f'{table.source} has no column "{name}": it needs {", ".join(REQUIRED)}{hint}')
    columns = {name: Column.read(table, at, name) for at, name in enumerate(names) if name}
    if "terminated" not in names:
        filled = columns["action"].where(lambda cell: cell != "")
        for at, heading in others.items():
            cells = table.frame.iloc[filled, at]
            words = set(map(_word, cells.astype(str).where(cells.notna(), "").unique()))
            ticked = words in ({"x", ""}, {"true"})
            if (ticked or {FLAGS.get(word) for word in words} == {True, False}) and bare(heading):
                raise ModelError(
                    f"{table.source}: the column {quoted(heading)} holds true or false. If it says which "
                    'moves end the episode, call it "terminated"; if not, add an empty column of that name'
                )
    return columns


def numbers(table: Table, columns: Sequence[Column]) -> list[Floats]:
    """The numbers in some columns. Together their cells tell which decimal mark is used."""
    if table.decimal == "." or (table.decimal is None and table.usually_point):
        try:
            return [np.array(column.cells, np.float64)[column.codes] for column in columns]
        except (TypeError, ValueError):
            pass
    both = [
        np.array([_readings(cell, column.name) for cell in column.cells]).reshape(-1, 2) for column in columns
    ]
    unreadable = np.isnan(np.concatenate(both))
    marks = {mark for at, mark in enumerate(".,") if (unreadable[:, 1 - at] & ~unreadable[:, at]).any()}
    return [_settle(column, read, marks) for column, read in zip(columns, both, strict=True)]


def _readings(cell: object, name: str) -> tuple[float, float]:
    if isinstance(cell, Real):
        return float(cell), float(cell)
    point, comma = readings(str(cell))
    # Only a reward can be a thousand.
    return (1.0, 1.0) if name != "reward" and {point, comma} == {1, 1000} else (point, comma)


def _settle(column: Column, read: Floats, marks: set[str]) -> Floats:
    table = column.table
    point, comma = read.T
    if table.decimal is not None:
        values = point if table.decimal == "." else comma
    else:
        values = np.where(np.isnan(point) | ((marks == {","}) & ~np.isnan(comma)), comma, point)
        doubtful = (point < comma) | (point > comma)
        if not marks and table.usually_point:
            doubtful &= np.abs(point) > np.abs(comma)
        if len(marks) != 1 and doubtful.any():
            wrong = doubtful[column.codes]
            one, other = read[column.codes[np.argmax(wrong)]]
            column.refuse(wrong, f', which could be {one:g} or {other:g}; pass decimal="." or decimal=","')
    if np.isnan(values).any():
        column.refuse(np.isnan(values)[column.codes], ", but must be a number")
    return np.asarray(values[column.codes])
