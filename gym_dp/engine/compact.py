"""A copy of some of a problem's rows, arranged for fast sweeps."""

from __future__ import annotations

import copy

import numpy as np

from gym_dp.engine.bellman import prefetch_pairs
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows, check_unshared_size, make_rows, outcomes_of, row_of
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.jit import kernel, prefetch
from gym_dp.numerics.linear import Matrix


@kernel
def _copy(
    rows: Rows, gamma: float, states: Indices, choice: Indices, number: Indices, out: Rows, scale: Floats
) -> tuple[int, int]:
    end, new_pair, at = np.uint32(len(number) - 1), np.uint32(0), np.uint32(0)
    final = len(states) - 1
    for position in range(len(states)):
        # The states lie scattered, and each lookup needs the one before, so they are asked for in stages.
        prefetch(rows.first_pair, states[min(position + 24, final)])
        prefetch(rows.first_outcome, row_of(rows.row, rows.first_pair[states[min(position + 16, final)]]))
        coming = states[min(position + 8, final)]
        prefetch_pairs(rows, choice[coming] if len(choice) else rows.first_pair[coming])
        state = states[position]
        out.first_pair[position] = new_pair
        first = choice[state] if len(choice) else rows.first_pair[state]
        last = np.uint32(first + 1) if len(choice) else rows.first_pair[state + 1]
        for pair in range(first, last):
            begin, stop = outcomes_of(rows, pair)
            # Summing what leaves, rather than taking what stays from 1, keeps tiny probabilities exact.
            leaves = 0.0
            for outcome in range(begin, stop):
                leaves += rows.probability[outcome] * (rows.successor[outcome] != state)
            escape = (1.0 - gamma) + gamma * leaves
            factor = 1.0 / escape if escape > 0 else 0.0
            out.first_outcome[new_pair] = at
            out.reward[new_pair] = rows.reward[pair] * factor if escape > 0 else -np.inf
            if len(scale):
                scale[new_pair] = factor
            factor *= gamma
            for outcome in range(begin, stop):
                target = rows.successor[outcome]
                out.successor[at] = number[min(target, end)]
                out.probability[at] = rows.probability[outcome] * factor * (target != state)
                at = np.uint32(at + 1)
            new_pair = np.uint32(new_pair + 1)
    out.first_pair[len(states)], out.first_outcome[new_pair] = new_pair, at
    return int(new_pair), int(at)


def matrix_of(compact: Rows) -> Matrix:
    """Compact rows as a matrix of pairs by states."""
    return Matrix(compact.first_outcome, compact.successor, compact.probability, len(compact.first_pair) - 1)


class Compactor:
    """Copies rows with the states renumbered by `order`, the discount folded in and self-loops solved out.

    Sweep the copy with gamma 1, on values with one extra zero at the end. Its solution is the problem's own.
    With a choice, only that choice's pairs are copied.
    """

    def __init__(
        self, problem: Problem, order: Indices, choice: Indices | None = None, *, keeps_scale: bool = False
    ) -> None:
        self._problem, self._order = problem, order
        self._choice = np.empty(0, np.uint32) if choice is None else choice
        self._number = np.full(problem.n_states + 1, len(order), np.uint32)
        self._number[order] = np.arange(len(order), dtype=np.uint32)
        pairs = len(problem.rows.reward) if choice is None else len(order)
        outcomes = min(problem.n_transitions, pairs * problem.longest_row)
        if problem.rows.row is not None:
            check_unshared_size(outcomes)
        indices = (np.empty(size, np.uint32) for size in (len(order) + 1, pairs + 1, outcomes))
        first_pair, first_outcome, successor = indices
        self._buffer = Rows(first_pair, first_outcome, successor, np.empty(outcomes), np.empty(pairs))
        self.scale = np.empty(pairs * keeps_scale)
        """What each pair's reward was multiplied by."""

    @property
    def rewards(self) -> Floats:
        """The room that the rewards of `rows` lie in."""
        return self._buffer.reward

    def twin(self) -> Compactor:
        """The same, with a buffer of its own."""
        twin = copy.copy(self)
        twin._buffer = Rows(*map(np.empty_like, self._buffer[:5]))
        return twin

    def rows(self, begin: int = 0, end: int | None = None) -> Rows:
        """The rows of part of the order. Each call overwrites the last: fresh memory is slow to touch."""
        states, buffer, problem = self._order[begin:end], self._buffer, self._problem
        pairs, outcomes = _copy(
            problem.rows, problem.gamma, states, self._choice, self._number, buffer, self.scale
        )
        by_outcome = buffer.successor[:outcomes], buffer.probability[:outcomes]
        firsts = buffer.first_pair[: len(states) + 1], buffer.first_outcome[: pairs + 1]
        return make_rows(*firsts, *by_outcome, buffer.reward[:pairs])
