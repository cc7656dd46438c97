"""Finding a table's columns, and refusing it where one is missing or an unused one seems to matter."""

from __future__ import annotations

import json
import re

import numpy as np
import pandas as pd

from gym_dp.formats.tables.cells import FLAGS, bare, readings, shortened, word_in
from gym_dp.formats.tables.headings import (
    LOGGED,
    OPTIONAL,
    REQUIRED,
    Chosen,
    before_and_after,
    column_name,
    is_discount,
    positions,
    spelling_of,
)
from gym_dp.formats.tables.table import Column, Table
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted

_AMOUNTS = ("probability", "reward", "cost")
_MONEY = re.compile("reward|cost|penalt|bonus|payoff|profit|revenue|^r$")
_COUNT = re.compile("(count|freq|frequency|weight|time|occurrence|visit)s|count|freq|frequency|weight|n")
_NO_ENDING = re.compile("truncat|timeout|timelimit")
_EARLIER = re.compile("(prev|previous|old|last)state")
_NOTES = re.compile("note|comment|remark|descr|^$")


class _Reading:
    """Which column each heading of a table was taken for."""

    def __init__(self, table: Table, chosen: Chosen, required: tuple[str, ...]) -> None:
        self.table, self.chosen, self.required = table, chosen, required
        self.found = positions(table.headings, chosen)
        used = {at for ats in self.found.values() for at in ats}
        self.unused = {at: heading for at, heading in enumerate(table.headings) if at not in used}

    def heading(self, name: str) -> object:
        return self.table.headings[self.found[name][0]]

    def choose(self, **more: object) -> str:
        """The argument that reads the table with these headings as well."""
        text = json.dumps({**self.chosen, **more}, ensure_ascii=False, default=str)
        return "columns=" + text.replace(": null", ": None")


def find_columns(table: Table, chosen: Chosen, required: tuple[str, ...] = REQUIRED) -> dict[str, Column]:
    """The known columns by name. Others are ignored, unless one seems to be part of the model."""
    reading = _Reading(table, chosen, required)
    found = reading.found
    _check_state(reading)
    for name in (*chosen, *required, *OPTIONAL):
        if len(found.get(name, ())) > 1:
            raise ModelError(
                f'{table.source} has {len(found[name])} columns for "{name}"; keep one, or name it as in '
                + reading.choose(**{name: "..."})
            )
        if name not in found and not (name == "reward" and "cost" in found):
            _check_missing(reading, name)
    _check_kind(reading)
    columns = {name: Column.read(table, at, name) for name, (at,) in found.items()}
    filled = ~columns["action"].empty()
    for at, heading in reading.unused.items():
        may_spill = [name for name in _AMOUNTS if table.separator == "," and found.get(name) == [at - 1]]
        is_money = _MONEY.search(bare(heading))
        # A log's time stamps are all different, and a few words are enough to tell that they are no flags.
        words = _words(table.frame.iloc[filled, at], None if may_spill or is_money else 100)
        words.discard(word_in(heading))  # The header may be repeated.
        if is_money:
            _check_money(reading, heading, words)
        _check_flags(reading, heading, words)
        for name in may_spill:
            _check_spill(columns[name], Column.read(table, at, str(heading)), words)
    return columns


def _words(cells: pd.Series, most: int | None) -> set[str]:
    try:
        distinct = cells.drop_duplicates().iloc[:most]
    except TypeError:  # Lists and dicts, as in a log's info.
        distinct = cells.astype(str).drop_duplicates().iloc[:most]
    return set(map(word_in, distinct.astype(str).where(distinct.notna(), "")))


def _check_money(reading: _Reading, heading: object, words: set[str]) -> None:
    amounts = (number for word in words for number in readings(word))
    if {"reward", "cost"} & reading.chosen.keys() or not any(abs(amount) > 0 for amount in amounts):
        return
    name, choose = "reward" if "reward" in reading.found else "cost", reading.choose
    used = reading.heading(name)
    as_cost = (
        f"to subtract it, {choose(reward=used, cost=heading)}; to minimise it alone, {choose(cost=heading)}; "
    )
    raise ModelError(
        f"{reading.table.source}: the column {quoted(heading)} may count besides {quoted(used)}. To ignore "
        f"it, pass {choose(**{name: used})}; {as_cost if name == 'reward' else ''}to add it, sum them in "
        "one column"
    )


