"""Telling a file's name from the text of a map."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from os import PathLike, path
from typing import Any, TypeAlias

from gym_dp.envs import arguments
from gym_dp.formats.maps.grid_text import rows_as_text
from gym_dp.formats.maps.lines import Document

Map: TypeAlias = str | PathLike[str] | Iterable[Any]
"""A file, text, or a list of rows."""


def map_document(source: Any, argument: str, symbols: Collection[str] = ()) -> Document:
    """The lines of a file, of some text, or of a list of rows."""
    if isinstance(source, PathLike) or (isinstance(source, str) and _names_a_file(source)):
        return Document.from_file(source, symbols)
    try:
        text = source if isinstance(source, str) else rows_as_text(source)
    except TypeError:
        arguments.refuse(argument, source, "a path, text, or a list of rows")
    return Document.from_text(text, argument, symbols)


def _names_a_file(text: str) -> bool:
    # Unlike Path.is_file, os.path answers for a row that is too long to be a name.
    return "\n" not in text and (re.search(r"[/\\]|\.[a-z]{3,}$", text) is not None or path.isfile(text))  # noqa: PTH113
