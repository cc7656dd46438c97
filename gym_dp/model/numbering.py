"""Numbers for the elements of a Gymnasium space, and the way back."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces


@dataclass(frozen=True)
class Numbering:
    """Counts through the elements of a space, its last component fastest. It is plain data.

    >>> hands = Numbering.of(spaces.Tuple([spaces.Discrete(3, start=1), spaces.Discrete(2)]))
    >>> hands.count, hands.number((2, 1)), hands.element(3)
    (6, 3, (2, 1))
    """

    form: str
    """What an element is: "number", "tuple", "array", "nested", or "bins" for real numbers."""
    sizes: tuple[int, ...]
    """How many values, or bins, each component has."""
    low: tuple[float, ...]
    high: tuple[float, ...] = ()
    """Where the last bins end. A value beyond either end falls into the outermost bin."""
    dtype: str | None = field(default=None, compare=False)
    """Of an array, since its space accepts no other."""
    edges: tuple[tuple[float, ...], ...] = ()
    """For bins of unequal width: where each component's bins meet."""

    @staticmethod
    def of(space: spaces.Space[Any]) -> Numbering:
        """The numbering of a space that is made of whole numbers."""
        if isinstance(space, spaces.Discrete):
            return Numbering("number", (int(space.n),), (int(space.start),))
        if isinstance(space, spaces.Tuple | spaces.Dict):
            parts = [Numbering.of(part) for part in _parts(space.spaces)]
            flat = isinstance(space, spaces.Tuple) and all(part.form == "number" for part in parts)
            sizes, low = sum((part.sizes for part in parts), ()), sum((part.low for part in parts), ())
            return Numbering("tuple" if flat else "nested", sizes, low)
        if isinstance(space, spaces.MultiDiscrete):
            least, most = space.start, space.start + (space.nvec - 1)
        elif isinstance(space, spaces.MultiBinary):
            least, most = np.zeros(space.shape, int), np.ones(space.shape, int)
        elif isinstance(space, spaces.Box) and space.dtype is not None and space.dtype.kind in "iub":
            least, most = space.low, space.high
        else:
            raise TypeError(f"a table needs whole numbers, not {space!s:.120}")
        low = tuple(_components(least))
        sizes = tuple(last - first + 1 for first, last in zip(low, _components(most), strict=True))
        return Numbering("array" if least.ndim == 1 else "nested", sizes, low, dtype=str(space.dtype))

    @property
    def count(self) -> int:
        return math.prod(self.sizes)

    @property
    def is_plain(self) -> bool:
        """Whether every element is its own number."""
        return self.form == "number" and self.low == (0,)

    def number(self, element: Any) -> int:
        values = _components(element)
        if len(values) != len(self.sizes):
            raise ValueError(f"{element!r:.80} has {len(values)} components, not {len(self.sizes)}")
        number = 0
        for at, value in enumerate(values):
            size, place = self.sizes[at], value - self.low[at]
            if self.edges and not math.isnan(value):
                place = bisect_right(self.edges[at], value)
            elif self.high and not math.isnan(value):
                place = int(min(max(place / (self.high[at] - self.low[at]) * size, 0), size - 1))
            if not 0 <= place < size or place % 1:
                last = self.high[at] if self.high else self.low[at] + size - 1
                raise ValueError(
                    f"{element!r:.80} is outside its space: {value} is not {self.low[at]} to {last}"
                )
            number = number * size + int(place)
        return number

    def element(self, number: int) -> Any:
        """The element with this number. Bins give their centres, and what is nested a flat tuple."""
        values: list[float] = []
        for at in reversed(range(len(self.sizes))):
            number, place = divmod(number, self.sizes[at])
            values.insert(0, self._centre(at, place) if self.high else self.low[at] + place)
        if self.form == "number":
            return values[0]
        return np.array(values, self.dtype) if self.form in ("array", "bins") else tuple(values)

    def _centre(self, at: int, place: int) -> float:
        if self.edges:
            ends = self.low[at], *self.edges[at], self.high[at]
            return (ends[place] + ends[place + 1]) / 2
        return self.low[at] + (place + 0.5) * (self.high[at] - self.low[at]) / self.sizes[at]


def _parts(whole: Any) -> Any:
    return [whole[key] for key in sorted(whole)] if isinstance(whole, Mapping) else whole


def _components(element: Any) -> list[Any]:
    if isinstance(element, int | float):
        return [element]
    if isinstance(element, np.ndarray | np.generic):
        return list(element.ravel().tolist())
    if not isinstance(element, tuple | list | dict):
        raise ValueError(f"{element!r:.80} is not made of numbers")
    return [value for part in _parts(element) for value in _components(part)]
