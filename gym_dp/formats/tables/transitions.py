"""From the columns of a transition table to a model."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from gym_dp.formats.tables.cells import bare, word_in
from gym_dp.formats.tables.columns import find_columns
from gym_dp.formats.tables.discount import read_gamma
from gym_dp.formats.tables.headings import OTHER_REWARDS, Chosen, Measures, positions
from gym_dp.formats.tables.measures import by_pair, split_off
from gym_dp.formats.tables.numbers import numbers
from gym_dp.formats.tables.slips import check_next_states, check_unreached_states
from gym_dp.formats.tables.table import Column, Table
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.build.costs import checked_minimize
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names, counts_up, in_natural_order
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Floats, Integers

_DECORATION = re.compile(r"[-=_:]*|(#|```).*")
_NO_FOOTNOTE = re.compile(
    r"^(?=.*\d).*(gamma|γ|discount|beta|β)|^\W*(start|initial)|^(?:[^,;\t|]*[,;\t|]){3}|\d\s+-?\d[\d.]*\s*$",
    re.IGNORECASE | re.DOTALL,
)
"""What must not be dropped from below a table: a discount, a start, or a whole row in one cell."""
_WHOLE = re.compile(r"(-?\d+)(\.0+|,0)?")


def model_of(
    table: Table,
    chosen: Chosen,
    normalize: bool,
    minimize: bool | None = None,
    measures: Measures = (),
    gamma: float | None = None,
) -> MDP:
    """Check a table and build its model."""
    had_objective = _has_objective(table, chosen)
    table, measured = split_off(table, measures)
    if had_objective and not _has_objective(table, chosen):
        raise ModelError(
            f"{table.source}: the reward or cost that is optimised cannot be a measure too, or be limited; "
            "name another column"
        )
    found = find_columns(table, chosen)
    found, minimize = with_objective(table, found, minimize)
    gamma = read_gamma(table, found.get("gamma"), chosen, gamma)
    columns = filled_columns(table, found, ["state", "action", "next_state", "probability"])
    columns |= spelt_alike(columns["state"], columns["next_state"])
    states, (state, next_state) = number_labels("state", columns["state"], columns["next_state"])
    actions, (action,) = number_labels("action", columns["action"])
    reward, probability = read_rewards(table, columns, columns["probability"])
    terminated = columns["terminated"].flags() if "terminated" in columns else np.zeros(len(state), bool)

    check_next_states(columns["next_state"], states, state, next_state, terminated)
    start = read_start(columns.get("start_probability"), state, states.count)
    entered = next_state if start is None else np.append(next_state, np.flatnonzero(start))
    check_unreached_states(columns["state"], states, state, action, entered)

    def paying(reward: Floats | float) -> MDP:
        return from_outcomes(
            *(states, actions, state, action, next_state, probability, reward, terminated),
            normalize=normalize,
            locate=lambda entries: table.locate(columns["state"].rows[entries]),
        )

    discounted, undiscounted = (_filled(columns.get(name)) for name in OTHER_REWARDS)
    sign = -1.0 if "reward" not in columns else 1.0
    mdp = replace(paying(_overwritten(reward, undiscounted, sign)), minimize=minimize)
    by_row = {
        name: by_pair(mdp, column, columns["state"].rows, state, action, probability)
        for name, column in measured.items()
    }
    if discounted or undiscounted:
        other = paying(_overwritten(reward, discounted, sign))
        if len(mdp.outcome_reward) or len(other.outcome_reward) or (mdp.terminal != other.terminal).any():
            raise ModelError(f"{table.source}: where rewards depend on gamma, give each action one reward")
        mdp = replace(mdp, other_rewards=other.rows.reward)
    try:
        return mdp.replace(gamma=gamma, start=start, measures=by_row or None)
    except ModelError as error:
        raise ModelError(f"{table.source}: {error}") from None


def _has_objective(table: Table, chosen: Chosen) -> bool:
    return bool(positions(table.headings, chosen).keys() & {"reward", "cost"})


def with_objective(
    table: Table, columns: dict[str, Column], minimize: bool | None
) -> tuple[dict[str, Column], bool]:
    """The columns, with a reward that is to be minimised as the cost, and whether the values are costs."""
    if minimize is None or not checked_minimize(minimize):
        return columns, minimize is None and "reward" not in columns
    if {"reward", "cost"} <= columns.keys():
        raise ModelError(
            f"{table.source}: the reward less the cost is maximised; to minimise, name only the cost"
        )
    return {"cost" if name == "reward" else name: column for name, column in columns.items()}, True


def filled_columns(
    table: Table, columns: dict[str, Column], needed: list[str], may_be_empty: str | None = None
) -> dict[str, Column]:
    """Only the rows that hold a transition, each with the needed cells and a reward or a cost."""
    needed = needed + [name for name in ("reward", "cost") if name in columns]
    kept = _holds_a_transition([columns[name] for name in needed])
    kept[_footnotes_begin(table, [columns[name] for name in needed], kept) :] = False
    if not kept.any():
        raise ModelError(f"{table.source} has a header but no transitions")
    columns = {name: column.only(kept) for name, column in columns.items()}
    for name in needed:
        if name != may_be_empty and (empty := columns[name].empty()).any():
            columns[name].refuse(empty, f"; every {table.unit} needs {', '.join(needed)}")
    return columns


def read_rewards(table: Table, columns: dict[str, Column], *others: Column) -> list[Floats]:
    """The reward less the cost, and then the numbers of other columns that share their decimal mark."""
    read = numbers(table, [*others, *(columns[name] for name in ("reward", "cost") if name in columns)])
    reward = read[len(others)] if "reward" in columns else np.zeros(len(read[-1]))
    return [reward - read[-1] if "cost" in columns else reward, *read[: len(others)]]


def _holds_a_transition(columns: list[Column]) -> Flags:
    """False for blank rows, ruled lines, comments, totals, and the header of a table that was pasted on."""
    state, action, next_state, amount, *_ = columns
    ruled = np.ones(len(state.codes), bool)
    for column in sorted(columns, key=lambda column: len(column.cells)):
        if ruled.any():
            ruled &= column.where(lambda cell: _DECORATION.fullmatch(str(cell)))
    # Commas in a comment spread it over several cells.
    comment = amount.empty()
    if comment.any():
        comment &= columns[-1].empty()
        comment &= state.where(lambda cell: str(cell).startswith("# "))
    total = action.empty()
    if total.any():
        total &= next_state.empty()
        total &= state.where(lambda cell: bare(cell) in ("total", "sum"))
    header = action.where(lambda cell: word_in(cell) in map(word_in, state.table.headings))
    if header.any():
        header &= amount.where(lambda cell: word_in(cell)[:1].isalpha())
        header[header] = [state.table.repeats_header(row) for row in state.rows[header].tolist()]
    return ~(ruled | comment | total | header)


def _footnotes_begin(table: Table, columns: list[Column], kept: Flags) -> int:
    """Footnotes are the last rows of a file: set apart from the table, and with one cell each."""
    filled = sum((~column.empty()).astype(np.int8) for column in columns) * kept
    full, notes = np.flatnonzero(filled > 1), np.flatnonzero(filled == 1)
    if table.tidy is None or not len(full) or not len(notes := notes[notes > full[-1]]):
        return len(kept)
    last_line, first_note = table.place_of(int(full[-1])), table.place_of(int(notes[0]))
    texts = (str(column.cells[code]) for column in columns for code in column.codes[notes])
    if first_note == last_line + 1 or any(map(_NO_FOOTNOTE.search, texts)):
        return len(kept)
    return int(notes[0])


def spelt_alike(state: Column, next_state: Column) -> dict[str, Column]:
    """One empty cell makes pandas turn a column of whole numbers into floats, and write its 1 as 1.0.

    Such a column is turned back if the other has whole numbers, and none that is written so.
    """
    for column, other in (next_state, state), (state, next_state):
        if all(type(cell) is int or (type(cell) is str and cell.isdecimal()) for cell in column.cells):
            continue
        if not all(_WHOLE.fullmatch(str(cell)) for cell in column.cells if cell != ""):
            continue
        ways = _ways_written(column)
        # Where both 1 and 1.0 have rows, they are two states.
        if "1.0" in ways and (column is next_state or "1" not in ways) and _ways_written(other) == {"1"}:
            return {column.name: replace(column, cells=list(map(_without_point, column.cells)))}
    return {}


def _ways_written(column: Column) -> set[str]:
    return {"1.0" if whole[2] else "1" for cell in column.cells if (whole := _WHOLE.fullmatch(str(cell)))}


def _without_point(cell: Any) -> Any:
    return _WHOLE.sub(r"\1", cell) if isinstance(cell, str) else int(cell)


def number_labels(kind: str, *columns: Column) -> tuple[Names, list[Integers]]:
    cells = [
        column.cells if column.table.tidy is None else list(map(str, column.cells)) for column in columns
    ]
    labels = in_natural_order(chain.from_iterable(cells))
    number = {label: at for at, label in enumerate(labels)}
    numbered = [
        np.array([number[cell] for cell in distinct], np.int64)[column.codes]
        for column, distinct in zip(columns, cells, strict=True)
    ]
    return Names(kind, len(labels), None if counts_up(labels) else labels), numbered


def _filled(column: Column | None) -> tuple[Column, Flags, Floats] | None:
    """An optional column without its empty cells, which rows those left are in, and their numbers."""
    if column is None or not (filled := column.where(lambda cell: cell != "")).any():
        return None
    column = column.only(filled)
    return column, filled, numbers(column.table, [column])[0]


def _overwritten(
    reward: Floats | float, given: tuple[Column, Flags, Floats] | None, sign: float
) -> Floats | float:
    if given is not None:
        reward = np.array(reward)
        reward[given[1]] = sign * given[2]
    return reward


def read_start(column: Column | None, state: Integers, n_states: int) -> Floats | None:
    if (given := _filled(column)) is None:
        return None
    column, filled, chance = given
    start = np.zeros(n_states)
    start[state[filled]] = chance
    if (wrong := start[state[filled]] != chance).any():
        column.refuse(wrong, ", but the same state has another further down")
    return start
