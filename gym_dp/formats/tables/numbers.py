"""The numbers in a table's columns, whichever decimal mark they are written with."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real

import numpy as np

from gym_dp.formats.tables.cells import readings
from gym_dp.formats.tables.table import Column, Table
from gym_dp.numerics.arrays import Floats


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