def _check_flags(reading: _Reading, heading: object, words: set[str]) -> None:
    ticked = words in ({"x", ""}, {"true"}) or {FLAGS.get(word) for word in words} == {True, False}
    may_end = bare(heading) and not _NO_ENDING.search(bare(heading))
    if not (ticked and may_end) or "terminated" in {*reading.found, *reading.chosen}:
        return
    place, choose = f"{reading.table.source}: the column {quoted(heading)}", reading.choose
    if is_discount(heading):  # As in dm_env, where it is the opposite of terminated.
        raise ModelError(
            f"{place} holds 0 and 1. If 0 ends the episode, add a column terminated that is true "
            f"there; if not, pass {choose(terminated=None)}"
        )
    raise ModelError(
        f"{place} holds true or false. If it says which moves end the episode, pass "
        f"{choose(terminated=heading)}; if not, {choose(terminated=None)}"
    )


def _check_state(reading: _Reading) -> None:
    """Unless both its columns are named outright, no other pair of headings may look like the state."""
    names, found, source = ("state", "next_state"), reading.found, reading.table.source
    if all(
        name in reading.chosen or (name in found and column_name(reading.heading(name))) for name in names
    ):
        return
    if pairs := before_and_after(reading.unused):
        now, then = (reading.unused[at] for at in pairs[0])
        taken = {name: reading.heading(name) for name in names if name in found}
        raise ModelError(
            f"{source}: {quoted(now)} and {quoted(then)} may be the state, or a part of it. If the state has "
            "several parts, join them in one column, and likewise the next state. Otherwise name both, as in "
            + reading.choose(**(taken if len(taken) == 2 else {"state": now, "next_state": then}))
        )
    earlier = [heading for heading in reading.unused.values() if _EARLIER.fullmatch(spelling_of(heading))]
    if earlier and "state" in found and "next_state" not in found:
        raise ModelError(
            f'{source} has no column "next_state". If moves go from {quoted(earlier[0])} to '
            f"{quoted(reading.heading('state'))}, pass "
            + reading.choose(state=earlier[0], next_state=reading.heading("state"))
        )


def _check_kind(reading: _Reading) -> None:
    """In a log each row counts once, so a table that weighs its rows must not pass for one."""
    source, choose = reading.table.source, reading.choose
    counts = [heading for heading in reading.unused.values() if _COUNT.fullmatch(bare(heading))]
    if reading.required != LOGGED:
        if "count" in reading.found:
            raise ModelError(f'{source}: "count" is a column of a log, which dp.estimate_model reads')
    elif "probability" in reading.found:
        raise ModelError(
            f"{source} has the column {quoted(reading.heading('probability'))}, which a "
            "log does not use. If the rows are outcomes with their probabilities, read them with dp.load or "
            f"dp.MDP.from_frame; if they are logged moves, pass {choose(probability=None)}"
        )
    elif counts and "count" not in reading.chosen:
        raise ModelError(
            f"{source}: if the column {quoted(counts[0])} says how often each move was seen, pass "
            f"{choose(count=counts[0])}; if not, {choose(count=None)}"
        )


def _check_missing(reading: _Reading, name: str) -> None:
    table, chosen, required, choose = reading.table, reading.chosen, reading.required, reading.choose
    unused = list(reading.unused.values())
    listed = f"Those not in use are {', '.join(map(quoted, unused[:20]))}" if unused else "It has no other"
    if chosen.get(name) is not None:
        raise ModelError(f"{table.source} has no column {quoted(chosen[name])}. {listed}")
    missing = f'{table.source} has no column "{name}"'
    close = [heading for heading in unused if shortened(spelling_of(heading)[:99]) & shortened(bare(name))]
    # "state2" is one letter from "state", but is more likely the next state.
    if len(close) == 1 and name not in chosen and (name != "state" or "next_state" in reading.found):
        ways = choose(**{name: close[0]}) + (
            "" if name in required else f"; if not, {choose(**{name: None})}"
        )
        raise ModelError(f"{missing}; is {quoted(close[0])} meant for it? Then pass {ways}")
    if name == "reward" and (costs := _costs(table, reading.unused)):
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


def _costs(table: Table, unused: dict[int, object]) -> list[object]:
    """The headings that speak of a cost and stand over numbers, unlike "cost centre"."""
    return [
        heading
        for at, heading in unused.items()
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
