"""The sparse store behind every model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, frozen, run_sums

MAX_STATES = 2**31 - 1
MAX_OUTCOMES = 2**32 - 1


class Rows(NamedTuple):
    """Transitions in compressed rows: a state owns a run of pairs, and a pair a run of outcomes.

    A *pair* is a state with one of its legal actions. State `s` owns the pairs `first_pair[s]` up to
    `first_pair[s + 1]`, and `first_outcome` does the same for a pair's outcomes.

    An outcome that terminates the episode has the successor `n_states + next_state`. Planners keep
    zeros in that second half of their values, so a backup needs no test for termination.
    """

    first_pair: Indices
    first_outcome: Indices
    successor: Indices
    probability: Floats
    reward: Floats
    """The expected reward of each pair."""


def make_rows(
    first_pair: ArrayLike,
    first_outcome: ArrayLike,
    successor: ArrayLike,
    probability: ArrayLike,
    reward: ArrayLike,
) -> Rows:
    """Rows with the one set of array types that kernels are compiled for."""
    return Rows(
        frozen(first_pair, np.uint32),
        frozen(first_outcome, np.uint32),
        frozen(successor, np.uint32),
        frozen(probability, np.float64),
        frozen(reward, np.float64),
    )


def expected_rewards(first: Indices, probability: Floats, reward: Floats) -> tuple[Floats, float]:
    """Each run's mean reward, and the most that cancellation between signs can have cost any of them.

    A mean that is zero to within rounding becomes exactly zero, so that a fair bet counts as free.
    """
    weighted = probability * reward
    mean = run_sums(first, weighted)
    if reward.min(initial=0.0) >= 0 or reward.max(initial=0.0) <= 0:
        return mean, 0.0
    cancelled = run_sums(first, np.abs(weighted, out=weighted)) - np.abs(mean)
    error = (np.diff(first) + 4.0) * ROUNDING * cancelled
    mean[np.abs(mean) <= error] = 0.0
    return mean, 3 * float(error.max())
