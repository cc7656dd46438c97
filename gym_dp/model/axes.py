"""States or actions that are every combination of some named quantities."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable
from functools import cached_property
from operator import contains
from typing import Any, NamedTuple

from gym_dp.model.errors import ModelError
from gym_dp.model.floats import FloatValues
from gym_dp.model.labels import (
    Names,
    counts_up,
    nearest,
    printable,
    quoted,
    suggestion,
)


class Axis(NamedTuple):
    name: str
    values: tuple[Any, ...]


class AxisNames(Names):
    """Numbered row by row. A label is the tuple of the axes' values, or the value itself on a single axis.

    The labels are listed only if somebody asks for all of them.
    """

    def __init__(self, kind: str, axes: tuple[Axis, ...]) -> None:
        self.kind, self.axes = kind, tuple(Axis(*axis) for axis in axes)
        self.count = math.prod(len(axis.values) for axis in self.axes)

    @cached_property
    def labels(self) -> tuple[Hashable, ...] | None:  # type: ignore[override]
        if len(self.axes) > 1:
            return tuple(itertools.product(*(axis.values for axis in self.axes)))
        return None if counts_up(self.axes[0].values) else self.axes[0].values

    @cached_property
    def _positions(self) -> list[dict[Hashable, int]]:
        return [{value: at for at, value in enumerate(axis.values)} for axis in self.axes]

    @cached_property
    def _floats_by_part(self) -> list[FloatValues]:
        return [FloatValues(axis.values) for axis in self.axes]

    def has(self, label: object) -> bool:
        if len(self.axes) == 1:
            return super().has(label)
        is_whole = isinstance(label, tuple) and len(label) == len(self.axes)
        return is_whole and all(map(contains, self._positions, label))  # type: ignore[call-overload]

    def label(self, number: int) -> Hashable:
        values: list[Hashable] = []
        for axis in reversed(self.axes):
            number, at = divmod(int(number), len(axis.values))
            values.insert(0, axis.values[at])
        return tuple(values) if len(values) > 1 else values[0]

    def number(self, label: Hashable) -> int:
        if not (isinstance(label, tuple) and len(label) == len(self.axes) > 1):
            return super().number(label)
        number = 0
        for axis, positions, floats, value in zip(
            self.axes, self._positions, self._floats_by_part, label, strict=True
        ):
            at = None
            if isinstance(value, Hashable):
                at = positions[value] if value in positions else positions.get(floats.meant_by(value))
            if at is None:
                raise ModelError(
                    f"there is no {self.kind} {quoted(label)}: {printable(axis.name)} has no value "
                    f"{quoted(value)}{self._nearest_clause(label) or suggestion(value, axis.values)}"
                )
            number = number * len(axis.values) + at
        return number

    def _nearest_clause(self, label: tuple[Any, ...]) -> str:
        """Offers the whole label, if moving along the axes of floats is enough to reach one."""
        parts = tuple(
            value if value in axis.values else nearest(value, axis.values)
            for axis, value in zip(self.axes, label, strict=True)
        )
        return "" if None in parts else f"; the nearest {self.kind} is {printable(parts)}"
