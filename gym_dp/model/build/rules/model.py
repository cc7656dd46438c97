"""From the two halves of the rules to a model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from gym_dp.model.build.costs import as_costs_if, checked_minimize
from gym_dp.model.build.rules.chances import CASE, Chances, chances_of
from gym_dp.model.build.rules.decisions import Decisions, decisions_of
from gym_dp.model.build.rules.grid import Grid
from gym_dp.model.build.rules.job import Job
from gym_dp.model.errors import ModelError
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import checked_gamma
from gym_dp.model.payments import Payments
from gym_dp.model.rows import MAX_OUTCOMES, Rows, expected_rewards, make_rows, outcomes_of
from gym_dp.model.start import Start, start_distribution
from gym_dp.numerics.arrays import ROUNDING, Flags, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.progress import ProgressBar
from gym_dp.numerics.threads import Workers

MAX_TRANSITIONS = 100_000_000


def from_rules(
    states: Mapping[str, Iterable[Any]],
    actions: Mapping[str, Iterable[Any]] | Iterable[Any],
    decide: Callable[[Any, Any], Any],
    chance: Callable[[Any], Iterable[Any]],
    *,
    gamma: float,
    start: Start | None,
    normalize: bool,
    minimize: bool,
    max_transitions: int | None,
    threads: int | None,
    progress: bool | None,
) -> MDP:
    """See `MDP.from_rules`."""
    if not isinstance(states, Mapping):
        raise ModelError(f'states is {states!r:.60}, but must name its axes, as in {{"stock": range(21)}}')
    state_grid, action_grid, gamma = Grid("state", states), Grid("action", actions), checked_gamma(gamma)
    limit = MAX_TRANSITIONS if max_transitions is None else checked_count("max_transitions", max_transitions)
    workers = Workers(None if threads is None else checked_count("threads", threads))
    illegal = np.inf if checked_minimize(minimize) else -np.inf
    with workers, ProgressBar("from_rules", progress) as bar:
        job = Job(workers, bar, min(limit, MAX_OUTCOMES))
        decisions = decisions_of(state_grid, action_grid, decide, illegal, job)
        if not len(decisions.row):
            raise ModelError(f"decide gave {illegal} for every state and action, so no action is legal")

        def name(row: int) -> str:
            pair = int(np.argmax(decisions.row == row))
            state = int(np.searchsorted(decisions.first_pair, pair, side="right")) - 1
            action = action_grid.names.show(decisions.action[pair])
            return f"state {state_grid.names.show(state)}, action {action}"

        chances = chances_of(state_grid, decisions.afterstates, chance, name, normalize, job)
    reward, payments, reward_error = _rewards(decisions, chances)
    # Afterstates are numbered as they come, so if all differ, each pair has the row of its own number.
    row = None if len(chances.pattern) == len(decisions.row) else decisions.row
    rows = make_rows(
        decisions.first_pair, chances.first_outcome, chances.successor, chances.probability, reward, row
    )
    terminal = np.empty(state_grid.names.count, bool)
    _find_terminal_states(
        rows,
        np.empty(0, bool) if payments is None else rows.by_pair(_varies(payments)[payments.pattern]),
        terminal,
    )
    if terminal.any():
        _end_in(terminal, chances.successor)
    mdp = MDP(
        rows=rows,
        pair_action=decisions.action,
        outcome_reward=np.empty(0),
        payments=payments,
        reward_error=reward_error,
        terminal=terminal,
        start=start_distribution(start, state_grid.names, terminal),
        state_names=state_grid.names,
        action_names=action_grid.names,
        gamma=gamma,
    )
    return as_costs_if(minimize, mdp)


def _rewards(decisions: Decisions, chances: Chances) -> tuple[Floats, Payments | None, float]:
    """Each pair's expected reward, their spread if there is any, and what cancellation may have cost them."""
    first, numbers = chances.patterns.filled
    slot, probability, paid = (column.copy() for column in numbers.reshape(-1, CASE).T)
    first_case = (first // CASE).astype(np.uint32)
    payments = Payments(
        decisions.reward, chances.pattern, first_case, slot.astype(np.uint32), probability, paid
    )
    if not paid.any():
        return decisions.reward, None, 0.0
    varies = _varies(payments)
    mean, error = expected_rewards(first_case, probability, paid)
    later = np.where(varies, mean, paid[first_case[:-1]])[chances.pattern][decisions.row]
    reward = decisions.reward + later
    if not varies.any():
        return reward, None, 0.0
    # The same allowance as `expected_rewards` makes, for the action's reward cancelling against the mean.
    cancelled = (
        (np.diff(first_case).max() + 4.0)
        * ROUNDING
        * (np.abs(decisions.reward) + np.abs(later) - np.abs(reward))
    )
    reward[np.abs(reward) <= cancelled] = 0.0
    return reward, payments, error + 3 * float(cancelled.max())


def _varies(payments: Payments) -> Flags:
    """By pattern."""
    first = payments.first_case[:-1]
    return np.asarray(
        np.maximum.reduceat(payments.reward, first) > np.minimum.reduceat(payments.reward, first)
    )


@kernel
def _find_terminal_states(rows: Rows, varies: Flags, terminal: Flags) -> None:
    """Those with no action, or whose every action stays there for reward 0."""
    for state in range(len(terminal)):
        terminal[state] = True
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            if rows.reward[pair] != 0 or (len(varies) and varies[pair]):
                terminal[state] = False
                break
            begin, end = outcomes_of(rows, pair)
            for outcome in range(begin, end):
                terminal[state] &= rows.successor[outcome] % len(terminal) == state


@kernel
def _end_in(terminal: Flags, successor: Indices) -> None:
    for outcome in range(len(successor)):
        if successor[outcome] < len(terminal) and terminal[successor[outcome]]:
            successor[outcome] += len(terminal)
