"""Enumerating a model that is given by functions."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.build.from_table import number_actions
from gym_dp.model.errors import ModelError
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.labels import Names, counts_up, in_natural_order, quoted
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP, Outcome
from gym_dp.model.start import ROUNDING_SLACK

_ENDS: dict[Any, int] = {False: 0, True: 1}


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
    max_states = checked_count("max_states", max_states)
    waiting = list(model.start_probabilities)
    met = {state: at for at, state in enumerate(waiting)}
    queued = set(met.values())
    # Flat arrays, checked all at once at the end, keep a million states quick and small.
    pair_state, last_outcome, next_states = array("q"), array("q"), array("q")
    probabilities, rewards, endings = array("d"), array("d"), array("b")
    pair_action: list[Hashable] = []
    for state in waiting:
        here = met[state]
        for action in dict.fromkeys(_returned(actions(state), "actions", state)):
            outcomes = list(_returned(transitions(state, action), "transitions", state))
            try:
                for probability, next_state, reward, terminated in outcomes:
                    if -ROUNDING_SLACK <= probability <= 0:
                        continue
                    there = met.setdefault(next_state, len(met))
                    if not terminated and there not in queued:
                        queued.add(there)
                        waiting.append(next_state)
                    next_states.append(there)
                    probabilities.append(probability)
                    rewards.append(reward)
                    endings.append(_ENDS[terminated])
                if len(next_states) == (last_outcome[-1] if last_outcome else 0):
                    raise ValueError("an action has no outcome")
            except (TypeError, ValueError, KeyError, OverflowError):
                model.expand(state)  # It names what is wrong.
                raise
            pair_state.append(here)
            pair_action.append(action)
            last_outcome.append(len(next_states))
        if len(met) > max_states:
            raise ModelError(
                f"more than {max_states:,} states can be reached from the start. Raise max_states, or give "
                "the same functions to dp.ImplicitMDP and plan with dp.rtdp, which enumerates nothing"
            )
    labels = in_natural_order(chain(waiting, met))
    number = np.argsort([met[label] for label in labels])
    action_names, action_numbers = number_actions(pair_action)
    sizes = np.diff(last_outcome, prepend=0).astype(np.int64)
    return from_outcomes(
        Names("state", len(labels), None if counts_up(labels) else labels),
        action_names,
        np.repeat(number[np.asarray(pair_state)], sizes),
        np.repeat(action_numbers, sizes),
        *(number[np.asarray(next_states)], probabilities, rewards, endings),
        gamma=gamma,
        start=model.start_probabilities,
        normalize=normalize,
    )


def _returned(result: Any, function: str, state: Hashable) -> Any:
    if result is None:
        raise ModelError(f"{function} returned None for state {quoted(state)}, but must give a list")
    return result
