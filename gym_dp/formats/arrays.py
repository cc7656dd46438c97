"""A model as the arrays that other solvers take."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from gym_dp.model.legality import nearest_pair
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, Indices, Integers, owners, run_sums
from gym_dp.numerics.jit import kernel

FORMS = ("quantecon", "pymdptoolbox", "from_arrays")
MOST_DENSE_ENTRIES = 2**28
MOST_REPEATED_TRANSITIONS = 50_000_000


def to_arrays(mdp: MDP, form: str = "quantecon", *, sparse: bool = True) -> tuple[Any, ...]:
    """See `MDP.to_arrays`.

    Arrays cannot say that a move terminates. If one does so without entering a terminal state, an extra
    last state stands for the end.
    """
    if form not in FORMS:
        raise ValueError(f"form is {form!r}, but must be one of {', '.join(FORMS)}")
    mdp = replace(mdp, rows=mdp.rows.unshared(), payments=None)
    matrix, reward, state, action = _by_pair(mdp)
    n_states, n_actions = matrix.shape[1], mdp.n_actions
    if form == "quantecon" and sparse:
        order = np.argsort(state, kind="stable")
        return reward[order], matrix[order], mdp.gamma, state[order], action[order]
    _check_size(mdp, n_states, sparse)
    pair = np.empty((n_states, n_actions), np.int64)
    _fill_nearest_pairs(mdp.rows.first_pair, mdp.pair_action, pair)
    idle = len(mdp.pair_action)
    pair[state[idle:]] = np.arange(idle, len(state))[:, None]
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
    """A row of probabilities, a reward, a state and an action for each pair. Idle states get one, last."""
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
    matrix = vstack([moves, stays], format="csr")
    matrix.sum_duplicates()
    reward = np.append(rows.reward, np.zeros(len(idle)))
    action = np.append(mdp.pair_action, np.zeros_like(idle))
    return matrix, reward, state.astype(np.int64), action.astype(np.int64)


def _check_size(mdp: MDP, n_states: int, sparse: bool) -> None:
    rows = mdp.rows
    legal = np.diff(rows.first_pair).astype(np.int64)
    row_length = np.maximum(run_sums(rows.first_pair, np.diff(rows.first_outcome)) / np.maximum(legal, 1), 1)
    repeated = (mdp.n_actions - legal) @ row_length
    if repeated > max(MOST_REPEATED_TRANSITIONS, len(rows.successor)):
        raise ValueError(
            f"rows for the illegal actions would add {repeated:,.0f} transitions, and the limit is "
            f'{MOST_REPEATED_TRANSITIONS:,}; to_arrays("quantecon") lists only the legal ones'
        )
    if not sparse and (entries := n_states**2 * mdp.n_actions) > MOST_DENSE_ENTRIES:
        raise ValueError(
            f"dense arrays for {n_states:,} states would take {entries / 2**27:,.1f} GiB, "
            f"and the limit is {MOST_DENSE_ENTRIES // 2**27} GiB; pass sparse=True"
        )


@kernel
def _fill_nearest_pairs(first_pair: Indices, pair_action: Indices, pair: Integers) -> None:
    for state in range(len(first_pair) - 1):
        if first_pair[state] < first_pair[state + 1]:
            for action in range(pair.shape[1]):
                pair[state, action] = nearest_pair(first_pair, pair_action, state, action)
