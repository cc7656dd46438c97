"""From the columns of a transition table to a model."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import chain

import numpy as np

from gym_dp.formats.tables.cells import bare
from gym_dp.formats.tables.columns import Column, Table, find_columns, numbers
from gym_dp.formats.tables.headings import OTHER_REWARDS, Chosen
from gym_dp.formats.tables.slips import check_next_states, check_unreached_states
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names, counts_up, in_natural_order
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Floats, Integers

_DECORATION = re.compile(r"[-=_:]*|(#|```).*")


def model_of(table: Table, chosen: Chosen, normalize: bool, gamma: float | None = None) -> MDP:
    """Check a table and build its model. `gamma` is one that the file gave above the table."""
    columns = find_columns(table, chosen)
    amounts = [name for name in ("reward", "cost") if name in columns]
    needed = ["state", "action", "next_state", "probability", *amounts]
    kept = _holds_a_transition([columns[name] for name in needed])
    if not kept.any():
        raise ModelError(f"{table.source} has a header but no transitions")
    gamma = _gamma(columns.get("gamma"), gamma)
    columns = {name: column.only(kept) for name, column in columns.items()}
    for name in needed:
        if (empty := columns[name].where(lambda cell: cell == "")).any():
            columns[name].refuse(empty, f"; every {table.unit} needs {', '.join(needed)}")
    states, (state, next_state) = _number("state", columns["state"], columns["next_state"])
    actions, (action,) = _number("action", columns["action"])
    probability, *paid = numbers(table, [columns[name] for name in ("probability", *amounts)])
    reward = (paid[0] if "reward" in columns else 0.0) - (paid[-1] if "cost" in columns else 0.0)
    terminated = columns["terminated"].flags() if "terminated" in columns else np.zeros(len(state), bool)

    check_next_states(columns["next_state"], states, state, next_state, terminated)
    start = _start(columns.get("start_probability"), state, states.count)
    entered = next_state if start is None else np.append(next_state, np.flatnonzero(start))
    check_unreached_states(columns["state"], states, state, action, entered)

    def paying(reward: Floats | float) -> MDP:
        return from_outcomes(
            *(states, actions, state, action, next_state, probability, reward, terminated),
            normalize=normalize,
            locate=lambda entries: table.locate(columns["state"].rows[entries]),
        )

    discounted, undiscounted = (_filled(columns.get(name)) for name in OTHER_REWARDS)
    mdp = paying(_overwritten(reward, undiscounted))
    if discounted or undiscounted:
        other = paying(_overwritten(reward, discounted))
        if len(mdp.outcome_reward) or len(other.outcome_reward) or (mdp.terminal != other.terminal).any():
            raise ModelError(f"{table.source}: where rewards depend on gamma, give each action one reward")
        mdp = replace(mdp, other_rewards=other.rows.reward)
    try:
        return mdp.replace(gamma=gamma, start=start)
    except ModelError as error:
        raise ModelError(f"{table.source}: {error}") from None


def _holds_a_transition(columns: list[Column]) -> Flags:
    """False for blank rows, ruled lines, comments and totals."""
    state, action, next_state, probability, *_ = columns
    ruled = np.ones(len(state.codes), bool)
    for column in sorted(columns, key=lambda column: len(column.cells)):
        if ruled.any():
            ruled &= column.where(lambda cell: _DECORATION.fullmatch(str(cell)))
    # Commas in a comment spread it over several cells.
    comment = probability.where(lambda cell: cell == "")
    if comment.any():
        comment &= columns[-1].where(lambda cell: cell == "")
        comment &= state.where(lambda cell: str(cell).startswith("# "))
    total = action.where(lambda cell: cell == "")
    if total.any():
        total &= next_state.where(lambda cell: cell == "")
        total &= state.where(lambda cell: bare(cell) in ("total", "sum"))
    return ~(ruled | comment | total)


def _number(kind: str, *columns: Column) -> tuple[Names, list[Integers]]:
    labels = in_natural_order(chain.from_iterable(column.cells for column in columns))
    number = {label: at for at, label in enumerate(labels)}
    numbered = [np.array([number[cell] for cell in column.cells])[column.codes] for column in columns]
    return Names(kind, len(labels), None if counts_up(labels) else labels), numbered


def _filled(column: Column | None) -> tuple[Column, Flags, Floats] | None:
    """An optional column without its empty cells, which rows those left are in, and their numbers."""
    if column is None or not (filled := column.where(lambda cell: cell != "")).any():
        return None
    column = column.only(filled)
    return column, filled, numbers(column.table, [column])[0]


def _overwritten(reward: Floats | float, given: tuple[Column, Flags, Floats] | None) -> Floats | float:
    if given is not None:
        reward = np.array(reward)
        reward[given[1]] = given[2]
    return reward


def _gamma(column: Column | None, above: float | None) -> float | None:
    if (given := _filled(column)) is None:
        return above
    column, _, gamma = given
    first = float(gamma[0]) if above is None else above
    if (gamma != first).any():
        column.refuse(gamma != first, f", but it was {first:g} before, and a model has one discount")
    return first


def _start(column: Column | None, state: Integers, n_states: int) -> Floats | None:
    if (given := _filled(column)) is None:
        return None
    column, filled, chance = given
    start = np.zeros(n_states)
    start[state[filled]] = chance
    if (wrong := start[state[filled]] != chance).any():
        column.refuse(wrong, ", but the same state has another further down")
    return start
