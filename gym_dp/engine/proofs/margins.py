"""A proof by margins: a number for each state that covers its own error and the margins of its successors."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import UNDERFLOW, expected_value, largest, relative_rounding
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.enclosure import remainder
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.engine.settling import Settler
from gym_dp.engine.steps import Proof
from gym_dp.model.rows import Rows, outcomes_of, row_of
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, frozen
from gym_dp.numerics.jit import kernel, prefetch
from gym_dp.numerics.threads import Workers


@kernel
def _fill_rewards(
    rest: Rows, error: Floats, order: Indices, scale: Floats, slack: float, rewards: Floats
) -> None:
    """For the compact rows: each advantage, raised by more than twice the state's residual."""
    at, final = np.uint32(0), len(order) - 1
    for position in range(len(order)):
        coming = rest.first_pair[order[min(position + 8, final)]]
        prefetch(rest.reward, coming)
        prefetch(error, coming)
        first, last = rest.first_pair[order[position]], rest.first_pair[order[position] + 1]
        best = first
        for pair in range(first, last):
            best = np.uint32(pair) if rest.reward[pair] > rest.reward[best] else best
        rise = 2.5 * (max(-rest.reward[best], 0.0) + error[best])
        for pair in range(first, last):
            gain = rest.reward[pair] + 1.5 * error[pair] + rise
            rewards[at] = gain * scale[at] + slack if scale[at] > 0 else -np.inf
            at = np.uint32(at + 1)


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


def prove_by_margins(
    problem: Problem, values: Floats, settler: Settler, slack: float, workers: Workers
) -> Proof | None:
    """The margins are the values of the problem whose rewards are the advantages, each raised a little.

    `slack` is added to each step, to allow for solving that roughly. Only the check matters to the proof.
    """
    rest, rewards = remainder(problem, values, workers), np.empty(len(settler.rows.reward))
    error, slack = np.asarray(rest.reward_error), slack + UNDERFLOW
    _fill_rewards(rest.rows, error, settler.order, settler.scale, slack, rewards)
    found, margins, choice = np.zeros(len(settler.order) + 1), problem.zero_values(), problem.first_choice()
    for _ in settler.settle(settler.rows._replace(reward=frozen(rewards, np.float64)), found, slack / 3):
        pass
    if settler.done < len(settler.order):
        return None
    settler.write_back(np.maximum(found, 0.0, out=found), margins)
    residuals = workers.in_pieces(
        lambda states: _check(rest.rows, error, problem.gamma, problem.roundings, states, margins, choice),
        problem.states,
        problem.n_transitions,
    )
    return Proof(largest(margins), float(max(residuals)), choice) if max(residuals) < np.inf else None
