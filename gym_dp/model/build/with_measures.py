"""Named numbers for each pair, such as money spent, which a policy's totals can be found or limited for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gym_dp.model.build.edits import ask_each_pair, pair_key, pair_name, wrong_form
from gym_dp.model.build.matrices import as_matrices, is_sparse
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP
from gym_dp.model.per_state import is_frame, is_labelled, number_of
from gym_dp.numerics.arrays import Floats, owners, run_sums


def with_measures(mdp: MDP, given: Mapping[str, Any] | None) -> MDP:
    """See `MDP.replace`."""
    if given is None:
        return mdp
    measures = dict(mdp.measures)
    per_step = mdp.gamma / mdp.event_rate if mdp.event_rate else 1.0  # In continuous time they are rates.
    for name, numbers in named(given).items():
        try:
            if numbers is None:
                measures.pop(name, None)
            else:
                measures[name] = _checked(mdp, _by_pair(mdp, numbers)) * per_step
        except ModelError as error:
            raise ModelError(f'the measure "{name}": {error}') from None
    return replace(mdp, measures=measures)


def named(given: Any) -> Mapping[str, Any]:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise ModelError(f'measures is {given!r:.60}, but must be a dict by name, as in {{"spend": array}}')
    return given


def _by_pair(mdp: MDP, given: Any) -> Any:
    state, action = owners(mdp.first_pair), mdp.pair_action
    if is_frame(given):
        given = given.stack(future_stack=True).dropna()
    if is_labelled(given):
        return _listed(mdp, given)
    if callable(given):
        return ask_each_pair(mdp, given)
    table: Any = as_matrices(given.toarray() if is_sparse(given) else given, "it")
    shape, full = getattr(table, "shape", None), (mdp.n_states, mdp.n_actions, mdp.n_states)
    if shape == state.shape:
        if shape == full[:1] and not np.array_equal(table, table[state]):
            raise ModelError(f"it could be by state or by pair; give it the shape {full[:2]}")
        return table
    if shape == full[:1]:
        return table[state]
    if shape == full[:2]:
        return table[state, action]
    if shape == full:
        rows = mdp.rows.unshared()
        pair = owners(rows.first_outcome)
        by_outcome = table[state[pair], action[pair], rows.successor % mdp.n_states]
        return run_sums(rows.first_outcome, rows.probability * by_outcome)
    raise wrong_form(mdp, table)


def _listed(mdp: MDP, given: Any) -> list[Any]:
    """A pair that is left out has 0."""
    numbers: list[Any] = [0.0] * len(mdp.pair_action)
    for key, number in given.items():
        labels = pair_key(key)
        state, action = number_of(mdp.state_names, labels[0]), number_of(mdp.action_names, labels[1])
        if action not in (legal := mdp.legal_actions(state)):
            raise ModelError(f"{pair_name(*labels)} is not legal")
        if not mdp.terminal[state]:
            numbers[int(mdp.first_pair[state]) + legal.index(action)] = number
    return numbers


def _checked(mdp: MDP, by_pair: Any) -> Floats:
    """Nothing is counted in a terminal state, since the episode is over."""
    state = owners(mdp.first_pair)
    try:
        numbers = np.where(mdp.terminal[state], 0.0, np.asarray(by_pair, np.float64).reshape(state.shape))
    except (TypeError, ValueError):
        raise ModelError("it must have one number for each state and action") from None
    if not np.isfinite(numbers).all():
        at = int(np.argmin(np.isfinite(numbers)))
        name = pair_name(mdp.state_names.label(state[at]), mdp.action_names.label(mdp.pair_action[at]))
        raise ModelError(f"{name} has {numbers[at]}, but it must be finite")
    return numbers
