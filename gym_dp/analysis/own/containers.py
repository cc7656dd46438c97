"""Arrays, lists, dicts and functions by state, as one kind of array."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.labels import Names
from gym_dp.model.layout import GridLayout
from gym_dp.model.observations import state_of
from gym_dp.model.outline import Outline
from gym_dp.model.per_state import is_labelled, number_of
from gym_dp.numerics.arrays import Floats


class UnreadableError(ValueError):
    """What was given is not values, Q-values or a policy of this model."""


def as_table(mdp: Outline, given: Any, by_number: bool) -> NDArray[Any]:
    """An (S,) or (S, A) copy, with 0 or its default for what a dict leaves out.

    Keys are labels, unless `by_number`.
    """
    if callable(given):
        given = {state: given(state) for state in np.flatnonzero(~mdp.terminal).tolist()}
    is_list = isinstance(given, list | tuple) and len(given) == mdp.n_states
    is_mixed = is_list and any(entry is None or isinstance(entry, Mapping | str) for entry in given)
    if is_mixed or (is_list and _lists_actions(mdp, given)):
        given, by_number = dict(enumerate(given)), True
    try:
        table = _from_dict(mdp, given, by_number) if is_labelled(given) else np.array(given)
    except (ValueError, TypeError) as error:
        raise UnreadableError(str(error)) from None
    shapes = (mdp.n_states,), (mdp.n_states, mdp.n_actions)
    if table.dtype.kind not in "biuf" or table.ndim == 0:
        raise UnreadableError(f"{given!r:.80} is not an array, a list or a dict of numbers")
    grid = mdp.layout.cells.shape if isinstance(mdp.layout, GridLayout) else None
    if table.shape not in shapes and grid == table.shape[:2]:
        table = table.reshape(mdp.n_states, *table.shape[2:])
    if table.shape not in shapes and table.shape == (mdp.n_states, 1):
        table = table[:, 0]
    if table.shape not in shapes:
        raise UnreadableError(
            f"its shape is {table.shape}, but values and actions have {shapes[0]}, and Q has {shapes[1]}"
        )
    return table


def _from_dict(mdp: Outline, given: Any, by_number: bool) -> NDArray[Any]:
    def number(names: Names, key: Any) -> int:
        if by_number and isinstance(key, Integral) and 0 <= int(key) < names.count:
            return int(key)
        if names is mdp.state_names and by_number and not isinstance(key, Integral):
            return state_of(mdp, key)
        return number_of(names, key)

    def is_pair(key: Hashable) -> bool:
        if not isinstance(key, tuple) or len(key) != 2 or mdp.state_names.has(key):
            return False
        numbering = mdp.observation_numbering
        return numbering is None or len(numbering.sizes) != 2 or isinstance(key[0], tuple)

    if _lists_actions(mdp, (entry for _, entry in given.items())):
        flags = mdp.empty_table(bool)
        for key, actions in given.items():
            flags[number(mdp.state_names, key), [] if actions is None else list(actions)] = True
        return shared_out(flags)
    default: Any = given.default_factory() if getattr(given, "default_factory", None) else 0
    default = 0 if np.size(default) == 0 or np.asarray(default).dtype.kind not in "biuf" else default
    by_state: dict[int, Any] = {}
    by_pair: dict[tuple[int, int], float] = {}
    for key, entry in given.items():
        if is_pair(key):
            by_pair[number(mdp.state_names, key[0]), number(mdp.action_names, key[1])] = entry
            continue
        state = number(mdp.state_names, key)
        if is_labelled(entry):
            by_pair |= {(state, number(mdp.action_names, at)): value for at, value in entry.items()}
        elif np.ndim(entry) == 1 and len(entry) == mdp.n_actions:
            by_pair |= {(state, action): value for action, value in enumerate(entry)}
        elif entry is not None:
            by_state[state] = number(mdp.action_names, entry) if isinstance(entry, str) else entry
    if by_pair or np.ndim(default):
        table = mdp.empty_table(np.float64) + default
        table[mdp.terminal] = 0.0
        for pair, value in by_pair.items():
            table[pair] = value
        return np.asarray(table)
    entries = np.array(list(by_state.values()))
    table = np.where(mdp.terminal, 0, np.zeros(mdp.n_states, entries.dtype) + default)
    table[list(by_state)] = entries
    return table


def shared_out(flags: NDArray[Any]) -> Floats:
    return np.asarray(flags / np.maximum(flags.sum(axis=1, keepdims=True), 1))


def _lists_actions(mdp: Outline, entries: Iterable[Any]) -> bool:
    """Whether these are each state's tied actions, and not a row of Q."""
    rows = [entry for entry in entries if entry is not None]
    return (
        all(isinstance(row, list | tuple | set) or np.ndim(row) == 1 for row in rows)
        and any(len(row) != mdp.n_actions for row in rows)
        and all(isinstance(one, Integral) and 0 <= int(one) < mdp.n_actions for row in rows for one in row)
    )
