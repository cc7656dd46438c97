"""The cells of a table as they were found, and one column of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from gym_dp.formats.tables.cells import FLAGS, word_in
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.numerics.arrays import Flags, Integers

MOST_PLACES_NAMED = 6


@dataclass
class Table:
    """Cells as they were found, and what is needed to say where each came from."""

    frame: pd.DataFrame
    headings: Sequence[object]
    source: str
    unit: str
    """"line" or "row"."""
    place_of: Callable[[int], Any]
    tidy: Callable[[Any], Any] | None = None
    """For the cells of a file, whose labels are text."""
    decimal: str | None = None
    separator: str | None = None
    """Empty in a workbook, and None in a DataFrame."""
    titles: Sequence[str] = ()
    """The lines above the header."""
    top: Sequence[Sequence[str]] = ()
    """The first rows of a file, titles and header included, with any cells beside the table."""

    @property
    def usually_point(self) -> bool:
        """Whether 1.234 has a decimal point when no other number tells."""
        return self.separator in (None, ",")

    def repeats_header(self, row: int) -> bool:
        cells = ("" if pd.isna(cell) else cell for cell in self.frame.iloc[row])
        return all(
            word_in(cell) == word_in(heading) for cell, heading in zip(cells, self.headings, strict=False)
        )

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

    def empty(self) -> Flags:
        return self.where(lambda cell: cell == "") if "" in self.cells else np.zeros(len(self.codes), bool)

    def refuse(self, wrong: Flags, problem: str) -> NoReturn:
        """Complain of the first wrong row."""
        at = int(np.argmax(wrong))
        cell = self.cells[self.codes[at]]
        shown = "empty" if cell == "" else quoted(cell)
        raise ModelError(f"{self.table.locate([self.rows[at]])}: {self.name} is {shown}{problem}")

    def flags(self) -> Flags:
        if (wrong := self.where(lambda cell: word_in(cell) not in FLAGS)).any():
            self.refuse(wrong, ", but must be true or false")
        return self.where(lambda cell: FLAGS[word_in(cell)])
