"""Reading what a user's own function gives: V, Q, a policy or several of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sized
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.analysis.own.containers import UnreadableError, as_table, shared_out
from gym_dp.model.coordinates import coordinates_of
from gym_dp.model.outline import Outline
from gym_dp.model.policies import read_policy
from gym_dp.model.values import LARGEST_GIVEN_VALUE
from gym_dp.numerics.arrays import Floats


class Answer(NamedTuple):
    """Copies of the parts that were given, by the numbers of the states and actions."""

    values: Floats | None = None
    q_values: Floats | None = None
    policy: NDArray[Any] | None = None


class Spare(NamedTuple):
    """One of several results that is no part of the answer."""

    place: int
    """Counted from 1."""
    given: Any


def read_answer(
    mdp: Outline,
    given: Any,
    looks_like_policy: Callable[[Floats], bool],
    by_number: bool = True,
    signed: bool = False,
) -> Answer:
    """`looks_like_policy` decides about floats that could be either values or actions.

    The values are rewards, as in `P`, unless they are `signed` as the model's own numbers are.
    """
    return read_results(mdp, given, looks_like_policy, by_number, signed)[0]


def read_results(
    mdp: Outline,
    given: Any,
    looks_like_policy: Callable[[Floats], bool],
    by_number: bool = True,
    signed: bool = False,
) -> tuple[Answer, list[Spare]]:
    """The answer, and whatever else came with it."""
    parts = _parts(mdp, given)
    tables, places, errors = [], [], []
    for place, part in enumerate(parts):
        if len(parts) > 1 and (part is None or isinstance(part, Real | str | np.bool_)):
            continue
        try:
            tables.append(table_by_state(mdp, part, by_number))
            places.append(place)
        except UnreadableError as error:  # Beside V, a function may well return its list of deltas.
            errors.append(error)
    if not tables:
        raise errors[0] if errors else UnreadableError(f"{given!r:.80} holds no values and no policy")

    if len(tables) > 1:
        tables = [_beside_values(mdp, table) for table in tables]
    policies = [table for table in tables if _can_be_policy(mdp, table)]
    certain = [table for table in policies if table.ndim == 2 or table.dtype.kind != "f"]
    likely = certain or [table for table in policies if looks_like_policy(table)]
    if sum(table.ndim == 1 for table in tables) > 1:
        likely = likely or policies
    elif len(tables) == 1 and not tables[0].any() and not isinstance(given, np.ndarray):
        likely = []  # V = [0] * n
    policy = likely[-1] if likely else None
    rest = [table for table in tables if table is not policy]
    rest.sort(key=lambda table: table.dtype.kind != "f")
    flat = [table for table in rest if table.ndim == 1]
    if policy is None and len(flat) > 1 and flat[-1].dtype.kind != "f":
        state = int(((flat[-1] < 0) | (flat[-1] >= mdp.n_actions)).argmax())
        raise UnreadableError(
            f"its policy takes action {flat[-1][state]} in state {mdp.state_names.show(state)}, "
            f"but the actions are 0 to {mdp.n_actions - 1}"
        )
    values, q_values = (next((table for table in rest if table.ndim == ndim), None) for ndim in (1, 2))
    used = [
        at
        for at, table in zip(places, tables, strict=True)
        if any(table is one for one in (values, q_values, policy))
    ]
    as_rewards = mdp.signed if signed else np.asarray
    answer = Answer(
        None if values is None else checked_values(mdp, as_rewards(values)),
        None if q_values is None else checked_q_values(mdp, as_rewards(q_values)),
        None if policy is None else as_policy(mdp, policy),
    )
    return answer, [Spare(at + 1, part) for at, part in enumerate(parts) if at not in used]


def table_by_state(mdp: Outline, given: Any, by_number: bool) -> NDArray[Any]:
    """As `as_table`. An array may also have a dimension for each axis of the states, as Jack's (21, 21)."""
    try:
        return as_table(mdp, given, by_number)
    except UnreadableError:
        cells = np.empty(0)
        with suppress(ValueError):  # Rows of unequal length.
            cells = np.array(given if isinstance(given, np.ndarray | list) else [])
        if cells.ndim < 2:
            raise
        found = coordinates_of(mdp)
        if cells.shape[: len(found.axes)] != found.shape or (found.places[~mdp.terminal] < 0).any():
            raise
    by_state = cells[tuple(found.places.T)]
    by_state[found.places[:, 0] < 0] = 0
    return as_table(mdp, by_state, by_number)


def _parts(mdp: Outline, given: Any) -> list[Any]:
    """V, a policy and whatever else come as a tuple, a short list, or a dict by their names."""
    if isinstance(given, Mapping) and given and all(isinstance(key, str) for key in given):
        given = given if any(map(mdp.state_names.has, given)) else tuple(given.values())
    if isinstance(given, list) and len(given) == 2 != mdp.n_states:
        given = (
            tuple(given)
            if all(isinstance(one, Sized) and len(one) == mdp.n_states for one in given)
            else given
        )
    if not isinstance(given, tuple) or all(isinstance(part, Real) for part in given):
        return [given]
    return list(given)


def _beside_values(mdp: Outline, table: NDArray[Any]) -> NDArray[Any]:
    """Where there are values as well, -1 stands for no action, and flags mark the best actions."""
    if table.dtype.kind == "i" and table.ndim == 1 and table.min() == -1 and table.max() > 0:
        return np.asarray(np.maximum(table, 0))
    if table.dtype.kind in "biu" and table.ndim == 2 and np.isin(table, (0, 1)).all():
        return shared_out(table)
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
