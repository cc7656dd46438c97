"""Finding the transition table in a text file, however a spreadsheet saved it."""

from __future__ import annotations

import csv
import io
import re
from itertools import islice
from pathlib import Path

import pandas as pd

from gym_dp.formats.tables.cells import label_in
from gym_dp.formats.tables.frames import MOST_CELLS
from gym_dp.formats.tables.header import MOST_LINES_ABOVE_HEADER, TOP_ROWS, named_columns, no_header
from gym_dp.formats.tables.headings import LOGGED, REQUIRED, Chosen, column_name
from gym_dp.formats.tables.table import Table
from gym_dp.model.errors import ModelError

MOST_BYTES = 2**30
MOST_LINES = 10_000_000
LONGEST_HEADER = 20_000
ROWS_BETWEEN_INTERRUPTS = 100_000
SEPARATORS = ",;\t|"


def read_csv(path: Path, chosen: Chosen, decimal: str | None, encoding: str) -> Table:
    text = _text(path, encoding)
    above, offset, separator, headings = _find_header(path, text, chosen)
    if (lines := text.count("\n")) > MOST_LINES or lines * len(headings) > MOST_CELLS:
        raise ModelError(
            f"{path} has {lines:,} lines of {len(headings):,} cells, but a table holds at most "
            f"{MOST_LINES:,} lines and {MOST_CELLS:,} cells; use dp.MDP.from_arrays for a larger model"
        )
    _check_last_line(path, text, separator, headings)
    frame = _cells(path, text[offset:], separator, len(headings), above)
    titles = text[:offset].split("\n")[:-1]
    rows = [*[[]] * above, headings, *frame.iloc[:TOP_ROWS].to_numpy().tolist()]
    top = [[cell.strip() for cell in row] for row in rows]
    has_quotes = '"' in text
    del text

    def line_of(row: int) -> int:
        breaks = "".join(frame.iloc[:row].to_numpy().ravel()).count("\n") if has_quotes else 0
        return above + 2 + row + breaks

    table = Table(frame, headings, str(path), "line", line_of, label_in, decimal, separator, titles, top)
    if (overflowing := frame.iloc[:, -1].to_numpy() != "").any():
        raise _too_many_cells(path, line_of(int(overflowing.argmax())), separator)
    return table


def _text(path: Path, encoding: str) -> str:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise ModelError(f"{path} has {size:,} bytes, but a table has at most {MOST_BYTES:,}")
    advice = 'save it as "CSV UTF-8", or name its encoding, as in encoding="cp1252" or encoding="utf-16"'
    try:
        text = path.read_text(encoding)
    except UnicodeError:
        raise ModelError(f"{path} is not {encoding.removesuffix('-sig').upper()} text: {advice}") from None
    except LookupError:
        raise ValueError(f"there is no text encoding called {encoding!r}") from None
    if "\0" in text:  # pandas would cut the cell short there.
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ModelError(
            f"{path}, line {line} holds a NUL character, so the file is not plain text: {advice}"
        )
    if not text or text.isspace():
        raise ModelError(f"{path} is empty")
    return text


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), [])


def _find_header(path: Path, text: str, chosen: Chosen) -> tuple[int, int, str, list[str]]:
    """The lines and the characters above the line that names most columns, its separator and its cells."""
    most, header = 1, None
    for above, line in enumerate(islice(re.finditer(".*\n?", text), MOST_LINES_ABOVE_HEADER + 1)):
        for separator in SEPARATORS:
            headings = _split(line[0], separator)
            if (named := len(named_columns(headings, chosen))) > most:
                most, header = named, (above, line.start(), separator, headings)
        if most >= len(REQUIRED):
            break
    if header is None:
        manner = ", with commas, semicolons or tabs between them"
        raise no_header(str(path), "lines", manner, ". If it is a map, end its name in .txt")
    return header


def _check_last_line(path: Path, text: str, separator: str, headings: list[str]) -> None:
    """An unfinished last line may have lost digits as well as cells, and still read as a transition."""
    end = text.rfind("\n")
    before, last = (
        _split(line, separator) for line in (text[text.rfind("\n", 0, end) + 1 : end], text[end + 1 :])
    )
    lost = headings[len(last) : len(before)]
    needed = REQUIRED if "probability" in named_columns(headings, {}) else LOGGED
    if len(last) >= len(needed) and "terminated" in map(column_name, lost):
        line = text.count("\n") + 1
        raise ModelError(f"{path}, line {line} stops before its last cell: the file seems to be cut off")


def _cells(path: Path, text: str, separator: str, width: int, above: int) -> pd.DataFrame:
    """The rows under the header, as text. One spare column takes what a trailing separator adds."""
    try:
        chunks = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(width + 1),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=ROWS_BETWEEN_INTERRUPTS,
        )
        return pd.concat(list(chunks)).iloc[1:]
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(path, above + int(found[1]), separator) from None
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            line = above + int(found[1]) + 1
            raise ModelError(f"{path}, line {line}: a quotation mark is never closed") from None
        raise ModelError(f"{path} cannot be read as a table: {str(error).strip()}") from None


def _too_many_cells(path: Path, line: int, separator: str) -> ModelError:
    return ModelError(
        f"{path}, line {line} has more cells than the header; put quotation marks around a label or a "
        f"number that holds {separator!r}"
    )
