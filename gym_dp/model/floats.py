"""Finding the float that somebody means, since 0.3 is not on `np.linspace(0, 1, 11)`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from numbers import Real
from typing import Any


class FloatValues:
    """The floats among the values of one axis, or of one part of the labels."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._sorted = sorted({value for value in values if isinstance(value, float) and value - value == 0})

    def meant_by(self, value: Any) -> Any:
        """The one within a `float32` rounding that is far nearer than any other; else `value` itself."""
        known = self._sorted
        if not known or not isinstance(value, Real):
            return value
        at = bisect_left(known, float(value))
        nearest, *others = sorted(known[max(at - 2, 0) : at + 2], key=lambda one: abs(one - float(value)))
        size = max(abs(known[0]), abs(known[-1]))
        reach = min([2e-7 * size, *(1e-3 * abs(other - nearest) for other in others)])
        return nearest if abs(nearest - float(value)) <= reach else value
