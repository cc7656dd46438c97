"""A table of events in continuous time, which has a `rate` in place of the probability."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from gym_dp.formats.tables.columns import find_columns
from gym_dp.formats.tables.discount import sets_gamma
from gym_dp.formats.tables.headings import OPTIONAL, Chosen, positions, spelling_of
from gym_dp.formats.tables.measures import split_off
from gym_dp.formats.tables.numbers import numbers
from gym_dp.formats.tables.slips import check_next_states
from gym_dp.formats.tables.table import Table
from gym_dp.formats.tables.transitions import filled_columns, number_labels, read_start, with_objective
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP


def model_of_rates(table: Table, chosen: Chosen, discount_rate: float, minimize: bool | None) -> MDP:
    """`reward` or `cost` is paid at an event, and `reward_rate` or `cost_rate` per unit of time."""
    spellings = list(map(spelling_of, table.headings))
    kinds = [kind for kind in ("reward", "cost") if f"{kind}rate" in spellings]
    table, running = split_off(table, [f"{kind}_rate" for kind in kinds])
    chosen = {"probability": "rate", **chosen}
    if kinds and not positions(table.headings, chosen).keys() & {"reward", "cost"}:
        frame = table.frame.copy()
        frame.insert(frame.shape[1], kinds[0], "0", allow_duplicates=True)
        table = replace(table, frame=frame, headings=[*table.headings, kinds[0]])
    found = find_columns(table, chosen)
    if len(paid := {*kinds, *({"reward", "cost"} & found.keys())}) > 1:
        raise ModelError(f"{table.source} has both rewards and costs; write them all as one or the other")
    if sets_gamma(table, chosen) or found.keys() & set(OPTIONAL) - {"start_probability"}:
        raise ModelError(
            f"{table.source}: a table of rates has no gamma, and ends only in states without rows"
        )
    minimize = with_objective(table, found, minimize)[1]
    found["probability"].name = "rate"
    columns = filled_columns(table, found, ["state", "action", "next_state", "probability"])
    states, (state, next_state) = number_labels("state", columns["state"], columns["next_state"])
    actions, (action,) = number_labels("action", columns["action"])
    check_next_states(columns["next_state"], states, state, next_state, np.zeros(len(state), bool))
    flows = [column.only(np.isin(column.rows, columns["state"].rows)) for column in running.values()]
    rate, *amounts = numbers(table, [columns["probability"], columns[min(paid)], *flows])
    sign = -1.0 if "cost" in paid and not minimize else 1.0

    events: dict[Any, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    flow: dict[Any, float] = {}
    for row, pair in enumerate(zip(map(states.label, state), map(actions.label, action), strict=True)):
        events[pair[0]][pair[1]].append((rate[row], states.label(next_state[row]), sign * amounts[0][row]))
        if flows and flow.setdefault(pair, sign * amounts[1][row]) != sign * amounts[1][row]:
            flows[0].refuse(
                np.arange(len(state)) == row, ", but the same state and action had another before"
            )
    start = read_start(columns.get("start_probability"), state, states.count)
    mdp = MDP.from_rates(
        dict.fromkeys(events, 1 / len(events)),
        lambda label: events.get(label, ()),
        lambda label, choice: events[label][choice],
        lambda *pair: flow.get(pair, 0.0),
        discount_rate,
        minimize=minimize,
    )
    return (
        mdp
        if start is None
        else mdp.replace(start={states.label(at): start[at] for at in np.flatnonzero(start).tolist()})
    )
