"""The sparse store behind every model."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.model.errors import ModelError
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, frozen, items_of, run_sums
from gym_dp.numerics.jit import helper

MAX_STATES = 2**31 - 1
MAX_OUTCOMES = 2**32 - 1
MAX_UNSHARED = 250_000_000


class Rows(NamedTuple):
    """Transitions in compressed rows: a state owns a run of pairs, and a pair a run of outcomes.

    A *pair* is a state with one of its legal actions. State `s` owns the pairs `first_pair[s]` up to
    `first_pair[s + 1]`, and `first_outcome` does the same for the outcomes of a *row*. Each pair has a row
    of its own, unless `row` says which it shares, as pairs with the same afterstate do.

    An outcome that terminates the episode has the successor `n_states + next_state`. Planners keep
    zeros in that second half of their values, so a backup needs no test for termination.
    """

    first_pair: Indices
    first_outcome: Indices
    successor: Indices
    probability: Floats
    reward: Floats
    """The expected reward of each pair."""
    row: Indices | None = None
    """By pair. None is a type of its own to Numba, so models that share nothing pay nothing for this."""

    def rows_of(self, pairs: NDArray[Any]) -> NDArray[Any]:
        return pairs if self.row is None else self.row.take(pairs, mode="clip")

    def by_pair(self, by_row: NDArray[Any]) -> NDArray[Any]:
        return by_row if self.row is None else by_row[self.row]

    @property
    def n_transitions(self) -> int:
        """Counting a shared row once for each of its pairs."""
        if self.row is None:
            return len(self.successor)
        return int(
            np.diff(self.first_outcome).astype(np.int64)
            @ np.bincount(self.row, minlength=len(self.first_outcome) - 1)
        )

    def unshared(self) -> Rows:
        """The same with a row for each pair, for the methods that go by the graph."""
        if self.row is None:
            return self
        check_unshared_size(self.n_transitions)
        first, outcomes = items_of(self.first_outcome, self.row)
        return make_rows(
            self.first_pair, first, self.successor[outcomes], self.probability[outcomes], self.reward
        )


def check_unshared_size(transitions: int) -> None:
    if transitions > MAX_UNSHARED:
        raise ModelError(
            f"this needs a copy of the model in which no rows are shared, with {transitions:,} transitions, "
            f"and the limit is {MAX_UNSHARED:,}. dp.solve with a gamma below 1 or a horizon needs none, and "
            "nor does saving as .npz"
        )


@helper
def row_of(row: Indices | None, pair: int) -> int:
    if row is None:
        return pair
    return row[pair]  # type: ignore[no-any-return]


@helper
def outcomes_of(rows: Rows, pair: int) -> tuple[int, int]:
    """Where a pair's outcomes begin and end."""
    row = row_of(rows.row, pair)
    return rows.first_outcome[row], rows.first_outcome[row + 1]


def make_rows(
    first_pair: ArrayLike,
    first_outcome: ArrayLike,
    successor: ArrayLike,
    probability: ArrayLike,
    reward: ArrayLike,
    row: ArrayLike | None = None,
) -> Rows:
    """Rows with the one set of array types that kernels are compiled for."""
    return Rows(
        frozen(first_pair, np.uint32),
        frozen(first_outcome, np.uint32),
        frozen(successor, np.uint32),
        frozen(probability, np.float64),
        frozen(reward, np.float64),
        None if row is None else frozen(row, np.uint32),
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
