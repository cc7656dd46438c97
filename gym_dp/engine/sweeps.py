"""The Bellman operators over many states: in pieces short enough for Ctrl-C, and spread over threads."""

from __future__ import annotations

from gym_dp.engine.bellman import policy_sweep, sweep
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
    outcomes = len(problem.rows.successor) * len(states) // (problem.n_states + 1)
    changes = workers.in_pieces(
        lambda piece: sweep(problem.rows, problem.gamma, piece, old, new, choice), states, outcomes
    )
    return float(max(max(-lowest, highest, 0.0) for lowest, highest in changes))


def back_up_choice(
    problem: Problem,
    states: Indices,
    old: Floats,
    new: Floats,
    choice: Indices,
    workers: Workers = ONE_THREAD,
) -> tuple[float, float]:
    """The same with the given choice instead of the best. Returns the lowest and the highest change."""
    outcomes = len(problem.rows.successor) * len(states) // (len(problem.rows.reward) + 1)
    changes = workers.in_pieces(
        lambda piece: policy_sweep(problem.rows, problem.gamma, piece, old, new, choice), states, outcomes
    )
    return min(lowest for lowest, _ in changes), max(highest for _, highest in changes)
