"""Reading transition and reward arrays."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.model.build.assemble import Pairs, Settings, assemble
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import counted
from gym_dp.numerics.arrays import Flags, Floats, Indices, items_of, offsets, owners

if TYPE_CHECKING:
    from typing_extensions import Unpack

Labels = Sequence[Hashable] | None
AXES = {"SAS": (0, 1, 2), "ASS": (1, 0, 2), "SSA": (0, 2, 1)}
"""For each layout, where an array has its state, its action and its next state."""
MEANINGS = {
    "SAS": "T[state, action, next_state]",
    "ASS": "T[action, state, next_state]",
    "SSA": "T[state, next_state, action]",
}


def from_arrays(
    T: Any,
    R: ArrayLike,
    axes: str | None,
    terminal: Iterable[Any],
    labels: tuple[Labels, Labels],
    **settings: Unpack[Settings],
) -> MDP:
    """See `MDP.from_arrays`."""
    if axes not in (None, *AXES):
        raise ModelError(f'axes is {axes!r}, but must be "SAS", "ASS" or "SSA"')
    rewards = _numbers(R, "R")
    if rewards.ndim not in (1, 2, 3):
        raise ModelError(f"R has shape {rewards.shape}, but must be (states, actions), (states,) or like T")
    if isinstance(terminal, str) or not isinstance(terminal, Iterable):
        raise ModelError(f"terminal is {terminal!r}, but must be a list of states")
    endings = list(terminal)
    if dense := not (hasattr(T, "tocsr") or _lists_matrices(T)):
        T = _numbers(T, "T")

    def read(axes: str) -> MDP:
        return _model(T, rewards, axes, endings, labels, settings)

    return _only_reading(read, T.shape) if dense and axes is None else read(axes or "SAS")


def _only_reading(read: Callable[[str], MDP], shape: tuple[int, ...]) -> MDP:
    """The model with the axes "SAS", unless the arrays may as well be meant in another way."""
    others = {}
    for axes in "ASS", "SSA":
        with suppress(ModelError):
            others[axes] = read(axes)
    try:
        mdp = read("SAS")
    except ModelError as error:
        likely = list(others)
        if len(shape) == 3 and shape[0] != shape[2]:
            likely = [axes for axes, (state, _, to) in AXES.items() if shape[state] == shape[to]]
        hints = "".join(f'; for {MEANINGS[axes]} pass axes="{axes}"' for axes in likely)
        raise ModelError(f"{error}{hints}") from None
    if rivals := [axes for axes, other in others.items() if not _are_equal(mdp, other)]:
        ways = ", or ".join(f'axes="{axes}" for {MEANINGS[axes]}' for axes in ("SAS", *rivals))
        raise ModelError(f"T has as many actions as states, and is a model in more than one way: pass {ways}")
    return mdp


def _are_equal(one: MDP, other: MDP) -> bool:
    arrays: list[Any] = [(*mdp.rows, mdp.outcome_reward) for mdp in (one, other)]
    return all(map(np.array_equal, *arrays))


def _model(
    T: Any, rewards: Floats, axes: str, terminal: list[Any], labels: tuple[Labels, Labels], settings: Settings
) -> MDP:
    by_state = rewards.ndim == 1
    if by_state:
        rewards = np.broadcast_to(rewards[:, None], (len(rewards), _count_actions(T, axes, len(rewards))))
    elif rewards.ndim == 3:
        shape, rewards = rewards.shape, rewards.transpose(AXES[axes])
        if rewards.shape[2] != len(rewards):
            raise ModelError(f"R has shape {shape}, but must be (states, actions) or have axes {axes}")
    n_states, n_actions = rewards.shape[:2]
    first, next_state, probability = _compressed(T, axes, n_states, n_actions)
    states, actions = Names("state", n_states, labels[0]), Names("action", n_actions, labels[1])
    ends = _terminal_flags(terminal, states)
    if ends.any() and not by_state:
        _check_ignored_rewards(rewards, ends, states)

    # A state's own reward forbids no action, so there -inf is refused like any other infinity.
    forbidden = np.zeros(rewards.shape, bool) if by_state else rewards == -np.inf
    legal = np.flatnonzero(~(forbidden.all(axis=2) if rewards.ndim == 3 else forbidden))
    state, action = np.divmod(legal, max(n_actions, 1))
    ended = ends[state]
    if len(legal) < n_states * n_actions or ended.any():
        # A terminal state's own rows are ignored: each gives way to an appended row that stays put.
        stays = np.count_nonzero(ended)
        legal[ended] = n_states * n_actions + np.arange(stays)
        first, kept = items_of(np.append(first, first[-1] + np.arange(1, stays + 1, dtype=np.uint32)), legal)
        next_state = np.append(next_state, state[ended].astype(next_state.dtype))[kept]
        probability = np.append(probability, np.ones(stays))[kept]
    if by_state:
        # As with a grid's exit, the one move from a terminal state pays its reward and ends the episode.
        reward, terminated = rewards[state, action], ended[owners(first)]
    elif rewards.ndim == 2:
        reward, terminated = np.where(ended, 0.0, rewards[state, action]), None
    else:
        pair, terminated = owners(first), None
        reward = np.where(ended[pair], 0.0, rewards[state[pair], action[pair], next_state])
    pairs = Pairs(states, actions, state, action, first, next_state, probability, reward, terminated)
    mdp = assemble(pairs, **settings)
    if by_state and settings.get("start") is None and (starts := ~(ends | mdp.terminal)).any():
        return mdp.replace(start=starts / np.count_nonzero(starts))
    return mdp


def _check_ignored_rewards(rewards: Floats, ends: Flags, states: Names) -> None:
    """A terminal state's rewards are ignored, so one that stands out from all the others is in doubt."""
    rewards = rewards.reshape(len(ends), -1)
    finite = np.isfinite(rewards)
    paid = finite & ~ends[:, None]
    low, high = rewards.min(initial=np.inf, where=paid), rewards.max(initial=-np.inf, where=paid)
    doubtful = finite & (rewards != 0) & ((rewards < low) | (rewards > high))
    if paid.any() and doubtful.any():
        state, at = np.argwhere(doubtful)[0]
        raise ModelError(
            f"state {states.show(state)} is terminal, but has the reward {rewards[state, at]:g}, while the "
            f"others have {low:g} to {high:g}. If it is paid once in that state, give R the shape (states,), "
            "or add it to the rewards of the moves that lead there. If it is never paid, set it to 0"
        )


