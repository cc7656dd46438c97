"""The header of a table in a file."""

from __future__ import annotations

from collections.abc import Sequence

from gym_dp.formats.tables.headings import REQUIRED, Chosen, positions
from gym_dp.model.errors import ModelError

MOST_LINES_ABOVE_HEADER = 100
TOP_ROWS = 200
"""So many of the first rows are searched for a setting beside the table."""


def named_columns(cells: Sequence[object], chosen: Chosen) -> set[str]:
    """The header is the line that has most of these."""
    return positions(cells, chosen).keys() & {*REQUIRED, *chosen}


def no_header(source: str, units: str, manner: str, otherwise: str = "") -> ModelError:
    return ModelError(
        f"{source} has no header: one of its first {MOST_LINES_ABOVE_HEADER} {units} must name the columns "
        f"{', '.join(REQUIRED)}{manner}. If it calls them otherwise, "
        f'pass columns={{"state": "from", ...}}{otherwise}'
    )
