"""Names for states and actions, and the way back from a name to a number."""

from __future__ import annotations

import difflib
import math
import sys
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import zip_longest
from numbers import Integral, Real
from typing import Any

from gym_dp.model.errors import ModelError
from gym_dp.model.floats import FloatValues

LONGEST_LABEL_SHOWN = 100
# Diagonals are written as the keys of a number pad.
_PLAIN_MARKS = dict(zip("↑→↓←↗↘↙↖·×", "^>v<9317.x", strict=True)) | {"±": "+/-"}


class Names:
    """The states or the actions of one model: how many there are, and their labels if they have any."""

    grid_width: int | None = None
    """Of a grid whose states have no labels. There (row, column) names a state wherever a label would."""

    def __init__(self, kind: str, count: int, labels: Sequence[Hashable] | None = None) -> None:
        self.kind = kind
        self.count = count
        self.labels: tuple[Hashable, ...] | None = None
        if labels is None:
            return
        self.labels = tuple(labels.tolist() if hasattr(labels, "tolist") else labels)
        if len(self.labels) != count:
            raise ModelError(f"there are {count} {kind}s but {len(self.labels)} {kind} labels")
        try:
            distinct = len(self._numbers)
        except TypeError as error:
            raise ModelError(f"the {kind} labels hold an {error}; use tuples") from None
        if distinct != count:
            twice = next(label for at, label in enumerate(self.labels) if self._numbers[label] != at)
            raise ModelError(f"two {kind}s have the label {quoted(twice)}")

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.labels or ())}

    @cached_property
    def _some_look_like_numbers(self) -> bool:
        plain = (label for label in self.labels or () if not isinstance(label, tuple))
        return any(str(label).lstrip("-").replace(".", "", 1).isdecimal() for label in plain)

    @cached_property
    def _numbers_by_text(self) -> dict[str, int]:
        return {str(label): number for number, label in enumerate(self.labels or ())}

    @cached_property
    def _floats_by_part(self) -> list[FloatValues]:
        labels = (label if isinstance(label, tuple) else (label,) for label in self.labels or ())
        return [FloatValues(values) for values in zip_longest(*labels)]

    def has(self, label: object) -> bool:
        """Whether this is one of the labels."""
        return isinstance(label, Hashable) and label in self._numbers

    def number_by_text(self, label: object) -> int | None:
        """The number of the one label that is written in the same way, if there is one."""
        if self.labels is None:
            written = isinstance(label, str) and label.isdecimal() and len(label) < 20
            return number if written and (number := int(str(label))) < self.count else None
        return self._numbers_by_text.get(str(label)) if len(self._numbers_by_text) == self.count else None

    def on_grid(self, width: int) -> Names:
        if width == self.grid_width:
            return self
        names = Names(self.kind, self.count)
        names.grid_width = width
        return names

    def number_by_cell(self, cell: Any) -> int | None:
        """The number of a grid's (row, column); None if this is no such pair, or lies off the grid."""
        is_pair = isinstance(cell, tuple) and len(cell) == 2
        if self.grid_width is None or not (is_pair and all(isinstance(at, Integral) for at in cell)):
            return None
        number = int(cell[0]) * self.grid_width + int(cell[1])
        return number if 0 <= cell[1] < self.grid_width and 0 <= number < self.count else None

    def label(self, number: int) -> Hashable:
        """The label, or the number itself where there are no labels."""
        return int(number) if self.labels is None else self.labels[number]

    def show(self, number: int) -> str:
        """The label as an error message writes it."""
        return quoted(self.label(number))

    def number(self, label: Hashable) -> int:
        """The number of a label. A plain number stands for itself unless it could be taken for a label."""
        if not isinstance(label, Hashable):
            raise ModelError(f"{label!r:.80} cannot be a {self.kind}, since it is not hashable; use a tuple")
        if label in self._numbers:
            return self._numbers[label]
        if isinstance(label, Integral):
            if str(label) in self._numbers:
                return self._numbers[str(label)]
            if 0 <= int(label) < self.count and not self._some_look_like_numbers:
                return int(label)
        parts = label if isinstance(label, tuple) else (label,)
        meant = tuple(map(FloatValues.meant_by, self._floats_by_part, parts))
        if len(meant) == len(parts) > 0 and (near := meant if parts is label else meant[0]) in self._numbers:
            return self._numbers[near]
        if (number := self.number_by_cell(label)) is not None:
            return number
        if self.labels is None:
            known = f"0 to {self.count - 1}"
            if self.grid_width and isinstance(label, tuple):
                known += f", or as (row, column), (0, 0) to {divmod(self.count - 1, self.grid_width)}"
            raise ModelError(f"there is no {self.kind} {quoted(label)}: they are {known}")
        raise ModelError(f"there is no {self.kind} {quoted(label)}{suggestion(label, self.labels)}")