def _numbers(array: Any, name: str) -> Floats:
    try:
        return np.asarray(array, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{name} is not a rectangular array of numbers: {error}") from None


def _terminal_flags(listed: list[Any], states: Names) -> Flags:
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


def _lists_matrices(T: Any) -> bool:
    listed = isinstance(T, list | tuple | np.ndarray) and np.iterable(T)
    return bool(listed and len(T) and hasattr(T[0], "tocsr"))


def _count_actions(T: Any, axes: str, n_states: int) -> int:
    if _lists_matrices(T):
        return len(T)
    if hasattr(T, "tocsr"):
        return max(int(T.shape[0]) // max(n_states, 1), 1)
    return int(T.shape[AXES[axes][1]]) if T.ndim == 3 else 1


def _compressed(T: Any, axes: str, n_states: int, n_actions: int) -> tuple[Indices, NDArray[Any], Floats]:
    """The offsets, next states and probabilities of T's rows, in the order `s*A + a`."""

    def check_shape(name: str, shape: tuple[int, ...], *expected: int) -> None:
        if tuple(shape) != expected:
            sizes = f"{counted(n_states, 'state')} and {counted(n_actions, 'action')}"
            raise ModelError(f"{name} has shape {shape}, but for R's {sizes} it must be {expected}")

    if _lists_matrices(T):
        from scipy import sparse

        if axes != "ASS":
            raise ModelError('T is a list of sparse matrices; if it has one per action, pass axes="ASS"')
        for action, matrix in enumerate(T):
            check_shape(f"T[{action}]", matrix.shape, n_states, n_states)
        T = sparse.vstack(list(T))
    if hasattr(T, "tocsr"):
        if axes == "SSA":
            raise ModelError('axes="SSA" is for a dense T; a sparse one has a column for each next state')
        check_shape("T", T.shape, n_states * n_actions, n_states)
        matrix = T.tocsr()
        if axes == "ASS":
            matrix = matrix[np.arange(n_states * n_actions).reshape(n_actions, n_states).T.ravel()]
        return matrix.indptr.astype(np.uint32), matrix.indices, matrix.data.astype(np.float64)
    check_shape("T", T.shape, *(n_actions if axis == "A" else n_states for axis in axes))
    dense = T.transpose(AXES[axes])
    possible = dense != 0
    counts = np.count_nonzero(possible, axis=2).ravel()
    next_state = np.broadcast_to(np.arange(n_states, dtype=np.uint32), dense.shape)[possible]
    return offsets(counts), next_state, dense[possible]
