"""Growing an array between two calls of a loop, since compiled code cannot allocate."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


def with_room(array: NDArray[Scalar], needed: int) -> NDArray[Scalar]:
    """The array, or a longer copy, with at least this many rows."""
    if len(array) >= needed:
        return array
    longer = np.zeros((2 * needed, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
