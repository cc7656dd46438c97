"""Between the numbers of states or actions and the arrays of axis values that rules work on."""

from __future__ import annotations

import keyword
from collections import namedtuple
from collections.abc import Iterable, Mapping, Sized
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.axes import Axis, AxisNames
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.numerics.arrays import Integers
from gym_dp.numerics.jit import kernel

MOST_COMBINATIONS = 50_000_000
OFF_THE_AXES = -1
NEARNESS = 1e-9
"""A computed value counts as a point of an axis within this share of the axis's smallest gap."""


class Grid:
    """The product of named axes. A plain sequence is one axis, whose values the rules get as they are."""

    def __init__(self, kind: str, given: Mapping[str, Iterable[Any]] | Iterable[Any]) -> None:
        named = dict(given) if isinstance(given, Mapping) else {kind: given}
        if not named:
            raise ModelError(f"the {kind}s need at least one axis")
        self.names = AxisNames(kind, tuple(_axis(kind, name, values) for name, values in named.items()))
        if self.names.count > MOST_COMBINATIONS:
            raise ModelError(
                f"the axes make {self.names.count:,} {kind}s, and the limit is {MOST_COMBINATIONS:,}"
            )
        self._scales = [_Scale(axis, named[axis.name]) for axis in self.names.axes]
        self._fields: Any = namedtuple(kind, named) if isinstance(given, Mapping) else None

    def columns(self, numbers: Integers) -> list[NDArray[Any]]:
        """The value on each axis of the states or actions with these numbers."""
        positions = np.unravel_index(numbers, [len(scale.values) for scale in self._scales])
        return [scale.values[at] for scale, at in zip(self._scales, positions, strict=True)]

    def packed(self, columns: Iterable[NDArray[Any]]) -> Any:
        return next(iter(columns)) if self._fields is None else self._fields(*columns)

    def unpacked(self, given: Any) -> tuple[Any, ...]:
        """One array or value for each axis, from a tuple or a dict of them, or from the only one."""
        names = [axis.name for axis in self.names.axes]
        if given is None:  # An ending may lead nowhere.
            return (None,) * len(names)
        if set(getattr(given, "_fields", ())) & set(names):
            given = given._asdict()
        if isinstance(given, Mapping):
            if set(given) != set(names):
                raise ModelError(
                    f"chance gave a next state with the parts {', '.join(map(str, given))}, "
                    f"but the axes are {', '.join(names)}"
                )
            return tuple(given[name] for name in names)
        parts = tuple(given) if isinstance(given, tuple | list) else (given,)
        if len(parts) != len(names):
            raise ModelError(
                f"chance gave a next state of {len(parts)} parts, but must give a tuple, one for each axis: "
                + ", ".join(names)
            )
        return parts

    def number(self, parts: tuple[Any, ...], numbers: Integers) -> None:
        """Fill in the numbers of these states; `OFF_THE_AXES` where there is none."""
        numbers[:] = 0
        for scale, part in zip(self._scales, parts, strict=True):
            positions, first = scale.positions(np.asarray(part))
            if positions.shape != numbers.shape:
                positions = np.broadcast_to(positions, numbers.shape).copy()
            _add_axis(numbers, np.ascontiguousarray(positions, np.int64), first, len(scale.values))

    def nearest(self, parts: tuple[Any, ...]) -> Any:
        """The numbers of the nearest states, axis by axis."""
        places = [scale.nearest(np.asarray(part)) for scale, part in zip(self._scales, parts, strict=True)]
        return np.ravel_multi_index(places, [len(scale.values) for scale in self._scales])


@kernel
def _add_axis(numbers: Integers, positions: Integers, first: int, size: int) -> None:
    for at in range(len(numbers)):
        position = positions[at] - first
        valid = (numbers[at] >= 0) & (position >= 0) & (position < size)
        numbers[at] = numbers[at] * size + position if valid else OFF_THE_AXES


def _axis(kind: str, name: str, values: Any) -> Axis:
    if (
        not isinstance(name, str)
        or not name.isidentifier()
        or keyword.iskeyword(name)
        or name.startswith("_")
    ):
        raise ModelError(
            f"an axis is called {name!r}, but rules read it as {kind}.name, so it must be a Python name"
        )
    if isinstance(values, str | set | frozenset) or not isinstance(values, Sized) or not len(values):
        raise ModelError(f"the axis {name} is {values!r:.60}, but must list its values, as range(10) does")
    if len(values) > MOST_COMBINATIONS:
        raise ModelError(
            f"the axis {name} has {len(values):,} values, and the limit is {MOST_COMBINATIONS:,}"
        )
    listed = values.tolist() if hasattr(values, "tolist") else list(values)  # type: ignore[call-overload]
    plain = tuple(value.item() if isinstance(value, np.generic) else value for value in listed)
    Names(f"{name} value", len(plain), plain)  # It refuses a value that comes twice.
    if any(value != value for value in plain):
        raise ModelError(f"the axis {name} holds NaN")
    return Axis(name, plain)


class _Scale:
    """One axis as an array, and the way from values back to positions."""

    def __init__(self, axis: Axis, given: Any) -> None:
        self._is_numeric = all(isinstance(value, Real) for value in axis.values)
        uniform = self._is_numeric or all(isinstance(value, str) for value in axis.values)
        self.values = np.array(axis.values) if uniform else np.fromiter(axis.values, object, len(axis.values))
        self._counts_up = self.values.dtype.kind == "i" and bool((np.diff(self.values) == 1).all())
        self._position = {} if self._is_numeric else {value: at for at, value in enumerate(axis.values)}
        if self._is_numeric:
            self._order = np.argsort(self.values)
            points = self.values[self._order].astype(np.float64)
            self._midpoints = (points[1:] + points[:-1]) / 2
            self._gap = float(np.diff(points).min(initial=1.0))
            self._largest = float(np.abs(points[np.isfinite(points)]).max(initial=0.0))
            self._rounding = _short_rounding(np.asarray(next(iter(given))))

    def positions(self, values: NDArray[Any]) -> tuple[NDArray[Any], int]:
        """The position of each value, plus a number that the caller is to take off."""
        if self._counts_up and values.dtype.kind in "iub":
            return values, int(self.values[0])
        if self._is_numeric and values.dtype.kind in "iubf":
            points = self.values[nearest := self.nearest(values)].astype(np.float64)
            rounding = max(self._rounding, _short_rounding(values))
            slack = max(NEARNESS * self._gap, min(4 * rounding * self._largest, self._gap / 100))
            is_near = np.abs(points - values) <= slack + max(rounding, 1e-15) * np.abs(points)
            return np.where(is_near | (points == values), nearest, OFF_THE_AXES), 0
        found = [self._position.get(value, OFF_THE_AXES) for value in values.ravel().tolist()]
        return np.reshape(np.array(found, np.int64), values.shape), 0

    def nearest(self, values: NDArray[Any]) -> NDArray[Any]:
        """The positions of the nearest points. Text that is not on the axis gets the first."""
        if self._is_numeric and values.dtype.kind in "iubf":
            return np.asarray(self._order[np.searchsorted(self._midpoints, values)])
        return np.asarray(np.maximum(self.positions(values)[0], 0))


def _short_rounding(values: NDArray[Any]) -> float:
    """What a sum or two can cost floats of fewer than 64 bits, as a share of their size; 0 for the rest."""
    return 2 * float(np.finfo(values.dtype).eps) if values.dtype.kind == "f" and values.itemsize < 8 else 0.0
