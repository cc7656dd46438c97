"""A proof by margins: a number for each state that covers its own error and the margins of its successors."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import (
    UNDERFLOW,
    advantage_after_mixing,
    expected_value,
    largest,
    relative_rounding,
)
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.engine.settling import Settler
from gym_dp.engine.steps import Proof
from gym_dp.model.rows import Rows, outcomes_of, row_of
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.threads import Workers


@kernel
def _check(
    rows: Rows,
    reward_error: Floats,
    gamma: float,
    roundings: int,
    states: Indices,
    values: Floats,
    margins: Floats,
    choice: Indices,
) -> float:
    """The largest residual, if every action lowers V + M and each best one raises V - M; else `inf`."""
    residual = 0.0
    for state in states:
        best, is_raised = -np.inf, False
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            begin, end = outcomes_of(rows, pair)
            gain, error = advantage_after_mixing(rows, gamma, roundings, state, pair, values)
            error += reward_error[pair] if len(reward_error) else 0.0
            later = gamma * expected_value(rows, row_of(rows.row, pair), margins)
            rounding = (relative_rounding(end - begin) + roundings * ROUNDING) * (margins[state] + later)
            room = margins[state] - later - rounding - error * SAFETY
            if not gain < room:
                return np.inf
            if gain > best:
                best, choice[state], is_raised = gain, pair, -gain < room
        if not is_raised:
            return np.inf
        residual = max(residual, abs(best))
    return residual


def find_margins(
    problem: Problem, values: Floats, settler: Settler, found: Floats, goal: float
) -> Floats | None:
    """How much more each state is worth if every step pays a little more.

    The settler has just brought `found`, the compact form of `values`, to within `goal`. This overwrites it
    and the settler's rewards, since fresh memory is slow to touch.
    """
    if np.any(problem.reward_error):
        settler.set_rewards(problem.rows.reward + 2.5 * problem.reward_error)
    slack = 4 * goal + 12 * ROUNDING * float(max(found.max(), -found.min())) + 8 * UNDERFLOW
    settler.rewards += slack
    for _ in settler.settle(found, slack / 3):
        pass
    if settler.done < len(settler.order):
        return None
    margins, size = problem.zero_values(), problem.n_states
    settler.write_back(found, margins)
    np.subtract(margins[:size], values[:size], out=margins[:size])
    np.maximum(margins[:size], 0.0, out=margins[:size])
    return margins


def prove_by_margins(problem: Problem, values: Floats, margins: Floats, workers: Workers) -> Proof | None:
    """It checks the margins on the problem's own rows, so it does not matter how they were found."""
    rows, choice, error = problem.rows, problem.first_choice(), np.empty(0)
    if np.any(problem.reward_error):
        error = problem.reward_error + np.zeros(len(rows.reward))
    residuals = workers.in_pieces(
        lambda states: _check(rows, error, problem.gamma, problem.roundings, states, values, margins, choice),
        problem.states,
        problem.n_transitions,
    )
    return Proof(largest(margins), float(max(residuals)), choice) if max(residuals) < np.inf else None
