"""Reading a `P[state][action]` table."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from itertools import chain
from numbers import Integral, Real
from operator import index, itemgetter
from typing import Any

import numpy as np

from gym_dp.model.build.assemble import Pairs, assemble
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names, counts_up, in_natural_order, quoted, suggestion
from gym_dp.model.layout import Layout
from gym_dp.model.mdp import MDP
from gym_dp.model.start import Start
from gym_dp.model.table_view import TableView
from gym_dp.numerics.arrays import Integers, items_of, offsets

MOST_NUMBERS_PER_ACTION = 10


def from_table(
    P: Any,
    *,
    gamma: float | None = None,
    start: Start | None = None,
    normalize: bool = False,
    layout: Layout | None = None,
    actions: Names | None = None,
) -> MDP:
    """See `MDP.from_P`. `actions` are those of the environment whose table this is."""
    if isinstance(P, TableView):
        return P.mdp.replace(gamma=gamma, start=start)
    if isinstance(P, list | tuple) and any(isinstance(entry, MDP) for entry in P[:1]):
        raise ModelError("this takes one model; only dp.solve takes a model for each period")
    table = _as_mapping(P, "P")
    keys = in_natural_order(table) if not counts_up(table) else list(table)
    by_state = [
        row if type(row := table[key]) is dict else _as_mapping(row, f"P[{quoted(key)}]") for key in keys
    ]
    by_pair = list(chain.from_iterable(map(dict.values, by_state)))
    try:
        first_outcome = offsets(np.fromiter(map(len, by_pair), np.uint32, len(by_pair)))
        outcomes = list(chain.from_iterable(by_pair))
        if set(map(len, outcomes)) - {4}:
            raise ValueError
        probability, reward, flag = (
            np.fromiter(map(itemgetter(column), outcomes), np.float64, len(outcomes)) for column in (0, 2, 3)
        )
        if not ((flag == 0) | (flag == 1)).all():
            raise ValueError
        states, next_state = _number_states(keys, outcomes)
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        if isinstance(error, ModelError):
            raise
        raise _malformed(table) from None
    actions, action = number_actions(list(chain.from_iterable(by_state)), actions)
    key_numbers = np.arange(len(keys)) if states.labels is None else [states.number(key) for key in keys]
    state = np.repeat(np.asarray(key_numbers, np.int64), list(map(len, by_state)))

    terminated = flag == 1
    rank = state * actions.count + action
    if (np.diff(rank) < 0).any():
        order = np.argsort(rank)
        first_outcome, moved = items_of(first_outcome, order)
        state, action, next_state = state[order], action[order], next_state[moved]
        probability, reward, terminated = probability[moved], reward[moved], terminated[moved]
    pairs = Pairs(states, actions, state, action, first_outcome, next_state, probability, reward, terminated)
    if states.count > len(keys):
        _check_unlisted_states(pairs, keys)
    return assemble(
        pairs, gamma=1.0 if gamma is None else gamma, start=start, normalize=normalize, layout=layout
    )


def _as_mapping(level: Any, name: str) -> dict[Any, Any]:
    if isinstance(level, Mapping):
        return dict(level)
    if isinstance(level, list | tuple | np.ndarray):
        return dict(enumerate(level))
    raise ModelError(f"{name} is of type {type(level).__name__}, but must be a dict or a list")


def _number_states(keys: list[Hashable], outcomes: list[Any]) -> tuple[Names, Integers]:
    """States named only as next states count too: a table need not list those in which it ends."""
    if counts_up(keys):
        try:
            numbers = np.fromiter(map(index, map(itemgetter(1), outcomes)), np.int64, len(outcomes))
        except TypeError:
            pass
        else:
            beyond = np.flatnonzero((numbers < 0) | (numbers >= len(keys)))
            unlisted = set(numbers[beyond].tolist())
            endings = {outcomes[at][1] for at in beyond if outcomes[at][3]}
            count = len(keys) + len(unlisted)
            extends = unlisted == endings == set(range(len(keys), count))
            return Names("state", count if extends else len(keys)), numbers
    next_labels = list(map(itemgetter(1), outcomes))
    labels = in_natural_order(chain(keys, next_labels))
    number = {label: at for at, label in enumerate(labels)}
    numbers = np.fromiter(map(number.__getitem__, next_labels), np.int64, len(outcomes))
    return Names("state", len(labels), None if counts_up(labels) else labels), numbers


def number_actions(keys: list[Any], known: Names | None = None) -> tuple[Names, Integers]:
    """Whole numbers number themselves, unless that would leave most columns of a Q-table empty."""
    distinct: list[Any] = in_natural_order(keys)
    if all(isinstance(key, Integral) and not isinstance(key, bool) and int(key) >= 0 for key in distinct):
        count = int(max(distinct, default=0)) + 1
        if known is not None and count <= known.count:
            return known, np.fromiter(keys, np.int64, len(keys))
        if count <= MOST_NUMBERS_PER_ACTION * max(len(distinct), 1):
            return Names("action", count), np.fromiter(keys, np.int64, len(keys))
    number = {label: at for at, label in enumerate(distinct)}
    return Names("action", len(distinct), distinct), np.array([number[key] for key in keys], np.int64)


def _check_unlisted_states(pairs: Pairs, keys: list[Hashable]) -> None:
    known = np.zeros(pairs.states.count, bool)
    known[[pairs.states.number(key) for key in keys]] = True
    known[pairs.next_state[pairs.terminated]] = True
    if not known.all():
        outcome = int(np.argmin(known[pairs.next_state]))
        label = pairs.states.label(pairs.next_state[outcome])
        pairs.refuse(
            int(np.searchsorted(pairs.first_outcome, outcome, side="right")) - 1,
            f"{{}} leads to {quoted(label)}, which is not in P and is never marked terminated"
            + suggestion(label, keys),
        )


def is_outcome(outcome: Any) -> bool:
    """Whether this has the form (probability, next_state, reward, terminated)."""
    try:
        probability, next_state, reward, terminated = outcome
        hash(next_state)
        numeric = isinstance(probability, Real) and isinstance(reward, Real | np.bool_)
        return bool(numeric and terminated in (0, 1))
    except (TypeError, ValueError):
        return False


def _malformed(table: dict[Any, Any]) -> ModelError:
    form = "(probability, next_state, reward, terminated)"
    for state, row in table.items():
        for action, outcomes in _as_mapping(row, "P").items():
            place = f"P[{quoted(state)}][{quoted(action)}]"
            if not isinstance(outcomes, list | tuple):
                return ModelError(f"{place} is {outcomes!r:.80}, but must be a list of {form}")
            for outcome in outcomes:
                if not is_outcome(outcome):
                    return ModelError(f"{place} holds {outcome!r:.80}, but must be a list of {form}")
    return ModelError(f"P holds a number that is too large for {form}")
