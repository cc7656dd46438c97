"""Reading one number for each state: initial values, final payments, a heuristic."""

from __future__ import annotations

from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.layout import GridLayout
from gym_dp.model.matching import is_solution, matching_states
from gym_dp.model.outline import Outline
from gym_dp.model.per_state import is_blank, read_entries
from gym_dp.numerics.arrays import Floats

Values: TypeAlias = Any
"""One number, an array, a dict, a Series, a DataFrame, a `Solution`, or a function of the state's label."""

LARGEST_GIVEN_VALUE = 1e250
"""Leaves room to subtract values and to multiply by an episode's length."""


def read_values(mdp: Outline, given: Values, name: str, *, terminal_too: bool = False) -> Floats:
    """A checked copy, by state, as rewards. A state that is left out gets 0.

    One number leaves out the terminal states. So do a function and a solution, unless `terminal_too`.
    """
    values, unasked = np.zeros(mdp.n_states), mdp.terminal & (not terminal_too)
    try:
        if is_solution(given):
            live, ends = np.flatnonzero(~mdp.terminal), np.flatnonzero(mdp.terminal & terminal_too)
            values[live] = given.values[matching_states(given.mdp, mdp, live)]
            if len(ends) and given.values[given.mdp.terminal].any():
                values[ends] = given.values[matching_states(given.mdp, mdp, ends)]
            values = mdp.signed(given.mdp.signed(values))
        elif (found := read_entries(given, mdp.state_names, unasked, "value")) is not None:
            values[found.states] = [_number(mdp, *entry) for entry in zip(*found, strict=True)]
        else:
            values = _by_number(mdp, given, name)
    except ModelError as error:
        raise ModelError(f"{name}: {error}") from None
    values[mdp.terminal & ~np.isfinite(values)] = 0.0
    if not (usable := (np.abs(values) <= LARGEST_GIVEN_VALUE) | (values == mdp.signed(-np.inf))).all():
        state = int(np.argmin(usable))
        raise ValueError(
            f"{name} is {values[state]} for state {mdp.state_names.show(state)}, "
            f"but must be {mdp.signed(-np.inf)} or at most {LARGEST_GIVEN_VALUE:g} in size"
        )
    return mdp.signed(values)


def _number(mdp: Outline, state: int, entry: Any) -> float:
    if is_blank(entry):
        return np.nan
    if not isinstance(entry, Real) and getattr(entry, "shape", None) != ():
        raise ModelError(f"state {mdp.state_names.show(state)} has {entry!r:.80}, which is not a number")
    return float(entry)


def _by_number(mdp: Outline, given: Any, name: str) -> Floats:
    try:
        array = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} is {given!r:.80}, but must be a number, one for each state, or a dict by label"
        ) from None
    if array.ndim == 0:
        return np.where(mdp.terminal, 0.0, array)
    if isinstance(mdp.layout, GridLayout) and array.shape == mdp.layout.cells.shape:
        array = array.ravel()
    if array.shape != (mdp.n_states,):
        raise ValueError(f"{name} has shape {array.shape}, but the model has {mdp.n_states} states")
    return array
