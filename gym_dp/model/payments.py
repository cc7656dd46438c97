"""The spread of the rewards in a model whose pairs share rows. Planners need only the mean."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.rows import Rows, make_rows, outcomes_of, row_of
from gym_dp.numerics.arrays import Floats, Indices, items_of


class Payments(NamedTuple):
    """Each row has a *pattern*: a run of cases, each an outcome of the row with one of its rewards.

    Rows that differ only in where their outcomes lead share a pattern, so there are usually few.
    """

    action_reward: Floats
    """By pair: what is paid on top, whatever the outcome."""
    pattern: Indices
    """By row."""
    first_case: Indices
    slot: Indices
    """By case: which of the row's outcomes, counted from 0."""
    probability: Floats
    reward: Floats


def listed_outcomes(
    rows: Rows, outcome_reward: Floats, payments: Payments | None, pair: int
) -> tuple[list[float], list[int], list[float]]:
    """A pair's probabilities, successors and rewards."""
    span = slice(*map(int, outcomes_of(rows, pair)))
    if payments is None:
        rewards = outcome_reward[span].tolist() or [float(rows.reward[pair])] * (span.stop - span.start)
        return rows.probability[span].tolist(), rows.successor[span].tolist(), rewards
    pattern = payments.pattern[row_of(rows.row, pair)]
    cases = slice(*payments.first_case[pattern : pattern + 2].tolist())
    successors = rows.successor[span][payments.slot[cases]]
    paid = payments.action_reward[pair] + payments.reward[cases]
    return payments.probability[cases].tolist(), successors.tolist(), paid.tolist()


def with_a_reward_each(rows: Rows, payments: Payments) -> tuple[Rows, Floats]:
    """Rows that are not shared and have an outcome for each case, and the reward of each outcome."""
    row = rows.rows_of(np.arange(len(rows.reward)))
    first, cases = items_of(payments.first_case, payments.pattern[row])
    counts = np.diff(first)
    successor = rows.successor[np.repeat(rows.first_outcome[row], counts) + payments.slot[cases]]
    plain = make_rows(rows.first_pair, first, successor, payments.probability[cases], rows.reward)
    return plain, np.repeat(payments.action_reward, counts) + payments.reward[cases]
