"""A model in which some pairs have other outcomes, perhaps with new states."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gym_dp.model.build.edits import (
    EMPTY,
    pair_key,
    pair_name,
    redrawn,
    with_idle_states_terminal,
    with_terminal,
)
from gym_dp.model.errors import ModelError
from gym_dp.model.implicit import checked_outcomes
from gym_dp.model.labels import Names, quoted, suggestion
from gym_dp.model.layout import BatteryLayout, Layout, TrackLayout
from gym_dp.model.mdp import MDP, Outcome
from gym_dp.model.payments import Payments
from gym_dp.model.per_state import number_of
from gym_dp.model.rows import Rows, expected_rewards, make_rows
from gym_dp.numerics.arrays import Floats, Indices, items_of, offsets, owners


def with_transitions(mdp: MDP, given: Mapping[Any, Iterable[Outcome]]) -> MDP:
    """See `MDP.replace`."""
    try:
        if not isinstance(given, Mapping):
            raise ModelError(
                f"it is of type {type(given).__name__}, but must be {{(state, action): outcomes}}"
            )
        listed = {pair_key(key): _checked(outcomes, *key) for key, outcomes in given.items()}
        states = _with_new_states(mdp.state_names, listed)
        numbered: dict[tuple[int, int], list[Outcome]] = {}

        def number(label: Hashable) -> int:
            known = _known(mdp.state_names, label)
            return states.number(label) if known is None else known

        for (state, action), outcomes in listed.items():
            if (pair := (number(state), number_of(mdp.action_names, action))) in numbered:
                raise ModelError(f"{pair_name(state, action)} is given twice")
            numbered[pair] = [(chance, number(to), reward, ends) for chance, to, reward, ends in outcomes]
        return with_outcomes(mdp, numbered, states)
    except ModelError as error:
        raise ModelError(f"transitions: {error}") from None


def _checked(outcomes: Any, state: Hashable, action: Hashable) -> list[Outcome]:
    if not isinstance(outcomes, Iterable):
        raise ModelError(f"{pair_name(state, action)} has {outcomes!r:.80}, but must have a list of outcomes")
    try:
        return checked_outcomes(listed, state, action, False) if (listed := list(outcomes)) else []
    except ModelError as error:
        raise ModelError(str(error).replace("pass normalize=True", "divide them by their sum")) from None


def _known(states: Names, label: Hashable) -> int | None:
    with suppress(ModelError):
        return number_of(states, label)
    return None


def _with_new_states(states: Names, listed: Mapping[tuple[Hashable, Hashable], list[Outcome]]) -> Names:
    """As in a P table, a new state has actions of its own, or a move that ends the episode in it."""
    moves = [(key, to, ends) for key, outcomes in listed.items() for _, to, _, ends in outcomes]
    named = [state for state, _ in listed] + [to for _, to, ends in moves if ends]
    new: dict[Any, None] = dict.fromkeys(label for label in named if _known(states, label) is None)
    for key, to, _ in moves:
        if to not in new and _known(states, to) is None:
            raise ModelError(
                f"{pair_name(*key)} leads to {quoted(to)}, which is no state, has no transitions of "
                f"its own and is never marked terminated{suggestion(to, [*(states.labels or ()), *new])}"
            )
    count = states.count + len(new)
    if states.labels is None:
        if strays := [label for label in new if label not in range(states.count, count)]:
            raise ModelError(
                f"there is no state {quoted(strays[0])}: they are 0 to {states.count - 1}, and new ones are "
                f"numbered on from {states.count}"
            )
        return Names("state", count)
    for label in new.keys() - {to for _, to, _ in moves}:
        if isinstance(label, str) and label.isalpha() and (hint := suggestion(label, states.labels)):
            raise ModelError(
                f"there is no state {quoted(label)}{hint} If it is a new one, let some move lead to it"
            )
    return Names("state", count, (*states.labels, *new)) if new else states


def with_outcomes(mdp: MDP, given: Mapping[tuple[int, int], list[Outcome]], states: Names) -> MDP:
    """Put in checked outcomes, by number. Each pair gets a row of its own; one with none is taken out."""
    if not given:
        return mdp
    old, n_states, n_added = mdp.rows, states.count, states.count - mdp.n_states
    filled = {pair: outcomes for pair, outcomes in given.items() if outcomes}
    new, paid, error = _rows_of(list(filled.values()), n_states)
    spread = not np.array_equal(paid, new.reward[owners(new.first_outcome)])
    if spread and mdp.other_rewards is not None:
        raise ModelError(
            "this model's rewards depend on gamma, so all outcomes of an action must pay the same"
        )

    def keys(pairs: Iterable[tuple[int, int]]) -> Any:
        return np.array([state * mdp.n_actions + action for state, action in pairs], np.int64)

    # The new pairs and rows go after the old ones, and then those that remain are picked out in order.
    old_key = owners(mdp.first_pair).astype(np.int64) * mdp.n_actions + mdp.pair_action
    key = np.append(old_key, keys(filled))
    pairs = np.flatnonzero(np.append(~np.isin(old_key, keys(given)), np.ones(len(filled), bool)))
    pairs = pairs[np.argsort(key[pairs], kind="stable")]
    state, action = np.divmod(key[pairs], mdp.n_actions)
    used, row = pairs, None
    if old.row is not None:
        new_rows = len(old.first_outcome) - 1 + np.arange(len(filled))
        used, row = np.unique(np.append(old.row, new_rows)[pairs], return_inverse=True)
    first_outcome, outcomes = items_of(_joined(old.first_outcome, new.first_outcome), used)
    successor = old.successor + (old.successor >= mdp.n_states) * np.uint32(n_added)
    rows = make_rows(
        offsets(np.bincount(state, minlength=n_states)),
        first_outcome,
        np.append(successor, new.successor)[outcomes],
        np.append(old.probability, new.probability)[outcomes],
        np.append(old.reward, new.reward)[pairs],
        row,
    )
    outcome_reward, payments, other = EMPTY, None, mdp.other_rewards
    if row is None and (spread or len(mdp.outcome_reward)):
        before = mdp.outcome_reward if len(mdp.outcome_reward) else old.reward[owners(old.first_outcome)]
        outcome_reward = np.append(before, paid)[outcomes]
    elif spread or mdp.payments is not None:
        both = _joined_payments(mdp.payments or _pattern_each(old, None), _pattern_each(new, paid))
        payments = both._replace(action_reward=both.action_reward[pairs], pattern=both.pattern[used])

    edited = [state for state, _ in given]
    terminal = np.append(mdp.terminal, np.ones(n_added, bool))
    terminal[edited] = np.diff(rows.first_pair)[edited] == 0
    changes: dict[str, Any] = {
        "rows": rows,
        "pair_action": action,
        "outcome_reward": outcome_reward,
        "payments": payments,
        "reward_error": max(mdp.reward_error, error),
        "other_rewards": None if other is None else np.append(other, new.reward)[pairs],
        "measures": {
            name: np.append(old, _kept(old, old_key, keys(filled)))[pairs]
            for name, old in mdp.measures.items()
        },
        "terminal": terminal,
        "start": np.append(mdp.start, np.zeros(n_added)),
        "state_names": states,
    }
    if n_added:
        changes |= {"layout": _with_room(mdp.layout, n_added), "observation_numbering": None}
    changed = with_terminal(mdp.rebuilt(**changes), terminal)
    return redrawn(with_idle_states_terminal(changed), mdp, edited)


def _kept(measure: Floats, old_keys: Any, keys: Any) -> Floats:
    """A pair with other outcomes keeps its measure, and a new one has 0."""
    return np.append(measure, 0.0)[np.where(np.isin(keys, old_keys), np.searchsorted(old_keys, keys), -1)]


def _rows_of(listed: list[list[Outcome]], n_states: int) -> tuple[Rows, Floats, float]:
    """A row for each list, the reward of each outcome, and the error of the expected rewards."""
    first = offsets([len(outcomes) for outcomes in listed])
    probability, to, paid, ends = np.array([one for row in listed for one in row], float).reshape(-1, 4).T
    mean, error = expected_rewards(first, probability, paid)
    same = np.array([len({outcome[2] for outcome in outcomes}) == 1 for outcomes in listed], bool)
    reward = np.where(same, paid[first[:-1]], mean)
    return make_rows([0], first, to + ends * n_states, probability, reward), paid, error


def _joined(first: Indices, more: Indices) -> Indices:
    return np.append(first, first[-1] + more[1:])


def _pattern_each(rows: Rows, paid: Floats | None) -> Payments:
    """A pattern for each row. Each outcome pays `paid`, or else its pair's expected reward."""
    first, size = rows.first_outcome, len(rows.successor)
    slot = np.arange(size, dtype=np.uint32) - first[owners(first)]
    on_top, paid = (rows.reward, np.zeros(size)) if paid is None else (np.zeros_like(rows.reward), paid)
    return Payments(on_top, np.arange(len(first) - 1, dtype=np.uint32), first, slot, rows.probability, paid)


def _joined_payments(old: Payments, new: Payments) -> Payments:
    new = new._replace(
        pattern=new.pattern + np.uint32(len(old.first_case) - 1),
        first_case=old.first_case[-1] + new.first_case[1:],
    )
    parts: Any = zip(old, new, strict=True)
    return Payments._make(map(np.concatenate, parts))


def _with_room(layout: Layout | None, n_added: int) -> Layout | None:
    """New states have no place on a track, and no charge."""
    if isinstance(layout, TrackLayout):
        return replace(layout, cars=np.pad(layout.cars, ((0, n_added), (0, 0)), constant_values=-1))
    return None if isinstance(layout, BatteryLayout) else layout
