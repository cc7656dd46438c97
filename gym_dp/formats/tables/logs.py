"""From a table of logged moves to the model that they suggest."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gym_dp.formats.files import read_table
from gym_dp.formats.tables.columns import find_columns
from gym_dp.formats.tables.discount import read_gamma
from gym_dp.formats.tables.frames import table_of
from gym_dp.formats.tables.headings import LOGGED, Chosen
from gym_dp.formats.tables.numbers import numbers
from gym_dp.formats.tables.table import Table
from gym_dp.formats.tables.transitions import (
    filled_columns,
    number_labels,
    read_rewards,
    read_start,
    spelt_alike,
    with_objective,
)
from gym_dp.model.build.from_counts import Counted, count_moves
from gym_dp.model.errors import ModelError
from gym_dp.model.estimated import EstimatedMDP, from_log_counts
from gym_dp.model.start import Start

MOST_TIMES = 10**12
PARTS = "state", "action", "reward", "next_state", "terminated"


def from_log(
    log: Any,
    *,
    gamma: float | None = None,
    start: Start | None = None,
    columns: Chosen | None = None,
    minimize: bool | None = None,
    **options: Any,
) -> EstimatedMDP:
    """See `MDP.from_log`."""
    if isinstance(log, str | os.PathLike):
        table = read_table(log, columns or {}, options, ("minimize",))
    elif not isinstance(log, pd.DataFrame | Sequence | Iterator):
        raise TypeError(
            f"expected an environment, or moves in a DataFrame, a list or a file, not {type(log).__name__}"
        )
    elif options:
        raise TypeError(
            f'a {type(log).__name__} takes no option "{next(iter(options))}"; '
            "it takes gamma, start, columns, minimize"
        )
    else:
        table = table_of(log if isinstance(log, pd.DataFrame) else _frame_of(list(log)))
    return _estimate(table, columns or {}, gamma, start, minimize)


def _frame_of(moves: list[Any]) -> pd.DataFrame:
    """Named tuples and dicts go by their names, since replay buffers differ in their order."""
    if not moves:
        raise ModelError("the log has no moves")
    if all(isinstance(move, Mapping) for move in moves):
        return pd.DataFrame(moves, dtype=object)
    first = moves[0]
    names = getattr(first, "_fields", PARTS[:4] if isinstance(first, Sequence) and len(first) == 4 else PARTS)
    for at, move in enumerate(moves):
        if not isinstance(move, tuple | list) or len(move) != len(names):
            raise ModelError(f"move {at} of the log is {move!r:.80}, but must be ({', '.join(names)})")
    return pd.DataFrame(moves, columns=list(names), dtype=object)


def _estimate(
    table: Table, chosen: Chosen, gamma: float | None, start: Start | None, minimize: bool | None
) -> EstimatedMDP:
    found, minimize = with_objective(table, find_columns(table, chosen, LOGGED), minimize)
    gamma = read_gamma(table, found.get("gamma"), chosen, gamma)
    columns = filled_columns(table, found, ["state", "action", "next_state"], may_be_empty="next_state")
    ended = (
        columns["terminated"].flags()
        if "terminated" in columns
        else np.zeros(len(columns["state"].codes), bool)
    )
    nowhere = columns["next_state"].empty()
    if (nowhere & ~ended).any():
        columns["next_state"].refuse(
            nowhere & ~ended, ", but only a move that is marked terminated may have none"
        )
    columns |= spelt_alike(columns["state"], columns["next_state"])
    states, (state, named) = number_labels("state", columns["state"], columns["next_state"].only(~nowhere))
    next_state = state.copy()
    next_state[~nowhere] = named
    actions, (action,) = number_labels("action", columns["action"])
    (reward,) = read_rewards(table, columns)
    if not np.isfinite(reward).all():
        columns["reward" if "reward" in columns else "cost"].refuse(
            ~np.isfinite(reward), ", but must be finite"
        )
    times = np.ones(len(state))
    if "count" in columns:
        (times,) = numbers(table, [columns["count"]])
        if (wrong := ~((times >= 1) & (times <= MOST_TIMES) & (times == np.floor(times)))).any():
            columns["count"].refuse(wrong, f", but must be a whole number from 1 to {MOST_TIMES:,}")

    seen = count_moves(Counted(state, action, next_state, ended, times, reward), states.count, actions.count)
    acted = np.bincount(seen.state, minlength=states.count) > 0
    entered = np.bincount(seen.next_state[~seen.terminated], minlength=states.count) > 0
    if start is None:
        start = read_start(columns.get("start_probability"), state, states.count)
    mdp = seen.model(
        *(states, actions, seen.worst_for_ever(np.flatnonzero(entered & ~acted), 0)),
        start=acted / acted.sum() if start is None else start,
        gamma=1.0 if gamma is None else gamma,
    )
    return from_log_counts(replace(mdp, minimize=minimize), seen.state, seen.action, seen.times)
