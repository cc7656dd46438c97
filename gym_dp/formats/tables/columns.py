"""The columns of a transition table: finding them by name, and reading their cells."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from gym_dp.formats.tables.cells import FLAGS, bare, readings, shortened
from gym_dp.formats.tables.headings import (
    LOGGED,
    OPTIONAL,
    REQUIRED,
    Chosen,
    is_discount,
    positions,
    spelling_of,
)
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.numerics.arrays import Flags, Floats, Integers

MOST_PLACES_NAMED = 6
_AMOUNTS = ("probability", "reward", "cost")
_MONEY = re.compile("reward|cost|penalt|bonus|payoff|profit|revenue|^r$")
_COUNT = re.compile("(count|freq|frequency|weight|time|occurrence|visit)s|count|freq|frequency|weight|n")
_NO_ENDING = re.compile("truncat|timeout|timelimit")
_NOTES = re.compile("note|comment|remark|descr|^$")


@dataclass
class Table:
    """Cells as they were found, and what is needed to say where each came from."""

    frame: pd.DataFrame
    headings: Sequence[object]
    source: str
    unit: str
    """"line" or "row"."""
    place_of: Callable[[int], object]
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
        if (wrong := self.where(lambda cell: _word(cell) not in FLAGS)).any():
            self.refuse(wrong, ", but must be true or false")
        return self.where(lambda cell: FLAGS[_word(cell)])


def _words(cells: pd.Series, most: int | None) -> set[str]:
    try:
        distinct = cells.drop_duplicates().iloc[:most]
    except TypeError:  # Lists and dicts, as in a log's info.
        distinct = cells.astype(str).drop_duplicates().iloc[:most]
    return set(map(_word, distinct.astype(str).where(distinct.notna(), "")))


def _word(cell: object) -> str:
    return str(cell).strip().casefold()


def find_columns(table: Table, chosen: Chosen, required: tuple[str, ...] = REQUIRED) -> dict[str, Column]:
    """The known columns by name. Others are ignored, unless one seems to be part of the model."""
    found = positions(table.headings, chosen)
    others = {
        at: name for at, name in enumerate(table.headings) if not any(at in ats for ats in found.values())
    }

    def choose(**more: object) -> str:
        text = json.dumps({**chosen, **more}, ensure_ascii=False, default=str)
        return "columns=" + text.replace(": null", ": None")

    for name in (*chosen, *required, *OPTIONAL):
        if len(found.get(name, ())) > 1:
            raise ModelError(f'{table.source} has {len(found[name])} columns for "{name}"; keep one')
        if name not in found and not (name == "reward" and "cost" in found):
            _check_missing(table, name, required, found, chosen, others, choose)
    _check_kind(table, required, found, chosen, others, choose)
    columns = {name: Column.read(table, at, name) for name, (at,) in found.items()}
    filled = ~columns["action"].empty()
    for at, heading in others.items():
        cells = table.frame.iloc[filled, at]
        place = f"{table.source}: the column {quoted(heading)}"
        spills = table.separator == "," and any(found.get(name) == [at - 1] for name in _AMOUNTS)
        # A log's time stamps are all different, and a few words are enough to tell that they are no flags.
        words = _words(cells, None if spills or _MONEY.search(bare(heading)) else 100)
        ticked = words in ({"x", ""}, {"true"}) or {FLAGS.get(word) for word in words} == {True, False}
        if (
            not {"reward", "cost"} & chosen.keys()
            and _MONEY.search(bare(heading))
            and any(abs(number) > 0 for word in words for number in readings(word))
        ):
            if "reward" not in found:
                cost = table.headings[found["cost"][0]]
                raise ModelError(
                    f"{place} may count besides {quoted(cost)}. To ignore it, pass {choose(cost=cost)}; "
                    "to add it, sum them in one column"
                )
            reward = table.headings[found["reward"][0]]
            raise ModelError(
                f"{place} may count besides {quoted(reward)}. To ignore it, pass {choose(reward=reward)}; "
                f"to subtract it, {choose(reward=reward, cost=heading)}; to minimise it alone, "
                f"{choose(cost=heading)}; to add it, sum them in one column"
            )
        may_end = bare(heading) and not _NO_ENDING.search(bare(heading))
        if ticked and may_end and "terminated" not in {*found, *chosen}:
            if is_discount(heading):  # As in dm_env, where it is the opposite of terminated.
                raise ModelError(
                    f"{place} holds 0 and 1. If 0 ends the episode, add a column terminated that is true "
                    f"there; if not, pass {choose(terminated=None)}"
                )
            raise ModelError(
                f"{place} holds true or false. If it says which moves end the episode, pass "
                f"{choose(terminated=heading)}; if not, {choose(terminated=None)}"
            )
        for name in _AMOUNTS:
            if table.separator == "," and found.get(name) == [at - 1]:
                _check_spill(columns[name], Column.read(table, at, str(heading)), words)
    return columns


def _check_kind(
    table: Table,
    required: tuple[str, ...],
    found: dict[str, list[int]],
    chosen: Chosen,
    others: dict[int, object],
    choose: Callable[..., str],
) -> None:
    """In a log each row counts once, so a table that weighs its rows must not pass for one."""
    if required != LOGGED:
        if "count" in found:
            raise ModelError(f'{table.source}: "count" is a column of a log, which dp.estimate_model reads')
    elif "probability" in found:
        raise ModelError(
            f"{table.source} has the column {quoted(table.headings[found['probability'][0]])}, which a "
            "log does not use. If the rows are outcomes with their probabilities, read them with dp.load or "
            f"dp.MDP.from_frame; if they are logged moves, pass {choose(probability=None)}"
        )
    elif "count" not in chosen and (
        counts := [name for name in others.values() if _COUNT.fullmatch(bare(name))]
    ):
        raise ModelError(
            f"{table.source}: if the column {quoted(counts[0])} says how often each move was seen, pass "
            f"{choose(count=counts[0])}; if not, {choose(count=None)}"
        )


def _check_missing(
    table: Table,
    name: str,
    required: tuple[str, ...],
    found: dict[str, list[int]],
    chosen: Chosen,
    others: dict[int, object],
    choose: Callable[..., str],
) -> None:
    unused = list(others.values())
    listed = f"Those not in use are {', '.join(map(quoted, unused[:20]))}" if unused else "It has no other"
    if chosen.get(name) is not None:
        raise ModelError(f"{table.source} has no column {quoted(chosen[name])}. {listed}")
    missing = f'{table.source} has no column "{name}"'
    close = [heading for heading in unused if shortened(spelling_of(heading)[:99]) & shortened(bare(name))]
    # "state2" is one letter from "state", but is more likely the next state.
    if len(close) == 1 and name not in chosen and (name != "state" or "next_state" in found):
        ways = choose(**{name: close[0]}) + (
            "" if name in required else f"; if not, {choose(**{name: None})}"
        )
        raise ModelError(f"{missing}; is {quoted(close[0])} meant for it? Then pass {ways}")
    if name == "reward" and (costs := _costs(table, others)):
        heading = costs[0] if len(costs) == 1 else "..."
        among = "" if len(costs) == 1 else f", with one of {', '.join(map(quoted, costs[:20]))},"
        raise ModelError(f"{missing}. Pass {choose(cost=heading)}{among} to find the cheapest policy")
    if name in required:
        way_on = f". {listed}; name one as in {choose(**{name: '...'})}" if unused else ""
        if name == "probability":
            way_on += ". If each row is one logged move, dp.estimate_model or gym-dp estimate counts them"
            if "rate" in map(spelling_of, unused):
                way_on = ". For rates in continuous time, pass discount_rate=, which may be 0"
        raise ModelError(f"{missing}: it needs {', '.join(required)}{way_on}")


def _costs(table: Table, others: dict[int, object]) -> list[object]:
    """The headings that speak of a cost and stand over numbers, unlike "cost centre"."""
    return [
        heading
        for at, heading in others.items()
        if "cost" in bare(heading)
        and any(np.isfinite(readings(word)).any() for word in _words(table.frame.iloc[:, at], 100))
    ]


def _check_spill(column: Column, beside: Column, words: set[str]) -> None:
    """Without quotation marks, 1,200 is a 1, and a 200 in the next column, where nobody would miss it."""
    notes = _NOTES.search(bare(beside.name)) or any(word[:1].isalpha() for word in words)
    if notes or "" in words:
        digits = re.compile(r"\d+(\.\d+)?\W*" if notes else r"\d{3}(\.\d+)?\W*")
        if (wrong := beside.where(digits.fullmatch) & column.where(re.compile(r"\W*\d+").fullmatch)).any():
            rest = beside.cells[beside.codes[np.argmax(wrong)]]
            column.refuse(
                wrong,
                f", and the next cell {quoted(rest)}. If they are one number, write it without the comma; "
                f"if not, add .0 to the {column.name}",
            )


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
    # A probability is never a thousand.
    return (
        (1.0, 1.0)
        if name.endswith(("probability", "gamma")) and {point, comma} == {1, 1000}
        else (point, comma)
    )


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
