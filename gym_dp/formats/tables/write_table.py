"""Writing a table in which users' text stays text."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any, BinaryIO

import pandas as pd

from gym_dp.formats.tables.cells import as_text_cell, label_in
from gym_dp.formats.tables.frames import transition_frame
from gym_dp.formats.tables.read_csv import MOST_LINES
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP

if TYPE_CHECKING:
    from gym_dp.engine.solution import Solution

CELLS_AT_ONCE = 4_000_000


def write_table(thing: MDP | Solution, file: BinaryIO, suffix: str) -> None:
    """Write a model's transition table or a solution's policy table."""
    if isinstance(thing, MDP):
        if thing.rows.n_transitions + thing.n_states >= MOST_LINES:
            raise ModelError(f"a table holds at most {MOST_LINES:,} lines; save this model as .npz")
        if thing.event_rate:
            raise ModelError("a table cannot say that a model is in continuous time; save it as .npz")
        _check_distinct_as_text(thing.state_names)
        _check_distinct_as_text(thing.action_names)
        write_frame(transition_frame(thing), file, suffix)
    else:
        write_frame(thing.to_frame(), file, suffix)


def write_frame(frame: pd.DataFrame, file: BinaryIO, suffix: str) -> None:
    """Write any table as `.csv`, `.tsv`, `.xlsx` or `.html`."""
    if suffix == ".xlsx":
        from gym_dp.formats.tables.write_workbook import write_workbook

        write_workbook(frame, file)
        return
    if suffix == ".html":
        _write_page(frame, file)
        return
    safe, is_ascii = {}, True
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            column = column.map(as_text_cell, na_action="ignore")
            is_ascii &= all(str(text).isascii() for text in column.unique())
        safe[as_text_cell(name)] = column
    pd.DataFrame(safe, copy=False).to_csv(
        file,
        index=False,
        sep="\t" if suffix == ".tsv" else ",",
        lineterminator="\r\n",
        # Excel takes a file without a byte-order mark to be in the local code page.
        encoding="utf-8" if is_ascii and "".join(safe).isascii() else "utf-8-sig",
        chunksize=_rows_at_once(frame),
    )


def _rows_at_once(frame: pd.DataFrame) -> int:
    return int(CELLS_AT_ONCE // (frame.shape[1] + 10) + 1)


def _check_distinct_as_text(names: Names) -> None:
    seen: dict[str, Any] = {}
    for label in names.labels or ():
        text = label_in(as_text_cell(label))
        if label is None or not text or text in seen:
            other = f"the {names.kind} {seen[text]!r}" if text in seen else "an empty cell"
            raise ModelError(f"a table could not tell the {names.kind} {label!r} from {other}; save as .npz")
        seen[text] = label


def _write_page(frame: pd.DataFrame, file: BinaryIO) -> None:
    # DataFrame.to_html would round the values and cut long labels short.
    def row(cells: Any, tag: str) -> str:
        texts = (
            "" if cell is None or cell is pd.NA or cell != cell else html.escape(str(cell)) for cell in cells
        )
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>\n"

    top = (
        '<!DOCTYPE html>\n<meta charset="utf-8">\n<title>gym_dp</title>\n'
        "<style>body { font-family: sans-serif } th, td { padding: 0.2em 1em; text-align: left }</style>\n"
    )
    file.write(f"{top}<table>\n{row(frame.columns, 'th')}".encode())
    for begin in range(0, len(frame), step := _rows_at_once(frame)):
        file.writelines(
            row(cells, "td").encode() for cells in frame.iloc[begin : begin + step].to_numpy(object)
        )
    file.write(b"</table>\n")
