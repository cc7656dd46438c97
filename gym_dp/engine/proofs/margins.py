"""A proof by margins: a number for each state that covers its own error and the margins of its successors."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import UNDERFLOW, expected_value, largest, relative_rounding
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.engine.settling import Settler
from gym_dp.engine.steps import Proof
from gym_dp.model.rows import Rows, outcomes_of, row_of
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.threads import Workers


@kernel
def _raise(rest: Rows, error: Floats, states: Indices, raised: Floats) -> None:
    """Each advantage, raised by more than twice what the state's best one falls short of 0."""
    for state in states:
        best, best_error = -np.inf, 0.0
        for pair in range(rest.first_pair[state], rest.first_pair[state + 1]):
            best_error = error[pair] if rest.reward[pair] > best else best_error
            best = max(best, rest.reward[pair])
        for pair in range(rest.first_pair[state], rest.first_pair[state + 1]):
            raised[pair] = rest.reward[pair] + 1.5 * error[pair] + 2.5 * (max(-best, 0.0) + best_error)


@kernel
def _check(
    rest: Rows, error: Floats, gamma: float, roundings: int, states: Indices, margins: Floats, choice: Indices
) -> float:
    """The largest residual, if every action lowers V + M and each best one raises V - M; else `inf`."""
    residual = 0.0
    for state in states:
        best, is_raised = -np.inf, False
        for pair in range(rest.first_pair[state], rest.first_pair[state + 1]):
            begin, end = outcomes_of(rest, pair)
            gain, later = rest.reward[pair], gamma * expected_value(rest, row_of(rest.row, pair), margins)
            rounding = (relative_rounding(end - begin) + roundings * ROUNDING) * (margins[state] + later)
            room = margins[state] - later - rounding - error[pair] * SAFETY
            if not gain <= room:
                return np.inf
            if gain > best:
                best, choice[state], is_raised = gain, pair, -gain < room
        if not is_raised:
            return np.inf
        residual = max(residual, abs(best))
    return residual


def prove_by_margins(rest: Problem, settler: Settler, slack: float, workers: Workers) -> Proof | None:
    """For the values whose `remainder` this is. The margins are its own values, with its rewards raised.

    `slack` is added to each step, to allow for solving that roughly. Only the check matters to the proof.
    """
    rows, error, raised = rest.rows, np.asarray(rest.reward_error), np.empty(len(rest.rows.reward))
    workers.in_pieces(lambda states: _raise(rows, error, states, raised), rest.states, len(raised))
    found, margins, choice = np.zeros(len(settler.order) + 1), rest.zero_values(), rest.first_choice()
    for _ in settler.settle(settler.with_rewards(raised, slack + UNDERFLOW), found, slack / 3):
        pass
    if settler.done < len(settler.order):
        return None
    settler.write_back(np.maximum(found, 0.0, out=found), margins)
    residuals = workers.in_pieces(
        lambda states: _check(rows, error, rest.gamma, rest.roundings, states, margins, choice),
        rest.states,
        rest.n_transitions,
    )
    return Proof(largest(margins), float(max(residuals)), choice) if max(residuals) < np.inf else None
