"""Writing a table as an Excel workbook in which users' text stays text."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any, BinaryIO

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from gym_dp.model.labels import printable

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 2**20 - 1, 2**14, 2**15 - 1
LARGEST_WHOLE_NUMBER = 10**15
"""A spreadsheet keeps 15 digits."""


def write_workbook(frame: pd.DataFrame, file: BinaryIO) -> None:
    if len(frame) > MOST_ROWS or frame.shape[1] > MOST_COLUMNS:
        raise ValueError(
            f"the table has {len(frame):,} rows and {frame.shape[1]:,} columns, but a sheet holds at most "
            f"{MOST_ROWS:,} and {MOST_COLUMNS:,}; save it as .csv"
        )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("policy")
    sheet.freeze_panes = "A2"
    for column, (heading, top) in enumerate(frame.head(100).items(), 1):
        longest = max(map(len, [str(heading), *(text for text in top if isinstance(text, str))]))
        sheet.column_dimensions[get_column_letter(column)].width = min(max(longest + 2, 12), 50)

    def cell(value: Any) -> Any:
        if value is None or value is pd.NA or value != value:
            return None
        if isinstance(value, bool | np.bool_):
            return bool(value)
        if isinstance(value, Integral):
            if abs(int(value)) < LARGEST_WHOLE_NUMBER:
                return int(value)
        elif isinstance(value, Real) and math.isfinite(value):
            return float(value)
        if len(text := printable(value)) > LONGEST_TEXT:
            raise ValueError(
                f"a label has {len(text):,} letters, too many for a sheet; save the table as .csv"
            )
        written = WriteOnlyCell(sheet, text)
        # Otherwise "=1+1" would be a formula, now or once somebody edits the cell.
        written.data_type, written.quotePrefix = "s", True
        return written

    sheet.append(list(map(cell, frame.columns)))
    for row in frame.itertuples(index=False, name=None):
        sheet.append(list(map(cell, row)))
    book.save(file)
