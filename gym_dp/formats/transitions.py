"""From the columns of a transition table to a model."""

from __future__ import annotations

import difflib
import re
import warnings
from itertools import chain

import numpy as np

from gym_dp.formats.cells import bare
from gym_dp.formats.columns import REQUIRED, Column, Table, column_name, find_columns, numbers
from gym_dp.model.assemble import from_outcomes
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names, counts_up, in_natural_order, quoted, suggestion
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Flags, Floats, Integers

MOST_STATES_SPELL_CHECKED = 1000
_DECORATION = re.compile(r"[-=_:]*|(#|```).*")


def model_of(table: Table, normalize: bool, gamma: float | None = None) -> MDP:
    """Check a table and build its model. `gamma` is one that the file gave above the table."""
    columns = find_columns(table)
    kept = _holds_a_transition(columns)
    if not kept.any():
        raise ModelError(f"{table.source} has a header but no transitions")
    gamma = _gamma(columns.get("gamma"), gamma)
    columns = {name: column.only(kept) for name, column in columns.items()}
    for name in REQUIRED:
        if (empty := columns[name].where(lambda cell: cell == "")).any():
            columns[name].refuse(empty, f"; every {table.unit} needs {', '.join(REQUIRED)}")
    states, (state, next_state) = _number("state", columns["state"], columns["next_state"])
    actions, (action,) = _number("action", columns["action"])
    probability, reward = numbers(table, [columns["probability"], columns["reward"]])
    terminated = columns["terminated"].flags() if "terminated" in columns else np.zeros(len(state), bool)

    _check_next_states(columns["next_state"], states, state, next_state, terminated)
    start = _start(columns.get("start_probability"), state, states.count)
    entered = next_state if start is None else np.append(next_state, np.flatnonzero(start))
    _check_unreached_states(columns["state"], states, state, action, entered)
    rows = columns["state"].rows
    mdp = from_outcomes(
        *(states, actions, state, action, next_state, probability, reward, terminated),
        normalize=normalize,
        locate=lambda entries: table.locate(rows[entries]),
    )
    try:
        return mdp.replace(gamma=gamma, start=start)
    except ModelError as error:
        raise ModelError(f"{table.source}: {error}") from None


def _holds_a_transition(columns: dict[str, Column]) -> Flags:
    """False for blank rows, ruled lines, comments, totals and the header repeated."""
    ruled = np.ones(len(columns["state"].codes), bool)
    for name in sorted(REQUIRED, key=lambda name: len(columns[name].cells)):
        if ruled.any():
            ruled &= columns[name].where(lambda cell: _DECORATION.fullmatch(str(cell)))
    repeated = columns["action"].where(lambda cell: column_name(cell) == "action")
    if repeated.any():
        repeated &= columns["probability"].where(lambda cell: column_name(cell) == "probability")
    # Commas in a comment spread it over several cells.
    comment = columns["reward"].where(lambda cell: cell == "")
    if comment.any():
        comment &= columns["probability"].where(lambda cell: cell == "")
        comment &= columns["state"].where(lambda cell: str(cell).startswith("# "))
    total = columns["action"].where(lambda cell: cell == "")
    if total.any():
        total &= columns["next_state"].where(lambda cell: cell == "")
        total &= columns["state"].where(lambda cell: bare(cell) in ("total", "sum"))
    return ~(ruled | repeated | comment | total)


def _number(kind: str, *columns: Column) -> tuple[Names, list[Integers]]:
    labels = in_natural_order(chain.from_iterable(column.cells for column in columns))
    number = {label: at for at, label in enumerate(labels)}
    numbered = [np.array([number[cell] for cell in column.cells])[column.codes] for column in columns]
    return Names(kind, len(labels), None if counts_up(labels) else labels), numbered


def _check_next_states(
    column: Column, states: Names, state: Integers, next_state: Integers, terminated: Flags
) -> None:
    known = np.zeros(states.count, bool)
    known[state] = known[next_state[terminated]] = True
    if not known.all():
        label = states.label(next_state[np.argmin(known[next_state])])
        hint = suggestion(label, [states.label(at) for at in np.flatnonzero(known)[:10_000]])
        column.refuse(
            ~known[next_state],
            ", which has no rows of its own and is never marked terminated"
            + (hint or ". If episodes end there, put true in a column called terminated"),
        )


def _check_unreached_states(
    column: Column, states: Names, state: Integers, action: Integers, entered: Integers
) -> None:
    """A slip in the state column can move an action to a state of its own, with every sum still right."""
    reached = np.zeros(states.count, bool)
    reached[entered] = True
    if reached.all() or states.count > MOST_STATES_SPELL_CHECKED:
        return
    words = {at: label for at, label in enumerate(states.labels or ()) if isinstance(label, str)}
    spelt = {_spelling(label): at for at, label in words.items() if reached[at]}
    for stray, label in words.items():
        if reached[stray]:
            continue
        spelling = _spelling(label)
        # Numbered names, such as s1 and s2, are always close to each other.
        close = difflib.get_close_matches(spelling, spelt, 1, 1.0 if _has_digits(label) else 0.75)
        if not close or np.isin(action[state == stray], action[state == spelt[close[0]]]).any():
            continue
        doubt = f", which nothing leads to; did you mean {quoted(words[spelt[close[0]]])}?"
        is_first = stray == state[0]
        has_rows = (state == spelt[close[0]]).any()
        if (close[0] == spelling and len(label) > 1) or (
            not is_first and has_rows and _one_slip_apart(spelling, close[0])
        ):
            column.refuse(state == stray, f"{doubt} If episodes start there, give it a start_probability")
        if not is_first:
            place = column.table.locate(column.rows[state == stray])
            warnings.warn(f"{place}: state is {quoted(label)}{doubt}", stacklevel=2)


def _one_slip_apart(one: str, other: str) -> bool:
    """Whether a letter was added, lost, mistyped or swapped with its neighbour."""
    return bool(_shortened(one) & _shortened(other))


def _shortened(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}


def _has_digits(label: str) -> bool:
    return any(map(str.isdigit, label))


def _spelling(label: str) -> str:
    """Without case, spacing and punctuation, unless there are digits, whose punctuation means something."""
    return label.casefold() if _has_digits(label) else bare(label) or label


def _gamma(column: Column | None, above: float | None) -> float | None:
    if column is None or not (filled := column.where(lambda cell: cell != "")).any():
        return above
    column = column.only(filled)
    (gamma,) = numbers(column.table, [column])
    first = float(gamma[0]) if above is None else above
    if (gamma != first).any():
        column.refuse(gamma != first, f", but it was {first:g} before, and a model has one discount")
    return first


def _start(column: Column | None, state: Integers, n_states: int) -> Floats | None:
    if column is None or not (filled := column.where(lambda cell: cell != "")).any():
        return None
    column = column.only(filled)
    (chance,) = numbers(column.table, [column])
    start = np.zeros(n_states)
    start[state[filled]] = chance
    if (wrong := start[state[filled]] != chance).any():
        column.refuse(wrong, ", but the same state has another further down")
    return start
