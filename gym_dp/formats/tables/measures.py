"""The columns of a transition table that are kept as named measures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gym_dp.formats.tables.columns import Column, Table, numbers
from gym_dp.formats.tables.headings import spelling_of
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted, suggestion
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, Integers, owners


def split_off(table: Table, names: Sequence[str]) -> tuple[Table, dict[str, Column]]:
    """The table without these columns, and the columns."""
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise ModelError(f'measures is {names!r:.60}, but for a table it lists headings, as in ["spend"]')
    headings, places = [str(heading).strip() for heading in table.headings], {}
    for name in names:
        alike = [at for at, heading in enumerate(headings) if spelling_of(heading) == spelling_of(name)]
        found = [at for at in alike if headings[at] == name] or alike
        if len(found) != 1:
            problem = f"{len(found)} columns" if found else "no column"
            raise ModelError(
                f"{table.source} has {problem} {quoted(name)}{suggestion(name, headings) * (not found)}"
            )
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
