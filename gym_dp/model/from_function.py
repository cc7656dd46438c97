"""Enumerating a model that is given by functions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from gym_dp.model.errors import ModelError
from gym_dp.model.from_table import from_table
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP, Outcome


def from_function(
    start: Hashable | Mapping[Any, float],
    actions: Callable[[Any], Iterable[Hashable]],
    transitions: Callable[[Any, Any], Iterable[Outcome]],
    gamma: float,
    max_states: int,
    normalize: bool,
) -> MDP:
    """See `MDP.from_function`. A state in which episodes only end is terminal, and is never asked about."""
    model = ImplicitMDP(start, actions, transitions, gamma=gamma, normalize=normalize)
    waiting = list(model.start_probabilities)
    table: dict[Hashable, Any] = dict.fromkeys(waiting)
    for state in waiting:
        table[state] = model.expand(state)
        for outcomes in table[state].values():
            for _, next_state, _, terminated in outcomes:
                if not terminated and next_state not in table:
                    table[next_state] = None
                    waiting.append(next_state)
        if len(table) > max_states:
            raise ModelError(
                f"more than {max_states:,} states can be reached from the start. Raise max_states, or give "
                "the same functions to dp.ImplicitMDP and plan with dp.rtdp, which enumerates nothing"
            )
    return from_table(table, gamma=gamma, start=model.start_probabilities)
