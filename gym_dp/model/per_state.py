"""The one way in which anything given per state is read: policies, starts, values and heuristics.

An array or a list goes by number. A dict, a Series, a DataFrame or another model's solution goes by label,
and a function is asked about each state.
"""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.numerics.arrays import Flags, Integers


class Entries(NamedTuple):
    """What was given for some of the states."""

    states: Integers
    entries: list[Any]


def read_entries(
    given: Any, states: Names, terminal: Flags, column: str, shown: Callable[[int], Any] | None = None
) -> Entries | None:
    """The entries of what goes by label or is asked; None for what goes by number.

    Of a DataFrame's columns it takes the one called `column`, or the only one, or else whole rows as dicts.
    A function is given each state that is not terminal: its label, or what `shown` makes of its number.
    """
    if is_frame(given):
        given = _by_state(given, column)
    if is_labelled(given):
        items = list(given.items())
        numbers = np.array([number_of(states, label) for label, _ in items], np.int64)
        if len(np.unique(numbers)) < len(numbers):
            raise ModelError(f"state {states.show(int(np.bincount(numbers).argmax()))} is given twice")
        entries = [entry for _, entry in items]
        if not hasattr(given, "__missing__"):
            return Entries(numbers, entries)
        rest, given = np.setdiff1d(np.flatnonzero(~terminal), numbers), copy.copy(given)  # Asking adds keys.
        return Entries(np.append(numbers, rest), entries + [given[states.label(at)] for at in rest.tolist()])
    if callable(given):
        asked, show = np.flatnonzero(~terminal), shown or states.label
        return Entries(asked, [given(show(state)) for state in asked.tolist()])
    return None


def is_frame(given: Any) -> bool:
    return "pandas" in sys.modules and isinstance(given, sys.modules["pandas"].DataFrame)


def is_labelled(given: Any) -> bool:
    """Whether it is a dict or a Series."""
    return isinstance(given, Mapping) or (
        "pandas" in sys.modules and isinstance(given, sys.modules["pandas"].Series)
    )


def is_blank(entry: Any) -> bool:
    """Whether this is how a table leaves a cell empty."""
    return (
        entry is None
        or (isinstance(entry, float | np.floating) and bool(np.isnan(entry)))
        or ("pandas" in sys.modules and entry is sys.modules["pandas"].NA)
    )


def number_of(names: Names, label: Hashable) -> int:
    """`names.number`, also for a label that a table has turned into text or into a float."""
    if isinstance(label, float | np.floating) and float(label).is_integer() and not names.has(label):
        label = int(label)
    number = None if names.has(label) else names.number_by_text(label)
    return names.number(label) if number is None else number


def numbers_of(names: Names, labels: Iterable[Hashable]) -> Integers:
    return np.array([number_of(names, label) for label in labels], np.int64)


def _by_state(frame: Any, column: str) -> Any:
    headings = {str(heading).strip().casefold(): heading for heading in frame.columns}
    if column == "action" and any(heading.startswith("action with ") for heading in headings):
        raise ModelError("this table depends on the steps left; pass the solution itself")
    # A policy table has the chance of each action as well as the likeliest one.
    prefix = "probability of "
    chances = {name: str(name).removeprefix(prefix) for name in frame if str(name).startswith(prefix)}
    others = [
        key
        for key, name in headings.items()
        if key not in ("action", "value", column) and name not in chances
    ]
    if "state" in headings:
        frame = frame.set_index(headings["state"])
    elif (
        others
        and (chances or column in headings)
        and frame.index.name is None
        and frame.index.dtype.kind == "i"
    ):
        # Such an index is only the rows' positions.
        if len(others) > 1:
            raise ModelError(f"which of the columns {', '.join(others)} holds the states? Call it 'state'")
        frame = frame.set_index(headings[others[0]])
    if chances and column == "action":
        frame = frame[list(chances)].rename(columns=chances)
    elif column in headings:
        return frame[headings[column]]
    elif frame.shape[1] == 1:
        return frame.iloc[:, 0]
    return sys.modules["pandas"].Series(frame.to_dict("records"), frame.index)
