"""Telling, from the changes alone, when sweeping will not get there."""

from __future__ import annotations

import math

FEWEST_SWEEPS = 4096
MOST_SWEEPS_AHEAD = 500_000


class Pace:
    """Follows the change per sweep, and looks ahead each time the number of sweeps has doubled."""

    def __init__(self, n_states: int) -> None:
        # Without a discount the change stays level until values have crossed the model, which is no fault.
        self._earliest = max(FEWEST_SWEEPS, min(2 * n_states, 12 * FEWEST_SWEEPS))
        self._first = self._previous = 0.0
        self.next_look = 8

    def is_endless(self, sweeps: int, change: float, goal: float) -> bool:
        """Call once `sweeps` reaches `next_look`."""
        previous, self._previous, self.next_look = self._previous, change, 2 * sweeps
        if sweeps < self._earliest or change <= goal:
            return False
        if change >= previous or goal <= 0:
            return True
        return math.log(change / goal) / math.log(previous / change) * sweeps / 2 > MOST_SWEEPS_AHEAD

    def fraction(self, change: float, goal: float) -> float | None:
        """How far the change has come, on a logarithmic scale."""
        self._first = max(self._first, change)
        if not 0 < goal < change < self._first:
            return None
        return math.log(self._first / change) / math.log(self._first / goal)