def rounded(label: Any) -> Any:
    """Without the last digits of its floats, so that 0.30000000000000004 of `np.linspace` is 0.3."""
    if isinstance(label, float):
        return float(f"{label:.14g}")
    return tuple(map(rounded, label)) if type(label) is tuple else label


def quoted(label: object) -> str:
    """A label for a message: text in double quotes with control characters escaped, the rest as it is."""
    text = str(label)
    if len(text) > LONGEST_LABEL_SHOWN:
        text = text[:LONGEST_LABEL_SHOWN] + "..."
    return f'"{repr(text)[1:-1]}"' if isinstance(label, str) else printable(text)


def printable(label: object) -> str:
    """A label as text that cannot move the cursor or recolour a terminal."""
    if (text := str(rounded(label))).isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def for_output(text: str) -> str:
    """Text that `print` can write in the encoding of standard output, such as cp1252 on Windows."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    missing = {
        ord(mark): plain for mark, plain in _PLAIN_MARKS.items() if not mark.encode(encoding, "ignore")
    }
    return text.translate(missing).encode(encoding, "backslashreplace").decode(encoding)


def suggestion(wrong: object, known: Sequence[Any]) -> str:
    """A clause that offers the known name that is closest, if any is close; otherwise nothing."""
    if (found := nearest(wrong, known)) is not None:
        return f"; the nearest is {printable(found)}"
    nearby = {str(name)[:LONGEST_LABEL_SHOWN]: name for name in known[:10_000]}
    close = difflib.get_close_matches(str(wrong)[:LONGEST_LABEL_SHOWN], nearby, n=1)
    return f"; did you mean {quoted(nearby[close[0]])}?" if close else ""


def nearest(wrong: object, known: Sequence[Any]) -> Hashable | None:
    """Of the labels that differ from this one only where they hold floats, the one that differs least."""
    parts = wrong if isinstance(wrong, tuple) else (wrong,)
    if not any(isinstance(part, Real) for part in parts):
        return None

    def distance(label: Any) -> float:
        own = label if isinstance(label, tuple) else (label,)
        if len(own) != len(parts):
            return math.inf
        return sum(
            abs(one - float(other)) if isinstance(one, float) and isinstance(other, Real) else math.inf
            for one, other in zip(own, parts, strict=True)
            if one != other
        )

    found: Hashable = min(known, key=distance, default=None)
    return found if found is not None and distance(found) < math.inf else None


def in_natural_order(labels: Iterable[Hashable]) -> list[Hashable]:
    """Distinct labels in order of first appearance, or in numeric order if all are whole numbers.

    States called 0 to n - 1 thus get their own numbers, in whatever order they were met.
    """
    distinct = list(dict.fromkeys(labels))
    if all(type(label) is int for label in distinct):
        return sorted(distinct)  # type: ignore[type-var]
    if all(str(label).removeprefix("-").isdecimal() and len(str(label)) < 20 for label in distinct):
        distinct.sort(key=lambda label: int(str(label)))
    return distinct


def counts_up(labels: Iterable[Hashable]) -> bool:
    """Whether these are just the numbers 0, 1, 2, ..., so that no labels are needed."""
    listed = list(labels)
    return listed == list(range(len(listed)))
