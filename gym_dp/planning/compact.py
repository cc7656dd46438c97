"""A copy of some of a problem's rows, arranged for fast sweeps."""

from __future__ import annotations

import numpy as np

from gym_dp.model.jit import kernel
from gym_dp.model.rows import Floats, Indices, Rows, make_rows
from gym_dp.planning.problem import Problem


@kernel
def _copy(
    rows: Rows, gamma: float, states: Indices, choice: Indices, number: Indices, copy: Rows, scale: Floats
) -> tuple[int, int]:
    end, new_pair, at = np.uint32(len(number) - 1), np.uint32(0), np.uint32(0)
    for position in range(len(states)):
        state = states[position]
        copy.first_pair[position] = new_pair
        first = choice[state] if len(choice) else rows.first_pair[state]
        last = np.uint32(first + 1) if len(choice) else rows.first_pair[state + 1]
        for pair in range(first, last):
            begin, stop = rows.first_outcome[pair], rows.first_outcome[pair + 1]
            # Summing what leaves, rather than taking what stays from 1, keeps tiny probabilities exact.
            leaves = 0.0
            for outcome in range(begin, stop):
                leaves += rows.probability[outcome] * (rows.successor[outcome] != state)
            escape = (1.0 - gamma) + gamma * leaves
            factor = 1.0 / escape if escape > 0 else 0.0
            copy.first_outcome[new_pair] = at
            copy.reward[new_pair] = rows.reward[pair] * factor if escape > 0 else -np.inf
            if len(scale):
                scale[new_pair] = factor
            factor *= gamma
            for outcome in range(begin, stop):
                target = rows.successor[outcome]
                copy.successor[at] = number[min(target, end)]
                copy.probability[at] = rows.probability[outcome] * factor * (target != state)
                at = np.uint32(at + 1)
            new_pair = np.uint32(new_pair + 1)
    copy.first_pair[len(states)], copy.first_outcome[new_pair] = new_pair, at
    return int(new_pair), int(at)


class Compactor:
    """Copies rows with the states renumbered by `order`, the discount folded in and self-loops solved out.

    Sweep the copy with gamma 1, on values with one extra zero at the end. Its solution is the problem's own.
    With a choice, only that choice's pairs are copied.
    """

    def __init__(self, problem: Problem, order: Indices, choice: Indices | None = None) -> None:
        self._problem, self._order = problem, order
        self._choice = np.empty(0, np.uint32) if choice is None else choice
        self._number = np.full(problem.n_states + 1, len(order), np.uint32)
        self._number[order] = np.arange(len(order), dtype=np.uint32)
        pairs = len(problem.rows.reward) if choice is None else len(order)
        outcomes = min(len(problem.rows.successor), pairs * problem.longest_row)
        indices = (np.empty(size, np.uint32) for size in (len(order) + 1, pairs + 1, outcomes))
        first_pair, first_outcome, successor = indices
        self._buffer = Rows(first_pair, first_outcome, successor, np.empty(outcomes), np.empty(pairs))
        self.scale = np.empty(0 if choice is None else pairs)
        """With a choice: what each state's reward was multiplied by."""

    def rows(self, begin: int = 0, end: int | None = None) -> Rows:
        """The rows of part of the order. Each call overwrites the last, since fresh memory is slow to touch."""
        states, buffer, problem = self._order[begin:end], self._buffer, self._problem
        pairs, outcomes = _copy(
            problem.rows, problem.gamma, states, self._choice, self._number, buffer, self.scale
        )
        sizes = len(states) + 1, pairs + 1, outcomes, outcomes, pairs
        return make_rows(*(array[:size] for array, size in zip(buffer, sizes, strict=True)))
