"""Reading what a user's own function gives: V, Q, a policy or several of them, in any container."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.labels import Names
from gym_dp.model.layout import GridLayout
from gym_dp.model.observations import state_of
from gym_dp.model.outline import Outline
from gym_dp.model.per_state import is_labelled, number_of
from gym_dp.model.policies import read_policy
from gym_dp.model.values import LARGEST_GIVEN_VALUE
from gym_dp.numerics.arrays import Floats


class Answer(NamedTuple):
    """Copies of the parts that were given, by the numbers of the states and actions."""

    values: Floats | None = None
    q_values: Floats | None = None
    policy: NDArray[Any] | None = None


class UnreadableError(ValueError):
    """What was given is not values, Q-values or a policy of this model."""


def read_answer(
    mdp: Outline, given: Any, looks_like_policy: Callable[[Floats], bool], by_number: bool = True
) -> Answer:
    """`looks_like_policy` decides about floats that could be either values or actions."""
    parts = [given]
    if isinstance(given, tuple) and not all(isinstance(part, Real) for part in given):
        parts = [part for part in given if not (part is None or isinstance(part, Real | str | np.bool_))]
    tables, errors = [], []
    for part in parts:
        try:
            tables.append(as_table(mdp, part, by_number))
        except UnreadableError as error:  # Beside V, a function may well return its list of deltas.
            errors.append(error)
    if not tables:
        raise errors[0] if errors else UnreadableError(f"{given!r:.80} holds no values and no policy")

    policies = [table for table in tables if _can_be_policy(mdp, table)]
    certain = [table for table in policies if table.ndim == 2 or table.dtype.kind != "f"]
    likely = certain or [table for table in policies if looks_like_policy(table)]
    if sum(table.ndim == 1 for table in tables) > 1:
        likely = likely or policies
    elif len(tables) == 1 and not tables[0].any() and not isinstance(given, np.ndarray):
        likely = []  # V = [0] * n
    policy = likely[-1] if likely else None
    rest = [table for table in tables if table is not policy]
    return Answer(
        next((checked_values(mdp, table) for table in rest if table.ndim == 1), None),
        next((checked_q_values(mdp, table) for table in rest if table.ndim == 2), None),
        None if policy is None else as_policy(mdp, policy),
    )


def as_table(mdp: Outline, given: Any, by_number: bool) -> NDArray[Any]:
    """An (S,) or (S, A) copy, with 0 for what a dict leaves out. Keys are labels, unless `by_number`."""
    if callable(given):
        given = {state: given(state) for state in np.flatnonzero(~mdp.terminal).tolist()}
    is_list = isinstance(given, list | tuple) and len(given) == mdp.n_states
    if is_list and any(entry is None or isinstance(entry, Mapping | str) for entry in given):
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
    if by_pair:
        table = mdp.empty_table(np.float64)
        table[tuple(np.transpose(list(by_pair)))] = list(by_pair.values())
        return table
    entries = np.array(list(by_state.values()))
    table = np.zeros(mdp.n_states, entries.dtype)
    table[list(by_state)] = entries
    return table


def _can_be_policy(mdp: Outline, table: NDArray[Any]) -> bool:
    live = table[~mdp.terminal]
    if table.ndim == 2:
        return bool((live >= 0).all() and np.allclose(live.sum(axis=1), 1))
    return bool(((live >= 0) & (live < mdp.n_actions) & (live == np.round(live))).all())


def as_policy(mdp: Outline, table: NDArray[Any]) -> NDArray[Any]:
    """Whatever was left in a terminal state, such as -1 or a row of zeros, means nothing."""
    table = table.astype(np.float64)
    table[mdp.terminal] = 0 if table.ndim == 1 else 1 / mdp.n_actions
    policy = read_policy(mdp, table)
    return policy.argmax(axis=1) if policy.ndim == 2 and (policy[~mdp.terminal].max(1) == 1).all() else policy


def checked_values(mdp: Outline, table: NDArray[Any]) -> Floats:
    values = table.astype(np.float64) + 0.0
    usable = (np.abs(values) <= LARGEST_GIVEN_VALUE) | (values == -np.inf)
    if not usable.all():
        place = tuple(np.argwhere(~usable)[0])
        raise UnreadableError(f"it has {values[place]} for state {mdp.state_names.show(int(place[0]))}")
    return values


def checked_q_values(mdp: Outline, table: NDArray[Any]) -> Floats:
    return checked_values(mdp, np.where(mdp.legal, table, -np.inf))
