"""Reading transition and reward arrays."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.model.assemble import Pairs, Settings, assemble
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Flags, Floats, Indices, items_of, offsets, owners

if TYPE_CHECKING:
    from typing_extensions import Unpack

Labels = Sequence[Hashable] | None


def from_arrays(
    T: Any,
    R: ArrayLike,
    axes: str | None,
    terminal: Iterable[Any],
    labels: tuple[Labels, Labels],
    **settings: Unpack[Settings],
) -> MDP:
    """See `MDP.from_arrays`."""
    axes = axes or "SAS"
    if axes not in ("SAS", "ASS"):
        raise ModelError(f'axes is {axes!r}, but must be "SAS" or "ASS"')
    rewards = _numbers(R, "R")
    if rewards.ndim not in (2, 3):
        raise ModelError(f"R has shape {rewards.shape}, but must be (states, actions)")
    if rewards.ndim == 3 and axes == "ASS":
        rewards = rewards.swapaxes(0, 1)
    n_states, n_actions = rewards.shape[:2]
    if rewards.ndim == 3 and rewards.shape[2] != n_states:
        raise ModelError(f"R has shape {np.shape(R)}, but must be (states, actions) or have axes {axes}")
    first, next_state, probability = _compressed(T, axes, n_states, n_actions)
    states, actions = Names("state", n_states, labels[0]), Names("action", n_actions, labels[1])

    forbidden = rewards == -np.inf
    legal = np.flatnonzero(~(forbidden.all(axis=2) if rewards.ndim == 3 else forbidden))
    state, action = np.divmod(legal, max(n_actions, 1))
    ended = _terminal_flags(terminal, states)[state]
    if len(legal) < n_states * n_actions or ended.any():
        # A terminal state's own rows are ignored: each gives way to an appended row that stays put.
        stays = np.count_nonzero(ended)
        legal[ended] = n_states * n_actions + np.arange(stays)
        first, kept = items_of(np.append(first, first[-1] + np.arange(1, stays + 1, dtype=np.uint32)), legal)
        next_state = np.append(next_state, state[ended].astype(next_state.dtype))[kept]
        probability = np.append(probability, np.ones(stays))[kept]
    if rewards.ndim == 2:
        reward = np.where(ended, 0.0, rewards[state, action])
    else:
        pair = owners(first)
        reward = np.where(ended[pair], 0.0, rewards[state[pair], action[pair], next_state])
    return assemble(Pairs(states, actions, state, action, first, next_state, probability, reward), **settings)


def _numbers(array: Any, name: str) -> Floats:
    try:
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{name} is not a rectangular array of numbers: {error}") from None


def _terminal_flags(terminal: Iterable[Any], states: Names) -> Flags:
    if isinstance(terminal, str) or not isinstance(terminal, Iterable):
        raise ModelError(f"terminal is {terminal!r}, but must be a list of states")
    listed = list(terminal)
    if listed and all(isinstance(entry, bool | np.bool_) for entry in listed):
        if len(listed) != states.count:
            raise ModelError(f"terminal has {len(listed)} flags, but there are {states.count} states")
        return np.array(listed)
    if len(listed) == states.count > 2 and all(entry in (0, 1) for entry in listed):
        raise ModelError(
            "terminal holds only 0 and 1: list the terminal states, or give True or False for each"
        )
    flags = np.zeros(states.count, bool)
    try:
        flags[[states.number(state) for state in listed]] = True
    except ModelError as error:
        raise ModelError(f"terminal: {error}") from None
    return flags


def _compressed(T: Any, axes: str, n_states: int, n_actions: int) -> tuple[Indices, NDArray[Any], Floats]:
    """The offsets, next states and probabilities of T's rows, in the order `s*A + a`."""
    if isinstance(T, list | tuple | np.ndarray) and np.iterable(T) and len(T) and hasattr(T[0], "tocsr"):
        from scipy import sparse

        if axes != "ASS":
            raise ModelError('T is a list of sparse matrices; if it has one per action, pass axes="ASS"')
        for action, matrix in enumerate(T):
            _check_shape(f"T[{action}]", matrix.shape, (n_states, n_states), n_states, n_actions)
        T = sparse.vstack(list(T))
    if hasattr(T, "tocsr"):
        _check_shape("T", T.shape, (n_states * n_actions, n_states), n_states, n_actions)
        matrix = T.tocsr()
        if axes == "ASS":
            matrix = matrix[np.arange(n_states * n_actions).reshape(n_actions, n_states).T.ravel()]
        return matrix.indptr.astype(np.uint32), matrix.indices, matrix.data.astype(np.float64)
    dense = _numbers(T, "T")
    expected = (n_states, n_actions, n_states) if axes == "SAS" else (n_actions, n_states, n_states)
    _check_shape("T", dense.shape, expected, n_states, n_actions)
    if axes == "ASS":
        dense = dense.swapaxes(0, 1)
    possible = dense != 0
    counts = np.count_nonzero(possible, axis=2).ravel()
    next_state = np.broadcast_to(np.arange(n_states, dtype=np.uint32), dense.shape)[possible]
    return offsets(counts), next_state, dense[possible]


def _check_shape(
    name: str, shape: tuple[int, ...], expected: tuple[int, ...], n_states: int, n_actions: int
) -> None:
    if tuple(shape) != expected:
        hint = '; for (actions, states, states) pass axes="ASS"'
        raise ModelError(
            f"{name} has shape {shape}, but R has {n_states} states and {n_actions} actions, so it must be "
            f"{expected}{hint if shape == (n_actions, n_states, n_states) else ''}"
        )
