"""Finding the table in an Excel workbook."""

from __future__ import annotations

import posixpath
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.utils.cell import range_boundaries

from gym_dp.formats.tables.cells import label_in
from gym_dp.formats.tables.header import MOST_LINES_ABOVE_HEADER, TOP_ROWS, named_columns, no_header
from gym_dp.formats.tables.headings import Chosen, column_name, positions
from gym_dp.formats.tables.table import Table
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted

MOST_UNPACKED_BYTES = 64 * 2**20
MOST_SHEETS = 1000
MOST_ROWS = 2**20
MOST_COLUMNS = 1000
MOST_CELLS = 20_000_000
_AS_CSV = 'save the sheet as "CSV UTF-8"'
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NOT_PLAIN = re.compile(rb"""mergeCell|[<:]f[ >/]|t=["']e["']""")


class _Header(NamedTuple):
    sheet: Any
    named: set[str]
    rows: list[list[Any]]
    """From the top of the sheet down to the header."""


def read_workbook(path: Path, chosen: Chosen, sheet: str | int | None, decimal: str | None) -> Table:
    """The table on the given sheet, or on the only one that has one."""
    with _opened(path) as (book, archive):
        header = _find_sheet(path, book.worksheets, chosen, sheet)
        *titles, headings = header.rows
        source = f"{path}, sheet {quoted(header.sheet.title)}"
        numbers, cells = _cells(source, header.sheet, len(header.rows) + 1, len(headings))
        used = sorted(at for ats in positions(headings, chosen).values() for at in ats)
        top = [list(map(str, row)) for row in _top_rows(header.sheet, TOP_ROWS)]
        # The reader that streams a sheet tells neither of merged cells nor of formulas that have no result.
        book_xml, xml = _xml_of(archive, header.sheet.title)
        if _NOT_PLAIN.search(xml):
            elements = ElementTree.fromstring(xml)
            never_opened = b'fullCalcOnLoad="1"' in book_xml
            _check_results(source, elements, top, len(titles), used, never_opened)
            _fill_merged(elements, numbers, cells, used)
    lines = [" ".join(row).strip() for row in top[: len(titles)]]
    frame = pd.DataFrame(cells, dtype=object)
    return Table(frame, headings, source, "row", numbers.__getitem__, _tidy, decimal, "", lines, top)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, zipfile.ZipFile]]:
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions that it drops.
        try:
            archive = zipfile.ZipFile(file)
            if (size := sum(part.file_size for part in archive.infolist())) > MOST_UNPACKED_BYTES:
                raise ModelError(
                    f"{path} unpacks to {size:,} bytes, but a workbook has at most "
                    f"{MOST_UNPACKED_BYTES:,}; {_AS_CSV}"
                )
            yield openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False), archive
        except (ModelError, MemoryError):
            raise
        except Exception as error:  # A damaged workbook raises errors of a dozen unrelated kinds.
            raise ModelError(
                f"{path} is not a workbook, or is damaged or has a password ({error!r:.100}); {_AS_CSV}"
            ) from None


def _xml_of(archive: zipfile.ZipFile, title: str) -> tuple[bytes, bytes]:
    """That of the workbook and of one sheet. Programs name these parts as they like, and link to them."""
    book = _linked(archive, "", "Type", f"{_LINKS}/officeDocument")
    sheets = ElementTree.fromstring(book_xml := archive.read(book)).iterfind("{*}sheets/{*}sheet")
    link = next(sheet.attrib[f"{{{_LINKS}}}id"] for sheet in sheets if sheet.get("name") == title)
    return book_xml, archive.read(_linked(archive, book, "Id", link))


def _linked(archive: zipfile.ZipFile, part: str, key: str, value: str) -> str:
    folder, name = posixpath.split(part)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    target = next(link.attrib["Target"] for link in links if link.get(key) == value)
    return posixpath.normpath(posixpath.join(folder, target)).lstrip("/")


