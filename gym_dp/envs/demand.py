"""Random numbers of customers, with nothing cut off: whatever exceeds a cap counts as the cap."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.numerics.arrays import Floats

LARGEST_MEAN = 10_000


def poisson(mean: float) -> Floats:
    """The probabilities of 0, 1, 2, ..., up to where the rest is below 1e-30."""
    if mean == 0:
        return np.ones(1)
    counts = range(math.ceil(mean + 12 * math.sqrt(mean) + 60))
    chances = np.exp([count * math.log(mean) - mean - math.lgamma(count + 1) for count in counts])
    return np.asarray(chances / math.fsum(chances))


def capped(chances: Floats, largest_cap: int) -> Floats:
    """Entry [cap, k] is the probability that min(count, cap) is k."""
    size = largest_cap + 1
    chances = np.pad(chances, (0, size))
    table = np.tril(np.broadcast_to(chances[:size], (size, size)))
    # Summed from the far end, a small tail keeps its digits.
    np.fill_diagonal(table, np.cumsum(chances[::-1])[::-1][:size])
    return table
