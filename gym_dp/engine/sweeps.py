"""The Bellman operators over many states: in pieces short enough for Ctrl-C, and spread over threads."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import fill_expected_values, policy_sweep, policy_sweep_shared, sweep, sweep_shared
from gym_dp.engine.problem import Problem
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.threads import ONE_THREAD, Workers


def back_up(
    problem: Problem,
    states: Indices,
    old: Floats,
    new: Floats,
    choice: Indices,
    workers: Workers = ONE_THREAD,
) -> float:
    """new(s) ← maxₐ Σ p(s′, r | s, a) [r + γ old(s′)] for each state in turn. Returns the largest change.

    The best pairs go into `choice`. With two arrays, the number of threads changes nothing.
    """
    rows, gamma, share = problem.rows, problem.gamma, len(states) / (problem.n_states + 1)
    if rows.row is None or old is new or len(states) < len(problem.states):
        outcomes = int(problem.n_transitions * share)
        changes = workers.in_pieces(
            lambda piece: sweep(rows, gamma, piece, old, new, choice), states, outcomes
        )
    else:
        expected = _expected_by_row(problem, old, workers)
        changes = workers.in_pieces(
            lambda piece: sweep_shared(rows, gamma, piece, expected, old, new, choice),
            states,
            len(rows.reward),
        )
    return float(max(max(-lowest, highest, 0.0) for lowest, highest in changes))


def _expected_by_row(problem: Problem, values: Floats, workers: Workers) -> Floats:
    if problem.matrix is not None:
        return problem.matrix @ values[: problem.n_states]
    rows, expected = problem.rows, np.empty(len(problem.rows.first_outcome) - 1)
    spans = workers.split(len(expected), len(rows.successor))
    workers.map(lambda span: fill_expected_values(rows, values, expected, span.start, span.stop), spans)
    return expected


def back_up_choice(
    problem: Problem,
    states: Indices,
    old: Floats,
    new: Floats,
    choice: Indices,
    workers: Workers = ONE_THREAD,
) -> tuple[float, float]:
    """The same with the given choice instead of the best. Returns the lowest and the highest change."""
    if problem.matrix is not None and old is not new and len(problem.matrix) <= 3 * len(states):
        expected = _expected_by_row(problem, old, workers)
        return policy_sweep_shared(problem.rows, problem.gamma, states, expected, old, new, choice)
    outcomes = len(problem.rows.successor) * len(states) // len(problem.rows.first_outcome)
    changes = workers.in_pieces(
        lambda piece: policy_sweep(problem.rows, problem.gamma, piece, old, new, choice), states, outcomes
    )
    return min(lowest for lowest, _ in changes), max(highest for _, highest in changes)
