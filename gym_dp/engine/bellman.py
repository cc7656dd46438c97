"""The Bellman backup, which every planner is built from."""

from __future__ import annotations

import numpy as np

from gym_dp.model.rows import Rows, outcomes_of, row_of
from gym_dp.numerics.arrays import ROUNDING, Flags, Floats, Indices
from gym_dp.numerics.jit import helper, kernel, prefetch

ADVANTAGE_ROUNDINGS = 6.0
"""In an advantage, besides one for each outcome."""
UNDERFLOW = 1e-300
"""Covers the digits that products lose near the smallest floats."""


@helper
def expected_value(rows: Rows, row: int, values: Floats) -> float:
    """Σ p(s′ | s, a) V(s′)"""
    expected = 0.0
    for outcome in range(rows.first_outcome[row], rows.first_outcome[row + 1]):
        expected += rows.probability[outcome] * values[rows.successor[outcome]]
    return expected


@helper
def q_value(rows: Rows, gamma: float, pair: int, values: Floats) -> float:
    """q(s, a) = r(s, a) + γ Σ p(s′ | s, a) V(s′)"""
    value: float = rows.reward[pair] + gamma * expected_value(rows, row_of(rows.row, pair), values)
    return value


@helper
def ending_chance(rows: Rows, pair: int) -> float:
    chance, (begin, end) = 0.0, outcomes_of(rows, pair)
    for outcome in range(begin, end):
        chance += rows.probability[outcome] * (rows.successor[outcome] >= len(rows.first_pair) - 1)
    return chance


@helper
def backup(rows: Rows, gamma: float, state: int | np.uint32, values: Floats) -> tuple[float, int]:
    """maxₐ q(s, a), and the first pair that attains it."""
    best, best_pair = -np.inf, rows.first_pair[state]
    for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
        value = q_value(rows, gamma, pair, values)
        if value > best:
            best, best_pair = value, np.uint32(pair)
    return best, best_pair


@kernel
def sweep(
    rows: Rows, gamma: float, states: Indices, old: Floats, new: Floats, choice: Indices
) -> tuple[float, float]:
    """Back up each state in turn; in place, if `new` is `old`. Returns the lowest and highest change."""
    lowest, highest = np.inf, -np.inf
    for state in states:
        value, choice[state] = backup(rows, gamma, state, old)
        change = value - old[state]
        lowest, highest = min(lowest, change), max(highest, change)
        new[state] = value
    return lowest, highest


@kernel
def fill_expected_values(rows: Rows, values: Floats, expected: Floats, begin: int, end: int) -> None:
    for row in range(np.uint64(begin), np.uint64(end)):
        expected[row] = expected_value(rows, row, values)


@kernel
def sweep_shared(
    rows: Rows, gamma: float, states: Indices, expected: Floats, old: Floats, new: Floats, choice: Indices
) -> tuple[float, float]:
    """A two-array `sweep` from the expected value of each row, which is worked out once for all its pairs."""
    lowest, highest = np.inf, -np.inf
    for state in states:
        best, best_pair = -np.inf, rows.first_pair[state]
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            value = rows.reward[pair] + gamma * expected[row_of(rows.row, pair)]
            if value > best:
                best, best_pair = value, np.uint32(pair)
        lowest, highest = min(lowest, best - old[state]), max(highest, best - old[state])
        new[state], choice[state] = best, best_pair
    return lowest, highest


@helper
def prefetch_pairs(rows: Rows, pair: int) -> None:
    """Start loading a pair, and the few outcomes that follow."""
    outcome = rows.first_outcome[row_of(rows.row, pair)]
    prefetch(rows.reward, pair)
    prefetch(rows.successor, outcome)
    prefetch(rows.successor, outcome + 11)
    prefetch(rows.probability, outcome)
    prefetch(rows.probability, outcome + 6)
    prefetch(rows.probability, outcome + 11)


@kernel
def policy_sweep(
    rows: Rows, gamma: float, states: Indices, old: Floats, new: Floats, choice: Indices
) -> tuple[float, float]:
    """`sweep` with the given choice instead of the best: V(s) ← q(s, π(s))."""
    lowest, highest, final = np.inf, -np.inf, len(states) - 1
    scattered = len(rows.successor) > 32 * len(rows.first_pair)  # Else the processor sees what is coming.
    for position in range(len(states)):
        if scattered:
            prefetch(rows.first_outcome, row_of(rows.row, choice[states[min(position + 16, final)]]))
            prefetch_pairs(rows, choice[states[min(position + 8, final)]])
        state = states[position]
        value = q_value(rows, gamma, choice[state], old)
        change = value - old[state]
        lowest, highest = min(lowest, change), max(highest, change)
        new[state] = value
    return lowest, highest


@kernel
def policy_sweep_shared(
    rows: Rows, gamma: float, states: Indices, expected: Floats, old: Floats, new: Floats, choice: Indices
) -> tuple[float, float]:
    """`policy_sweep` from the expected value of each row."""
    lowest, highest = np.inf, -np.inf
    for state in states:
        new[state] = rows.reward[choice[state]] + gamma * expected[row_of(rows.row, choice[state])]
        lowest, highest = min(lowest, new[state] - old[state]), max(highest, new[state] - old[state])
    return lowest, highest


def largest(values: Floats) -> float:
    """max |V(s)|, for values in the planners' form, whose second half stands for the ends of episodes."""
    half = values[: len(values) // 2]
    return float(max(half.max(initial=0.0), -half.min(initial=0.0)))


def ties(q_values: Floats, best: Floats | float, tol: float) -> Flags:
    """The one rule for ties: within `tol`, or rounding, of the best."""
    return np.asarray(q_values >= best - tol - 1e-14 * np.abs(best))


@kernel
def fill_q_values(rows: Rows, gamma: float, values: Floats, q_values: Floats) -> None:
    for pair in range(len(q_values)):
        q_values[pair] = q_value(rows, gamma, pair, values)


@helper
def relative_rounding(outcomes: int) -> float:
    """Covers a sum over this many outcomes, and their probabilities not adding up to exactly 1."""
    return (3.0 * outcomes + 8.0) * ROUNDING


@helper
def advantage(rows: Rows, gamma: float, state: int, pair: int, values: Floats) -> tuple[float, float]:
    """q(s, a) - V(s), and a bound on its rounding error.

    It is summed from differences V(s′) - V(s), so that the error scales with those and not with V, and the
    probabilities count as adding up to exactly 1.
    """
    reward, here = rows.reward[pair], values[state]
    if reward == -np.inf:
        return -np.inf, 0.0
    drift = size = 0.0
    begin, end = outcomes_of(rows, pair)
    for outcome in range(begin, end):
        term = rows.probability[outcome] * (values[rows.successor[outcome]] - here)
        drift += term
        size += abs(term)
    decay = (1.0 - gamma) * here
    error = (end - begin + ADVANTAGE_ROUNDINGS) * ROUNDING * (abs(reward) + gamma * size + abs(decay))
    return reward + gamma * drift - decay, error + UNDERFLOW


@helper
def advantage_after_mixing(
    rows: Rows, gamma: float, roundings: int, state: int, pair: int, values: Floats
) -> tuple[float, float]:
    """`advantage` for rows that have been through so many more roundings; see `Problem.roundings`."""
    gain, error = advantage(rows, gamma, state, pair, values)
    if roundings:
        begin, end = outcomes_of(rows, pair)
        error *= 1 + roundings / (end - begin + ADVANTAGE_ROUNDINGS)
    return gain, error
