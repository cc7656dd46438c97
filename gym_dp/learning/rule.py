"""What sets one learner apart from the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gym_dp.learning.learner import Learner, Transition

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Rule:
    learn: Callable[[Learner, Any, Transition], int]
    """A `@helper` that updates the learner and its memory. It returns the next action, or UNDECIDED."""
    new_memory: Callable[[Learner], Any] = lambda _: 0
    """Whatever else the rule keeps: numbers and arrays, in a named tuple."""
    make_room: Callable[[Any, int], Any] = lambda memory, _: memory
    """The memory with room for so many more steps, since compiled code cannot allocate."""
    forgetting: float = 100.0
    """See `Learner.forgetting`. Early targets that bootstrap are poor, so they should fade quickly."""
    draws: int = 0
    """How many random numbers the rule itself uses in a step, apart from choosing an action."""


def with_room(array: NDArray[Scalar], needed: int) -> NDArray[Scalar]:
    """The array, or a longer copy, with at least this many rows."""
    if len(array) >= needed:
        return array
    longer = np.zeros((2 * needed, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
