"""What sets one learner apart from the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gym_dp.learning.loop.episodes import Env
from gym_dp.learning.loop.learner import Learner
from gym_dp.numerics.jit import kernel

LEAST_FORGETTING = 10.0


@dataclass(frozen=True)
class Rule:
    loop: kernel[[Learner, Env, Any], None]
    """Acts and learns for as long as `goes_on`. Its last argument is its memory."""
    new_memory: Callable[[Learner], Any] = lambda _: 0
    """Whatever else the rule keeps: numbers and arrays, in a named tuple."""
    make_room: Callable[[Any, int], Any] = lambda memory, _: memory
    """The memory with room for so many more steps, since compiled code cannot allocate."""
    forgetting: float = 100.0
    """See `harmonic_step`. Early targets that bootstrap are poor, so they should fade quickly."""
    draws: int = 0
    """How many random numbers the rule itself uses in a step, apart from choosing an action."""
    average_reward: Callable[[Any], float] | None = None
    """Reads its estimate from the memory, if the rule seeks the average reward and not a return."""


def forgetting_for(bootstraps_per_step: float) -> float:
    """The further a target looks ahead, the noisier it is, and the less it rests on early estimates."""
    return max(Rule.forgetting * bootstraps_per_step, LEAST_FORGETTING)
