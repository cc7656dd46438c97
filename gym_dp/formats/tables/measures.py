"""The columns of a transition table that are kept as named measures."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gym_dp.formats.tables.headings import Measures, spelling_of
from gym_dp.formats.tables.numbers import numbers
from gym_dp.formats.tables.table import Column, Table
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted, suggestion
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, Integers, owners


def split_off(table: Table, measures: Measures) -> tuple[Table, dict[str, Column]]:
    """The table without these columns, and the columns by name."""
    named = {name: name for name in map(str, measures)} if isinstance(measures, list | tuple) else measures
    if not isinstance(named, Mapping):
        raise ModelError(
            f'measures is {measures!r:.60}, but for a table it lists headings, as in ["spend"], or names '
            'them, as in {"spend": "Parts and labour"}'
        )
    headings, places = [str(heading).strip() for heading in table.headings], {}
    for name, wanted in named.items():
        if not isinstance(wanted, str):
            raise ModelError(f"the measure {quoted(name)} of a table must be the heading of a column")
        alike = [at for at, heading in enumerate(headings) if spelling_of(heading) == spelling_of(wanted)]
        found = [at for at in alike if headings[at] == wanted] or alike
        if not found:
            listed = ", ".join(map(quoted, list(filter(None, headings))[:20]))
            hint = suggestion(wanted, headings) or f"; it has {listed}"
            raise ModelError(f"{table.source} has no column {quoted(wanted)}{hint}")
        if len(found) > 1:
            raise ModelError(f"{table.source} has {len(found)} columns {quoted(wanted)}")
        places[name] = found[0]
    if not places:
        return table, {}
    rest = [at for at in range(len(headings)) if at not in places.values()]
    without = replace(table, frame=table.frame.iloc[:, rest], headings=[table.headings[at] for at in rest])
    return without, {name: Column.read(table, at, name) for name, at in places.items()}


def by_pair(
    mdp: MDP, column: Column, rows: Integers, state: Integers, action: Integers, chance: Floats
) -> Floats:
    """Each pair's mean, over the `rows` that hold transitions."""
    column = column.only(np.isin(column.rows, rows))
    (amounts,) = numbers(column.table, [column])
    keys = owners(mdp.first_pair).astype(np.int64) * mdp.n_actions + mdp.pair_action
    pair = np.searchsorted(keys, state * mdp.n_actions + action)
    return np.asarray(np.bincount(pair, chance * amounts, len(keys)) / np.bincount(pair, chance, len(keys)))
