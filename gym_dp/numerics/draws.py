"""Random numbers for a kernel. Given a `Generator`, Numba would keep it alive for ever."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.jit import helper

LARGEST_BLOCK = 2**16


class Draws(NamedTuple):
    """The next numbers of a generator, uniform in [0, 1)."""

    numbers: Floats
    used: Integers
    per_step: int
    """The most that one step can use."""


def no_draws(per_step: int) -> Draws:
    return Draws(np.empty(0), np.zeros(1, np.int64), per_step)


def stocked(draws: Draws, generator: np.random.Generator, steps: int) -> Draws:
    """Enough for one step, and perhaps for so many. None is skipped, so `steps` changes no answer."""
    if can_step(draws):
        return draws
    left = draws.numbers[draws.used[0] :]
    numbers = np.empty(draws.per_step + min(steps * draws.per_step, LARGEST_BLOCK))
    numbers[: len(left)] = left
    generator.random(out=numbers[len(left) :])
    return Draws(numbers, np.zeros(1, np.int64), draws.per_step)


@helper
def can_step(draws: Draws) -> bool:
    return bool(draws.used[0] + draws.per_step <= len(draws.numbers))


@helper
def draw(draws: Draws) -> float:
    draws.used[0] += 1
    return float(draws.numbers[draws.used[0] - 1])
