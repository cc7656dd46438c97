"""A copy of some of a problem's rows, arranged for fast sweeps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.jit import kernel
from gym_dp.model.rows import Floats, Indices, Rows, make_rows, offsets
from gym_dp.planning.problem import Problem
from gym_dp.planning.workers import Workers


class Compact(NamedTuple):
    """States renumbered in sweeping order, the discount folded in, and self-loops solved out.

    Sweep `rows` with gamma 1, on values with one extra zero at the end. The solution is the problem's own.
    """

    rows: Rows
    scale: Floats
    """For a single policy: what each state's reward was multiplied by."""


@kernel
def _copy(
    rows: Rows,
    gamma: float,
    order: Indices,
    first_taken: Indices,
    number: Indices,
    first_pair: Indices,
    place: int,
    copy: tuple[Indices, Indices, Floats, Floats, Floats],
) -> None:
    first_outcome, successor, weight, reward, scale = copy
    end, at = np.uint32(len(number) - 1), np.uint32(place)
    for position in range(len(order)):
        state = order[position]
        pair = first_taken[position]
        for new_pair in range(first_pair[position], first_pair[position + 1]):
            begin, stop = rows.first_outcome[pair], rows.first_outcome[pair + 1]
            # Summing what leaves, rather than taking what stays from 1, keeps tiny probabilities exact.
            leaves = 0.0
            for outcome in range(begin, stop):
                leaves += rows.probability[outcome] if rows.successor[outcome] != state else 0.0
            escape = (1.0 - gamma) + gamma * leaves
            factor = 1.0 / escape if escape > 0 else 0.0
            first_outcome[new_pair] = at
            reward[new_pair] = rows.reward[pair] * factor if escape > 0 else -np.inf
            if len(scale):
                scale[new_pair] = factor
            factor *= gamma
            for outcome in range(begin, stop):
                target = rows.successor[outcome]
                successor[at] = number[min(target, end)]
                weight[at] = rows.probability[outcome] * factor if target != state else 0.0
                at = np.uint32(at + 1)
            pair = np.uint32(pair + 1)


def compact(problem: Problem, order: Indices, workers: Workers, choice: Indices | None = None) -> Compact:
    """The pairs of the states in `order`: all of them, or only those of a choice."""
    rows = problem.rows
    begin = (rows.first_pair if choice is None else choice).take(order)
    end = rows.first_pair[1:].take(order) if choice is None else begin + 1
    first_pair = offsets(end - begin)
    place = offsets(rows.first_outcome.take(end) - rows.first_outcome.take(begin))
    n_pairs, n_outcomes = int(first_pair[-1]), int(place[-1])
    number = np.full(problem.n_states + 1, len(order), np.uint32)
    number[order] = np.arange(len(order), dtype=np.uint32)
    first_outcome, successor = np.empty(n_pairs + 1, np.uint32), np.empty(n_outcomes, np.uint32)
    weight, reward, scale = (
        np.empty(n_outcomes),
        np.empty(n_pairs),
        np.empty(0 if choice is None else n_pairs),
    )
    first_outcome[-1] = n_outcomes

    def copy_piece(piece: slice) -> None:
        arrays = first_outcome, successor, weight, reward, scale
        pairs, at = first_pair[piece.start :], int(place[piece.start])
        _copy(rows, problem.gamma, order[piece], begin[piece], number, pairs, at, arrays)

    workers.map(copy_piece, workers.split(len(order), n_outcomes))
    return Compact(make_rows(first_pair, first_outcome, successor, weight, reward), scale)
