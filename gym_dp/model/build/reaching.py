"""The model whose values are the chance of reaching some states without entering others."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gym_dp.model.build.edits import with_idle_states_terminal
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell, GridLayout, Layout
from gym_dp.model.mdp import MDP
from gym_dp.model.per_state import number_of
from gym_dp.model.rows import make_rows
from gym_dp.numerics.arrays import Flags, items_of, offsets, owners, run_sums


def reaching(mdp: MDP, targets: Any, avoid: Any) -> MDP:
    """See `MDP.reaching`. Entering a target pays 1 and ends, and so does any action in one."""
    good, bad = _flags(mdp, targets, "targets"), _flags(mdp, avoid, "avoid")
    if not good.any():
        raise ModelError("targets holds no state")
    if (both := good & bad).any():
        raise ModelError(
            f"state {mdp.state_names.show(int(both.argmax()))} is both a target and to be avoided"
        )
    mdp = replace(mdp.replace(gamma=1.0), payments=None, outcome_reward=np.empty(0))
    old, n_states, stops = mdp.rows.unshared(), mdp.n_states, good | bad

    # A target without actions gets one. Each pair of a target or an avoided state gets a row that ends there.
    added = np.flatnonzero(good & (np.diff(old.first_pair) == 0))
    state = np.append(owners(old.first_pair), added).astype(np.int64)
    pairs = np.argsort(state, kind="stable")
    state = state[pairs]
    first = np.append(old.first_outcome, old.first_outcome[-1] + np.arange(1, n_states + 1, dtype=np.uint32))
    first, outcomes = items_of(first, np.where(stops[state], len(old.reward) + state, pairs))
    successor = np.append(old.successor, np.arange(n_states))[outcomes].astype(np.int64)
    probability, to = np.append(old.probability, np.ones(n_states))[outcomes], successor % n_states
    paid = good[to].astype(np.float64)
    chance = np.minimum(run_sums(first, probability * paid), 1.0)
    first_pair = offsets(np.bincount(state, minlength=n_states))
    changes: dict[str, Any] = {
        "rows": make_rows(
            first_pair, first, np.where(stops[to], to + n_states, successor), probability, chance
        ),
        "pair_action": np.append(mdp.pair_action, np.zeros_like(added))[pairs],
        "outcome_reward": paid,
        "terminal": (mdp.terminal | bad) & ~good,
        "measures": {
            name: np.append(numbers, np.zeros(len(added)))[pairs] * ~stops[state]
            for name, numbers in mdp.measures.items()
        },
        "layout": _marked(mdp.layout, good, bad),
        "minimize": False,
        "other_rewards": None,
        "reward_error": 0.0,
    }
    reached = mdp.rebuilt(**changes)
    # What a measure counts in a state that cannot be left goes on counting.
    return reached if mdp.measures else with_idle_states_terminal(reached)


def _flags(mdp: MDP, given: Any, name: str) -> Flags:
    names, flags = mdp.state_names, np.zeros(mdp.n_states, bool)
    if callable(given):
        return np.array([bool(given(names.label(state))) for state in range(mdp.n_states)])
    if names.number_by_cell(given) is not None:
        raise ModelError(
            f"{name} is {given}, which may be one cell or two states; "
            f"write [{given}] for the cell, or {list(given)} for the states"
        )
    if (
        isinstance(given, str)
        or not isinstance(given, Iterable)
        or (type(given) is tuple and names.has(given))
    ):
        given = [given]
    is_mask = isinstance(given, np.ndarray) and given.dtype.kind == "b"
    listed = list(given.ravel() if is_mask else given)
    if listed and all(isinstance(entry, bool | np.bool_) for entry in listed):
        if len(listed) != mdp.n_states:
            raise ModelError(f"{name} has {len(listed):,} flags, but there are {mdp.n_states:,} states")
        return np.array(listed)
    try:
        flags[[number_of(names, label) for label in listed]] = True
    except ModelError as error:
        raise ModelError(f"{name}: {error}") from None
    return flags


def _marked(layout: Layout | None, good: Flags, bad: Flags) -> Layout | None:
    """On a map, targets are exits that pay 1, and nothing else pays."""
    if not isinstance(layout, GridLayout):
        return layout
    cells = layout.cells.copy()
    good, bad = (flags[: cells.size].reshape(cells.shape) & (cells != Cell.WALL) for flags in (good, bad))
    cells[cells == Cell.PENALTY] = Cell.FLOOR
    cells[bad], cells[good] = Cell.HOLE, Cell.EXIT
    prices = np.where(good, 1.0, np.where((cells == Cell.EXIT) | (cells == Cell.JUMP), 0.0, np.nan))
    return replace(layout, cells=cells, rewards=prices)
