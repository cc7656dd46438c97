"""Reading transition and reward arrays."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from gym_dp.model.build.assemble import Pairs, Settings, assemble
from gym_dp.model.build.costs import as_costs_if, checked_minimize
from gym_dp.model.build.matrices import (
    AXES,
    Compressed,
    as_matrices,
    by_state_and_action,
    compressed,
    count_actions,
    entries,
    is_sparse,
)
from gym_dp.model.build.with_measures import named, with_measures
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import MAX_STATES
from gym_dp.numerics.arrays import Flags, Floats, Integers, items_of, owners, some

if TYPE_CHECKING:
    from typing_extensions import Unpack

Labels = Sequence[Hashable] | None
MEANINGS = {
    "SAS": "T[state, action, next_state]",
    "ASS": "T[action, state, next_state]",
    "SSA": "T[state, next_state, action]",
}


class Listed(NamedTuple):
    """What every form of the arrays comes to: the rows of T, and which of them each legal pair has."""

    n_states: int
    n_actions: int
    rows: Compressed
    state: Integers
    action: Integers
    row: Integers
    reward: Floats
    paid_by: Literal["state", "row", "outcome"]


def from_arrays(
    T: Any,
    R: Any,
    axes: str | None,
    pairs: Any,
    terminal: Iterable[Any],
    labels: tuple[Labels, Labels],
    minimize: bool,
    measures: Mapping[str, Any] | None,
    **settings: Unpack[Settings],
) -> MDP:
    """See `MDP.from_arrays`."""
    if axes not in (None, *AXES):
        raise ModelError(f'axes is {axes!r}, but must be "SAS", "ASS" or "SSA"')
    if isinstance(terminal, str) or not isinstance(terminal, Iterable):
        raise ModelError(f"terminal is {terminal!r}, but must be a list of states")
    T, R, endings = as_matrices(T, "T"), as_matrices(R, "R"), list(terminal)
    if isinstance(T, np.ndarray) and 0 < T.ndim < getattr(R, "ndim", 3):
        raise ModelError(f"T has shape {T.shape}, with fewer axes than R: give T first and R second")

    illegal = np.inf if checked_minimize(minimize) else -np.inf

    def read(axes: str) -> MDP:
        return as_costs_if(minimize, _model(_every_pair(T, R, axes, illegal), endings, labels, settings))

    if pairs is not None:
        if axes is not None:
            raise ModelError("with pairs=, T has one row for each pair; leave out axes=")
        listed = _given_pairs(T, R, pairs, labels[1], illegal)
        mdp = as_costs_if(minimize, _model(listed, endings, labels, settings))
        return with_measures(mdp, measures and _in_order_of_pairs(measures, listed))
    if isinstance(T, list):
        if axes != "ASS" and (axes is not None or len(T) == T[0].shape[0]):
            raise ModelError('T is a list of sparse matrices; if it has one per action, pass axes="ASS"')
        axes = "ASS"
    mdp = _only_reading(read, T.shape) if axes is None and not is_sparse(T) else read(axes or "SAS")
    if measures and axes not in (None, "SAS") and any(np.ndim(one) == 3 for one in named(measures).values()):
        raise ModelError(f'with axes="{axes}", a measure must have the shape (states, actions) or (states,)')
    return with_measures(mdp, measures)


def _in_order_of_pairs(measures: Mapping[str, Any], listed: Listed) -> dict[str, Any]:
    ordered = dict(named(measures))
    for name, numbers in ordered.items():
        if np.shape(numbers) == listed.reward.shape:
            ordered[name] = np.asarray(numbers)[listed.row]
    return ordered


def _only_reading(read: Callable[[str], MDP], shape: tuple[int, ...]) -> MDP:
    """The model with the axes "SAS", unless the arrays may as well be meant in another way."""
    fitting = [axes for axes, (state, _, to) in AXES.items() if len(shape) != 3 or shape[state] == shape[to]]
    others = {}
    for axes in "ASS", "SSA":
        if axes in fitting:
            with suppress(ModelError):
                others[axes] = read(axes)
    try:
        mdp = read("SAS")
    except ModelError as error:
        likely: list[str] = list(others)
        if len(shape) == 3 and shape[0] != shape[2]:
            likely = fitting
        hints = "".join(f'; for {MEANINGS[axes]} pass axes="{axes}"' for axes in likely)
        raise ModelError(f"{error}{hints}") from None
    if rivals := [axes for axes, other in others.items() if not _are_equal(mdp, other)]:
        ways = ", or ".join(f'axes="{axes}" for {MEANINGS[axes]}' for axes in ("SAS", *rivals))
        raise ModelError(f"T has as many actions as states, and is a model in more than one way: pass {ways}")
    return mdp


def _are_equal(one: MDP, other: MDP) -> bool:
    arrays: list[Any] = [(*mdp.rows, mdp.outcome_reward, *(mdp.payments or ())) for mdp in (one, other)]
    return len(arrays[0]) == len(arrays[1]) and all(map(np.array_equal, *arrays))


def _every_pair(T: Any, R: Any, axes: str, illegal: float) -> Listed:
    """Arrays that have a place for each state with each action."""
    by_outcome = isinstance(R, list) or R.ndim == 3 or (is_sparse(R) and is_sparse(T) and R.shape == T.shape)
    if isinstance(R, list):
        n_states, n_actions = R[0].shape[0], len(R)
    elif R.ndim == 3:
        n_states, n_actions, n_next = (R.shape[at] for at in AXES[axes])
        if n_next != n_states:
            raise ModelError(f"R has shape {R.shape}, but must be (states, actions) or have axes {axes}")
    elif by_outcome or R.ndim == 1:
        n_states, n_actions = R.shape[-1], count_actions(T, axes, R.shape[-1])
    elif R.ndim == 2:
        n_states, n_actions = R.shape
    else:
        raise ModelError(f"R has shape {R.shape}, but must be (states, actions), (states,) or like T")
    if getattr(T, "ndim", 3) == 2 and not by_outcome and R.ndim == 1 and T.shape[0] == n_states != T.shape[1]:
        raise ModelError("T and R have a row for each pair; say which with pairs=(s_indices, a_indices)")
    rows = compressed(by_state_and_action(T, "T", axes, n_states, n_actions))
    forbidden = np.zeros(n_states * n_actions, bool)
    if by_outcome:
        R = by_state_and_action(R, "R", axes, n_states, n_actions)
        reward = entries(R, owners(rows.first), rows.next_state)
        if not is_sparse(R):
            forbidden = (illegal == R).all(axis=2).ravel()
    else:
        reward = np.asarray(R.toarray() if is_sparse(R) else R, np.float64).ravel()
        # A state's own reward forbids no action, so there -inf is refused like any other infinity.
        if R.ndim == 2:
            forbidden = reward == illegal
    row = (~forbidden).nonzero()[0]
    state, action = np.divmod(row, max(n_actions, 1))
    paid_by: Any = "outcome" if by_outcome else "row" if R.ndim == 2 else "state"
    return Listed(n_states, n_actions, rows, state, action, row, reward, paid_by)


def _given_pairs(T: Any, R: Any, pairs: Any, action_labels: Labels, illegal: float) -> Listed:
    """QuantEcon's form, which has a row only for each legal pair, in any order."""
    if isinstance(T, list) or T.ndim != 2 or not isinstance(R, np.ndarray) or R.shape != T.shape[:1]:
        raise ModelError("with pairs=, T must have the shape (pairs, states), and R the shape (pairs,)")
    numbers = as_matrices(pairs, "pairs")
    if not isinstance(numbers, np.ndarray) or numbers.shape != (2, len(R)):
        raise ModelError(
            f"pairs must be (s_indices, a_indices), with {len(R):,} numbers in each, as T has rows"
        )
    n_states = T.shape[1]
    most_actions = MAX_STATES if action_labels is None else len(action_labels)
    for kind, given, count in zip(("state", "action"), numbers, (n_states, most_actions), strict=True):
        if (wrong := ~((given >= 0) & (given < count) & (given == np.floor(given)))).any():
            at = int(np.argmax(wrong))
            raise ModelError(
                f"pairs: row {at} has the {kind} {given[at]:g}, "
                f"but it must be a whole number from 0 to {count - 1}"
            )
    state, action = numbers.astype(np.int64)
    n_actions = int(action.max(initial=0)) + 1 if action_labels is None else most_actions
    key = state * n_actions + action
    row = np.argsort(key, kind="stable")
    if (twice := np.diff(key[row]) == 0).any():
        one, other = row[np.argmax(twice) :][:2]
        raise ModelError(
            f"pairs: rows {one} and {other} are both state {state[one]}, action {action[one]}; keep one"
        )
    row = row[R[row] != illegal]
    return Listed(n_states, n_actions, compressed(T), state[row], action[row], row, R, "row")


