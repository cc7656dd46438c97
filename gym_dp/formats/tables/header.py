"""The header of a table in a file, and the lines above it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from gym_dp.formats.maps.lines import NUMBER, PADDING, parse_number
from gym_dp.formats.tables.cells import bare
from gym_dp.formats.tables.headings import REQUIRED, Chosen, column_name, positions
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.model.outline import checked_gamma

MOST_LINES_ABOVE_HEADER = 100


def named_columns(cells: Sequence[object], chosen: Chosen) -> set[str]:
    """The header is the line that has most of these."""
    return positions(cells, chosen).keys() & {*REQUIRED, *chosen}


def no_header(source: str, units: str, manner: str, otherwise: str = "") -> ModelError:
    return ModelError(
        f"{source} has no header: one of its first {MOST_LINES_ABOVE_HEADER} {units} must name the columns "
        f"{', '.join(REQUIRED)}{manner}. If it calls them otherwise, "
        f'pass columns={{"state": "from", ...}}{otherwise}'
    )


def gamma_above(place: str, titles: Iterable[str]) -> float | None:
    """A line such as "gamma: 0.9" above the header is a setting, as in a map, and no title."""
    for line, title in enumerate(titles, 1):
        name, _, value = re.sub(r"[\s:=,;|\"]+(?=[\d.])", "\0", title[:200], count=1).partition("\0")
        value = value.strip(PADDING + "|")
        # "Discount: 5%" may well be the title of a table about sales.
        if (
            column_name(name) == "gamma"
            and value
            and (bare(name) != "discount" or re.fullmatch(NUMBER, value))
        ):
            try:
                return checked_gamma(parse_number(value))
            except ValueError:
                raise ModelError(
                    f"{place} {line}: gamma is {quoted(value)}, but must be only a number from 0 to 1"
                ) from None
    return None