def _find_sheet(path: Path, sheets: list[Any], chosen: Chosen, wanted: str | int | None) -> _Header:
    def listed(sheets: list[Any]) -> str:
        return ", ".join(quoted(sheet.title) for sheet in sheets[:20])

    if wanted is None:
        candidates = [sheet for sheet in sheets[:MOST_SHEETS] if sheet.sheet_state == "visible"]
    else:
        candidates = [sheet for sheet in sheets if sheet.title.casefold() == str(wanted).casefold()]
        if not candidates and type(wanted) is int and 0 <= wanted < len(sheets):
            candidates = [sheets[wanted]]
        if not candidates:
            raise ModelError(f"{path} has no sheet {quoted(wanted)}; it has {listed(sheets)}")
    headers = [header for sheet in candidates if len((header := _header(sheet, chosen)).named) > 1]
    if not headers:
        raise no_header(f"{path}, sheet{'s' * (len(candidates) > 1)} {listed(candidates)},", "rows", "")
    tables = [header for header in headers if header.named >= {"state", "action", "next_state"}] or headers
    if len(tables) > 1:
        raise ModelError(
            f"{path} has a table on each of the sheets {listed([header.sheet for header in tables])}; choose "
            f"one, as with sheet={quoted(tables[0].sheet.title)}"
        )
    return tables[0]


def _header(sheet: Any, chosen: Chosen) -> _Header:
    """The first of the top rows that names most columns."""
    sheet.reset_dimensions()  # Programs misstate a sheet's size.
    rows, best = [], _Header(sheet, set(), [])
    for row in _top_rows(sheet, MOST_LINES_ABOVE_HEADER + 1):
        rows.append(row)
        if len(named := named_columns(row, chosen)) > len(best.named):
            best = _Header(sheet, named, rows.copy())
    return best


def _top_rows(sheet: Any, count: int) -> Iterator[list[Any]]:
    for cells in sheet.iter_rows(max_row=count, values_only=True):
        row = ["" if cell is None else _tidy(cell) for cell in cells[:MOST_COLUMNS]]
        while row and row[-1] == "":
            row.pop()
        yield row


def _cells(source: str, sheet: Any, first_row: int, width: int) -> tuple[list[int], Any]:
    """The numbers and the cells of the rows that are not blank."""
    numbers, rows, most = [], [], min(MOST_ROWS, MOST_CELLS // width)
    for number, row in enumerate(
        sheet.iter_rows(min_row=first_row, max_col=width, values_only=True), first_row
    ):
        if number > most:
            raise ModelError(f"{source} has over {most:,} rows of {width:,} cells; {_AS_CSV}")
        if row.count(None) < len(row):
            numbers.append(number)
            # As text, or a column could not tell TRUE from 1.
            rows.append([str(cell).upper() if type(cell) is bool else cell for cell in row])
    return numbers, np.array(rows, object).reshape(-1, width)


def _tidy(cell: Any) -> Any:
    """Numbers stay as they are, since their decimal mark is not in doubt."""
    if isinstance(cell, int | float):
        return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell
    return label_in(str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell))


def _check_results(
    source: str,
    sheet: ElementTree.Element,
    top: list[list[str]],
    titles: int,
    used: list[int],
    never_opened: bool,
) -> None:
    named = [
        (row, at)
        for row, cells in enumerate(top, 1)
        for at, cell in enumerate(cells, 1)
        if column_name(cell) == "gamma"
    ]
    gamma_rows, gamma_cells = {row for row, _ in named if row <= titles}, {(row, at + 1) for row, at in named}
    for cell in sheet.iterfind("{*}sheetData/{*}row/{*}c[@r]"):
        result, kind, place = cell.findtext("{*}v"), cell.get("t"), cell.attrib["r"]
        # A program that writes formulas leaves out their results, or puts 0 for each.
        unknown = (not result and kind not in ("str", "inlineStr")) or (never_opened and result == "0")
        if kind == "e" or (unknown and cell.find("{*}f") is not None):
            column, row, *_ = range_boundaries(place)
            if row in gamma_rows or (row, column) in gamma_cells or (row > titles + 1 and column - 1 in used):
                problem = (
                    f"shows the error {quoted(result)}; mend its formula"
                    if kind == "e"
                    else (
                        "holds a formula that was never worked out; recalculate and save the "
                        "workbook in a spreadsheet program"
                    )
                )
                raise ModelError(f"{source}, cell {place} {problem}")


def _fill_merged(sheet: ElementTree.Element, numbers: list[int], cells: Any, used: list[int]) -> None:
    """A cell that is merged down several rows counts in each."""
    filled_to = dict.fromkeys(used, 0)
    ranges = (
        range_boundaries(merged.attrib["ref"]) for merged in sheet.iterfind("{*}mergeCells/{*}mergeCell")
    )
    for left, top, _, bottom in sorted(ranges):
        begin, end = bisect_left(numbers, top), bisect_right(numbers, bottom)
        if left - 1 in filled_to and filled_to[left - 1] <= begin < end and numbers[begin] == top:
            cells[begin:end, left - 1] = cells[begin, left - 1]
            filled_to[left - 1] = end
