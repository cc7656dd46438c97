"""The sparse store behind every model."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.uint32]  # Unsigned, which spares Numba its checks for negative indices.
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

ROUNDING = 2.0**-53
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


def frozen(array: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous read-only view, copied only if the type or the order requires it."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view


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


def offsets(counts: ArrayLike) -> Indices:
    """Where each run begins, and the last one ends, given the lengths of the runs."""
    lengths = np.asarray(counts)
    first = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=first[1:], dtype=np.uint32)
    return first


def owners(first: Indices) -> Indices:
    """The run that each item belongs to: the state of each pair, or the pair of each outcome."""
    return np.repeat(np.arange(len(first) - 1, dtype=np.uint32), np.diff(first))


def items_of(first: Indices, runs: NDArray[np.integer[Any]]) -> tuple[Indices, Integers]:
    """The given runs laid end to end: their new offsets, and the old position of each item."""
    counts = first[runs + 1] - first[runs]
    new_first = offsets(counts)
    shift = first[runs].astype(np.int64) - new_first[:-1]
    return new_first, np.arange(new_first[-1], dtype=np.int64) + np.repeat(shift, counts)


def run_sums(first: Indices, items: NDArray[Any]) -> Floats:
    """The sum of each run; 0 for an empty one."""
    filled = first[1:] > first[:-1]
    sums = np.zeros(len(filled))
    if len(items):
        sums[filled] = np.add.reduceat(items, first[:-1][filled], dtype=np.float64)
    return sums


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
