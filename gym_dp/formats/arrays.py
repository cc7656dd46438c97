"""A model as the arrays that other solvers take."""

from __future__ import annotations

from typing import Any

import numpy as np

from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Floats, Integers, owners

FORMS = ("quantecon", "pymdptoolbox", "from_arrays")
MOST_DENSE_ENTRIES = 2**28


def to_arrays(mdp: MDP, form: str = "quantecon", *, sparse: bool = True) -> tuple[Any, ...]:
    """See `MDP.to_arrays`.

    Arrays cannot say that a move terminates. If one does so without entering a terminal state, an extra
    last state stands for the end.
    """
    if form not in FORMS:
        raise ValueError(f"form is {form!r}, but must be one of {', '.join(FORMS)}")
    matrix, reward, state, action = _by_pair(mdp.known())
    n_states, n_actions = matrix.shape[1], mdp.n_actions
    if form == "quantecon" and sparse:
        return reward, matrix, mdp.gamma, state, action
    if not sparse and n_states**2 * n_actions > MOST_DENSE_ENTRIES:
        raise ValueError(
            f"dense arrays for {n_states:,} states would take {n_states**2 * n_actions / 2**27:,.1f} GiB, "
            f"and the limit is {MOST_DENSE_ENTRIES // 2**27} GiB; pass sparse=True"
        )
    pair = _nearest_pairs(state, action, n_states, n_actions)
    R = reward[pair]
    if form == "pymdptoolbox":  # It knows no illegal actions, and repeating a legal one changes no value.
        by_action = [matrix[column] for column in pair.T]
        return (by_action if sparse else np.array([one.toarray() for one in by_action])), R
    R[action[pair] != np.arange(n_actions)] = -np.inf
    T = matrix[pair.ravel()]
    if not sparse:
        T = T.toarray().reshape(n_states, n_actions, n_states)
    return (R, T, mdp.gamma) if form == "quantecon" else (T, R)


def _by_pair(mdp: MDP) -> tuple[Any, Floats, Integers, Integers]:
    """A row of probabilities, a reward, a state and an action for each pair. Every state gets a pair."""
    from scipy.sparse import csr_matrix, vstack

    rows = mdp.rows
    ends, next_state = np.divmod(rows.successor.astype(np.int64), mdp.n_states)
    cut_short = (ends == 1) & ~mdp.terminal[next_state]
    next_state[cut_short] = mdp.n_states
    n_states = mdp.n_states + int(cut_short.any())
    idle = np.append(np.flatnonzero(np.diff(rows.first_pair) == 0), np.arange(mdp.n_states, n_states))
    first = rows.first_outcome.astype(np.int64)
    moves = csr_matrix((rows.probability.copy(), next_state, first), (len(rows.reward), n_states))
    stays = csr_matrix((np.ones(len(idle)), idle, np.arange(len(idle) + 1)), (len(idle), n_states))
    state = np.append(owners(rows.first_pair), idle)
    order = np.argsort(state, kind="stable")
    matrix = vstack([moves, stays], format="csr")[order]
    matrix.sum_duplicates()
    reward = np.append(rows.reward, np.zeros(len(idle)))
    action = np.append(mdp.pair_action, np.zeros_like(idle))
    return matrix, reward[order], state[order].astype(np.int64), action[order].astype(np.int64)


def _nearest_pairs(state: Integers, action: Integers, n_states: int, n_actions: int) -> Integers:
    """(S, A): the pair of the nearest legal action, the lower of two."""
    spacing = 2 * n_actions  # So wide that another state's pair is never the nearest.
    position = state * spacing + action
    wanted = np.arange(n_states)[:, None] * spacing + np.arange(n_actions)
    return np.searchsorted((position[:-1] + position[1:]) / 2, wanted).astype(np.int64)
