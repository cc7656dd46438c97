"""What every edit of a model has to see to: its terminal states and its picture."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, every, frozen, owners

EMPTY = frozen(np.empty(0), np.float64)


def pair_key(key: Any) -> tuple[Hashable, Hashable]:
    if not isinstance(key, tuple) or len(key) != 2:
        raise ModelError(f"the key {quoted(key)} must be (state, action)")
    return key


def pair_name(state: Hashable, action: Hashable) -> str:
    return f"state {quoted(state)}, action {quoted(action)}"


def ask_each_pair(mdp: MDP, function: Callable[[Any, Any], Any]) -> list[Any]:
    """What a function of the labels gives for each pair. A terminal state is not asked about, and has 0."""
    state = owners(mdp.first_pair)
    labels = map(mdp.state_names.label, state.tolist()), map(mdp.action_names.label, mdp.pair_action.tolist())
    asked = zip(*labels, mdp.terminal[state].tolist(), strict=True)
    return [0.0 if ended else function(*pair) for *pair, ended in asked]


def wrong_form(mdp: MDP, given: Any) -> ModelError:
    """For what should have been a number for each pair."""
    full = mdp.n_states, mdp.n_actions, mdp.n_states
    return ModelError(
        f"it must be an array of shape {full[:2]}, {full[:1]} or {full}, a dict by (state, action), or a "
        f"function of those two; not {getattr(given, 'shape', type(given).__name__)}"
    )


def with_idle_states_terminal(mdp: MDP) -> MDP:
    """A state whose every action stays there for reward 0 is terminal, as in a model that is built anew."""
    rows, n_states = mdp.rows, mdp.n_states
    if every(rows.reward):
        return mdp
    state = owners(mdp.first_pair)
    stays = rows.successor[rows.by_pair(rows.first_outcome[:-1])] % n_states == state
    idle = ~mdp.terminal
    idle[state[~stays | (rows.reward != 0)]] = False
    for at in np.flatnonzero(idle).tolist():
        outcomes = (outcome for action in mdp.legal_actions(at) for outcome in mdp.outcomes(at, action))
        idle[at] = all(to == at and reward == 0 for _, to, reward, _ in outcomes)
    return with_terminal(mdp, mdp.terminal | idle) if idle.any() else mdp


def with_terminal(mdp: MDP, terminal: Flags) -> MDP:
    """Every move into a terminal state ends the episode."""
    successor = mdp.rows.successor.copy()
    successor[np.append(terminal, np.zeros_like(terminal))[successor]] += np.uint32(mdp.n_states)
    return replace(mdp, rows=mdp.rows._replace(successor=successor), terminal=terminal)


def redrawn(mdp: MDP, old: MDP, edited: list[int] | None) -> MDP:
    """Keep a map from showing what is no longer so in the edited states, or in all if that is None."""
    layout = mdp.layout
    if not isinstance(layout, GridLayout) or (
        layout.rewards is None and np.array_equal(mdp.terminal, old.terminal)
    ):
        return mdp
    cells = layout.cells.ravel().copy()
    now, before = mdp.terminal[: cells.size], old.terminal[: cells.size]
    cells[before & ~now] = Cell.FLOOR
    cells[now & ~before] = Cell.TERMINAL
    prices = None
    if layout.rewards is not None:
        prices = np.where((now != before) | (edited is None), np.nan, layout.rewards.ravel())
        # An exit or a jump shows what leaving it pays. Other cells show what entering them pays.
        for state in np.flatnonzero((cells == Cell.EXIT) | (cells == Cell.JUMP)).tolist():
            if edited is None or state in edited:
                prices[state] = max(mdp.rows.reward[slice(*mdp.first_pair[state : state + 2])], default=0.0)
        cells[(cells == Cell.PENALTY) & np.isnan(prices)] = Cell.FLOOR
        prices = prices.reshape(layout.cells.shape)
    return replace(mdp, layout=replace(layout, cells=cells.reshape(layout.cells.shape), rewards=prices))