def _model(listed: Listed, terminal: list[Any], labels: tuple[Labels, Labels], settings: Settings) -> MDP:
    states, actions = Names("state", listed.n_states, labels[0]), Names("action", listed.n_actions, labels[1])
    ends = _terminal_flags(terminal, states)
    state, row, reward = listed.state, listed.row, listed.reward
    first, next_state, probability = listed.rows
    n_rows, ended, by_outcome = len(first) - 1, ends[state], listed.paid_by == "outcome"
    if some(ended) and by_outcome:
        first_kept, kept = items_of(first, row)
        _check_ignored_rewards(reward[kept], state[owners(first_kept)], ends, states)
    elif some(ended) and listed.paid_by == "row":
        _check_ignored_rewards(reward[row], state, ends, states)

    if len(row) != n_rows or some(ended) or some(row != np.arange(n_rows)):
        # A terminal state's own rows are ignored: each gives way to an appended row that stays put.
        stays = np.count_nonzero(ended)
        first = np.append(first, first[-1] + np.arange(1, stays + 1, dtype=np.uint32))
        first, kept = items_of(first, np.where(ended, n_rows + np.cumsum(ended) - 1, row))
        next_state = np.append(next_state, state[ended].astype(next_state.dtype))[kept]
        probability = np.append(probability, np.ones(stays))[kept]
        if by_outcome:
            reward = np.append(reward, np.zeros(stays))[kept]
    terminated = None
    if listed.paid_by == "state":
        # As with a grid's exit, the one move from a terminal state pays its reward and ends the episode.
        reward, terminated = reward[state], ended[owners(first)]
    elif not by_outcome:
        reward = np.where(ended, 0.0, reward[row])
    pairs = Pairs(states, actions, state, listed.action, first, next_state, probability, reward, terminated)
    mdp = assemble(pairs, **settings)
    if terminated is not None and settings.get("start") is None and (starts := ~(ends | mdp.terminal)).any():
        return mdp.replace(start=starts / np.count_nonzero(starts))
    return mdp


def beyond_the_others(rewards: Floats, others: Floats) -> Flags:
    """Which of a terminal state's rewards are in doubt: ignored, yet beyond the range of all the others."""
    others = others[np.isfinite(others)]
    if not len(others):
        return np.zeros(rewards.shape, bool)
    return np.asarray(
        np.isfinite(rewards) & (rewards != 0) & ((rewards < others.min()) | (rewards > others.max()))
    )


def _check_ignored_rewards(reward: Floats, state: Integers, ends: Flags, states: Names) -> None:
    paid = reward[~ends[state] & np.isfinite(reward)]
    if (doubtful := beyond_the_others(reward, paid)).any():
        at = int(np.argmax(doubtful))
        raise ModelError(
            f"state {states.show(state[at])} is terminal, but has the reward {reward[at]:g}, while the "
            f"others have {paid.min():g} to {paid.max():g}. If it is paid once in that state, give R the "
            "shape (states,), or add it to the rewards of the moves that lead there. If it is never paid, "
            "set it to 0"
        )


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
        for state in listed:
            flags[states.number(state)] = True
    except ModelError as error:
        raise ModelError(f"terminal: {error}") from None
    return flags
