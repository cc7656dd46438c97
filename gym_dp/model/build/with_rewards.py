"""A model with other rewards. It shares its transitions with the old one."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gym_dp.model.build.edits import (
    EMPTY,
    ask_each_pair,
    pair_key,
    pair_name,
    redrawn,
    with_idle_states_terminal,
    wrong_form,
)
from gym_dp.model.build.from_arrays import beyond_the_others
from gym_dp.model.build.matrices import as_matrices, is_sparse
from gym_dp.model.build.with_transitions import with_outcomes
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP
from gym_dp.model.per_state import is_frame, is_labelled, number_of
from gym_dp.model.rows import expected_rewards
from gym_dp.numerics.arrays import Floats, every, frozen, items_of, owners, some


def with_rewards(mdp: MDP, given: Any) -> MDP:
    """See `MDP.replace`."""
    try:
        if is_frame(given):
            cells = given.stack(future_stack=True).dropna()
            return _some_replaced(mdp, cells.items())
        if is_labelled(given):
            return _some_replaced(mdp, given.items())
        return _all_replaced(mdp, given)
    except ModelError as error:
        raise ModelError(f"rewards: {error}") from None


def _all_replaced(mdp: MDP, given: Any) -> MDP:
    rows, state, action, paid, error = mdp.rows, owners(mdp.first_pair), mdp.pair_action, EMPTY, 0.0
    if callable(given):
        reward = np.array(ask_each_pair(mdp, lambda *pair: _checked(given(*pair), *pair)))
    elif (table := _table(mdp, given)).ndim == 1:
        _refuse_terminal_rewards(mdp, table * mdp.terminal)
        reward = table[state]
    elif table.ndim == 2:
        reward = table[state, action]
        if some(mdp.terminal) and (ignored := table[mdp.terminal]).any():
            # Where a terminal state has no action, its row is as unused as that of an illegal action.
            by_state = np.zeros(mdp.n_states)
            doubtful = np.where(beyond_the_others(ignored, reward), ignored, 0.0)
            by_state[mdp.terminal] = doubtful[np.arange(len(doubtful)), np.abs(doubtful).argmax(axis=1)]
            _refuse_terminal_rewards(mdp, by_state)
    else:
        rows = rows.unshared()  # Each outcome of each pair now has a reward of its own.
        pair = owners(rows.first_outcome)
        paid = table[state[pair], action[pair], rows.successor % mdp.n_states]
        with np.errstate(invalid="ignore"):
            reward, error = expected_rewards(rows.first_outcome, rows.probability, paid)
        reward[pair[~np.isfinite(paid)]] = paid[~np.isfinite(paid)]
    if not every(np.isfinite(reward)):
        at = int(np.argmin(np.isfinite(reward)))
        _checked(reward[at].item(), mdp.state_names.label(state[at]), mdp.action_names.label(action[at]))
    if some(mdp.terminal) and some(unpaid := mdp.terminal[state] & (reward != 0)):
        by_state = np.zeros(mdp.n_states)
        by_state[state[unpaid]] = reward[unpaid]
        _refuse_terminal_rewards(mdp, by_state)
    rows, paid = rows._replace(reward=frozen(reward, np.float64)), frozen(paid, np.float64)
    changed = mdp.edited(
        rows=rows, outcome_reward=paid, payments=None, reward_error=error, other_rewards=None
    )
    return redrawn(with_idle_states_terminal(changed), mdp, None)


def _table(mdp: MDP, given: Any) -> Floats:
    table = as_matrices(given.toarray() if is_sparse(given) else given, "it")
    full = mdp.n_states, mdp.n_actions, mdp.n_states
    if not isinstance(table, np.ndarray) or not table.ndim or table.shape != full[: table.ndim]:
        raise wrong_form(mdp, given)
    return table


def _some_replaced(mdp: MDP, given: Iterable[tuple[Any, Any]]) -> MDP:
    new: dict[tuple[int, int], float] = {}
    pairs = []
    for key, reward in given:
        labels = pair_key(key)
        state, action = number_of(mdp.state_names, labels[0]), number_of(mdp.action_names, labels[1])
        if (state, action) in new:
            raise ModelError(f"{pair_name(*labels)} is given twice")
        reward = _checked(reward, *labels)
        if mdp.terminal[state]:
            _refuse_terminal_rewards(mdp, reward * (np.arange(mdp.n_states) == state))
        elif action not in (legal := mdp.legal_actions(state)):
            raise ModelError(f"{pair_name(*labels)} is not legal; transitions= can give it outcomes")
        else:
            new[state, action] = reward
            pairs.append(int(mdp.first_pair[state]) + legal.index(action))
    if mdp.payments is not None:  # The spread belongs to the row, so such a pair needs a row of its own.
        outcomes = {key: [(p, to, new[key], ends) for p, to, _, ends in mdp.outcomes(*key)] for key in new}
        return with_outcomes(mdp, outcomes, mdp.state_names)

    def overwritten(rewards: Floats, at: Any, values: Any) -> Floats:
        rewards = rewards.copy()
        rewards[at] = values
        return rewards

    rewards, paid, other = list(new.values()), mdp.outcome_reward, mdp.other_rewards
    if len(paid):
        first, outcomes_at = items_of(mdp.rows.first_outcome, np.array(pairs, np.int64))
        paid = overwritten(paid, outcomes_at, np.repeat(rewards, np.diff(first)))
    changed = replace(
        mdp,
        rows=mdp.rows._replace(reward=overwritten(mdp.rows.reward, pairs, rewards)),
        outcome_reward=paid,
        other_rewards=None if other is None else overwritten(other, pairs, rewards),
    )
    return redrawn(with_idle_states_terminal(changed), mdp, [state for state, _ in new])


def _checked(reward: Any, state: Hashable, action: Hashable) -> float:
    if not isinstance(reward, (float, int, Real, np.bool_)) or not math.isfinite(reward):
        hint = "; to make an action illegal, give it no outcomes in transitions=" * bool(
            np.all(reward == -np.inf)
        )
        raise ModelError(
            f"{pair_name(state, action)} has {reward!r:.80}, but a reward is a finite number{hint}"
        )
    return float(reward)


def _refuse_terminal_rewards(mdp: MDP, by_state: Floats) -> None:
    if by_state.any():
        state = int(np.argmax(by_state != 0))
        raise ModelError(
            f"state {mdp.state_names.show(state)} is terminal, so its reward of {by_state[state]:g} "
            "would never be paid. Set it to 0, as with R[mdp.terminal] = 0. If it is paid, add it to the "
            "moves that lead there, or build a new model"
        )
