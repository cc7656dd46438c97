"""Step sizes and exploration rates that change in the course of a run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gym_dp.numerics.arrays import Floats


@dataclass(frozen=True)
class Decay:
    """Goes geometrically from `first` to `last` over this fraction of the run, and stays there.

    >>> Decay(1.0, 0.01, over=0.5).by_episode(5).round(6).tolist()
    [1.0, 0.1, 0.01, 0.01, 0.01]
    """

    first: float
    last: float
    over: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 < number <= 1 for number in (self.first, self.last, self.over)):
            raise ValueError(f"each number of {self} must be above 0 and at most 1")

    def by_episode(self, episodes: int) -> Floats:
        done = np.minimum(np.linspace(0, 1 / self.over, episodes), 1)
        return np.asarray(self.first ** (1 - done) * self.last**done)


Schedule: TypeAlias = float | Decay | Callable[[int], float] | Sequence[float] | Floats
"""A constant, a `Decay`, a function of the episode's number (from 0), or one number per episode.

With a budget of steps, it goes by step instead.
"""


def rates_of(name: str, schedule: Schedule | str, count: int, unit: str) -> Floats:
    """One checked number for each episode, or for each step."""
    if isinstance(schedule, Decay):
        return schedule.by_episode(count)
    numbers = np.asarray(list(map(schedule, range(count))) if callable(schedule) else schedule)
    if numbers.dtype.kind not in "iuf" or numbers.shape not in ((), (count,)):
        mean = '"mean", ' if name == "alpha" else ""
        raise ValueError(
            f"{name} is {schedule!r:.60}, but must be a number, {mean}a dp.Decay, a function from the {unit} "
            f"to a number, or {count:,} numbers, one for each {unit}"
        )
    rates = np.full(count, numbers, np.float64)
    if not (valid := (rates >= 0) & (rates <= 1)).all():
        place = f" in {unit} {valid.argmin()}" if numbers.ndim else ""
        raise ValueError(f"{name} is {rates[valid.argmin()]}{place}, but must be from 0 to 1")
    return rates
