"""q(s, a) - V(s) for every pair, which is what is left of a problem once some values are known."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import ADVANTAGE_ROUNDINGS, advantage
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.threads import ONE_THREAD, Workers


@kernel
def _fill(rows: Rows, gamma: float, states: Indices, values: Floats, gains: Floats, errors: Floats) -> None:
    for state in states:
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            gains[pair], errors[pair] = advantage(rows, gamma, state, pair, values)


def advantages(problem: Problem, values: Floats, workers: Workers = ONE_THREAD) -> tuple[Floats, Floats]:
    """The advantages, and a bound on the error of each. Both are 0 outside the problem's states."""
    gains, errors = np.zeros((2, len(problem.rows.reward)))
    workers.in_pieces(
        lambda piece: _fill(problem.rows, problem.gamma, piece, values, gains, errors),
        problem.states,
        problem.n_transitions,
    )
    errors *= 1 + problem.roundings / ADVANTAGE_ROUNDINGS  # Those of mixing a policy scale in the same way.
    return gains, errors + problem.reward_error


def best_of(problem: Problem, by_pair: Floats) -> Floats:
    """The largest among each state's pairs; 0 for a state that has none."""
    first = problem.rows.first_pair
    best, acts = np.zeros(problem.n_states), first[1:] > first[:-1]
    if acts.any():
        best[acts] = np.maximum.reduceat(by_pair, first[:-1][acts])
    return best
