"""The gamma that a table states: in a column, above the header, or beside the table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest

from gym_dp.formats.maps.lines import NUMBER, PADDING, parse_number
from gym_dp.formats.tables.headings import Chosen, column_name, is_discount, positions
from gym_dp.formats.tables.numbers import numbers
from gym_dp.formats.tables.table import Column, Table
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.model.outline import checked_gamma

_DOUBT = "could be gamma, a rate of interest or a cut in a price"
_SAY = 'If it is the model\'s, write "gamma: {}" above the header; if not, pass columns={{"gamma": None}}'


def read_gamma(table: Table, column: Column | None, chosen: Chosen, given: float | None) -> float | None:
    """The `given` gamma, or else the table's. A doubtful one is refused, unless there is a clear one."""
    gamma, column = None, None if column is None else column.only(~column.empty())
    has_column = column is not None and len(column.codes) > 0
    is_settled = given is not None or "gamma" in chosen or has_column or sets_gamma(table, chosen)
    for place, name, value, is_clear in _settings(table, chosen):
        if not is_clear:
            if not is_settled and re.fullmatch(NUMBER, value) and 0 <= parse_number(value) < 1:
                doubt = f", which {_DOUBT}" if is_discount(name) else " in a note"
                raise ModelError(f"{place}: {quoted(name)} is {value}{doubt}. {_SAY.format(value)}")
            continue
        try:
            earlier, gamma = gamma, checked_gamma(parse_number(value))
        except ValueError:
            raise ModelError(
                f"{place}: gamma is {quoted(value)}, but must be only a number from 0 to 1"
            ) from None
        if earlier not in (None, gamma):
            raise ModelError(f"{place}: gamma is {value}, {_differs(earlier)}")
    if column is not None and has_column:
        (written,) = numbers(table, [column])
        gamma = float(written[0]) if gamma is None else gamma
        if (written != gamma).any():
            column.refuse(written != gamma, f", {_differs(gamma)}")
    if not is_settled:
        _check_discount_columns(table, chosen)
    return gamma if given is None else given


def sets_gamma(table: Table, chosen: Chosen) -> bool:
    """Whether gamma is written above the header or beside the table."""
    return any(is_clear for *_, is_clear in _settings(table, chosen))


def _differs(earlier: float | None) -> str:
    return f"but it was {earlier:g} before, and a model has one discount"


def _settings(table: Table, chosen: Chosen) -> Iterator[tuple[str, str, str, bool]]:
    """The place, the name and the value of each, and whether it can only be meant as the model's gamma."""
    for line, text, is_title in _notes(table, chosen):
        name, _, value = re.sub(r"[\s:=,;|\"]+(?=[\d.])", "\0", text[:200], count=1).partition("\0")
        name, value = name.strip(PADDING + '|"'), value.strip(PADDING + "|")
        is_gamma = column_name(name) == "gamma"
        if value and (is_gamma or is_discount(name)):
            # A sheet has its settings wherever there is room. A text file's other columns are only notes.
            is_clear = is_gamma and (is_title or table.separator == "")
            yield f"{table.source}, {table.unit} {line}", name, value, is_clear


def _notes(table: Table, chosen: Chosen) -> Iterator[tuple[int, str, bool]]:
    """Each title, and each cell outside the table together with the next one."""
    for line, title in enumerate(table.titles, 1):
        yield line, title, True
    header = len(table.titles) + 1
    headings = table.top[header - 1] if table.top else []
    used = {at for name, ats in positions(headings, chosen).items() for at in ats if name != "gamma"}
    gaps = [at for at, heading in enumerate([*headings, ""]) if not heading]
    end = next(at for at in gaps if at > max(used, default=-1))
    for line, row in enumerate(table.top, 1):
        for at, (cell, after) in enumerate(zip_longest(row, row[1:], fillvalue="")):
            is_outside = at not in used and (at >= end or at in gaps or at + 1 in gaps or line == header)
            if cell and (line < header or (is_outside and at + 1 not in used)):
                yield line, cell if re.search(r"\d", cell) else f"{cell} {after}", False


def _check_discount_columns(table: Table, chosen: Chosen) -> None:
    """Only one number from 0 to 1, in as many rows as it likes, could be gamma."""
    for at, heading in enumerate(table.headings):
        if is_discount(heading) and heading not in chosen.values():
            column = Column.read(table, at, str(heading))
            try:
                written = set(numbers(table, [column.only(~column.empty())])[0].tolist())
            except ModelError:
                continue
            if len(written) == 1 and 0 < (number := written.pop()) < 1:
                raise ModelError(
                    f"{table.source}: the column {quoted(heading)} holds {number:g}, which {_DOUBT}. Pass "
                    f'columns={{"gamma": {quoted(heading)}}} if it is gamma, or columns={{"gamma": None}}'
                )
