"""Refusing what no table can hold, with the cause and a way on."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gymnasium import spaces

from gym_dp.adapters.advice import MOST_COMPONENTS_TO_BIN, MOST_PAIRS
from gym_dp.model.numbering import Numbering
from gym_dp.model.outline import Outline

_REDUCE = (
    "Reduce each observation to a few whole numbers, as with "
    "gym.wrappers.TransformObservation(env, function, gym.spaces.MultiDiscrete(sizes)); "
    "or build a model over the simulator's state with dp.MDP.from_function"
)
_LIST_ACTIONS = (
    "List the actions that matter, as with "
    "gym.wrappers.TransformAction(env, lambda number: choices[number], gym.spaces.Discrete(len(choices)))"
)
_TOO_MANY = f"too many for a table, which holds at most {MOST_PAIRS:,} pairs"


def numberings(
    observation_space: spaces.Space[Any], action_space: spaces.Space[Any]
) -> tuple[Numbering, Numbering]:
    """Of the observations and of the actions, if a table can hold all their pairs."""
    # Beneath `Discretize` this is the numbering of the raw observations, which gives the same numbers.
    bins = getattr(observation_space, "numbering", None)
    if isinstance(bins, Numbering):
        observations, way_on = bins, "Use fewer bins"
    else:
        observations, way_on = _observations(observation_space), _REDUCE
    actions = _actions(action_space)
    state_digits, action_digits = _digits(observations), _digits(actions)
    if state_digits + action_digits > 18 or observations.count * actions.count > MOST_PAIRS:
        way_on = way_on if state_digits >= action_digits else _LIST_ACTIONS
        raise ValueError(
            f"{_shown(observations)} states with {_shown(actions)} actions are {_TOO_MANY}. {way_on}"
        )
    return observations, actions


def check_table_size(mdp: Outline) -> None:
    """A model needs room only for its legal pairs, but learning needs it for all."""
    if mdp.n_states * mdp.n_actions > MOST_PAIRS:
        raise ValueError(
            f"{mdp.n_states:,} states with {mdp.n_actions:,} actions are {_TOO_MANY}. Plan with dp.solve, "
            "which needs no such table; or, if each state allows few actions, number those 0, 1, 2, ..."
        )


def _observations(space: spaces.Space[Any]) -> Numbering:
    for place, part in _leaves("observation", space):
        try:
            Numbering.of(part)
        except TypeError:
            few_reals = (
                part is space and isinstance(part, spaces.Box) and part.low.size <= MOST_COMPONENTS_TO_BIN
            )
            way_on = "dp.Discretize(env, bins) puts real observations into bins" if few_reals else _REDUCE
            raise TypeError(f"a table needs whole numbers, but {place} is {_kind(part)}. {way_on}") from None
    return Numbering.of(space)


def _actions(space: spaces.Space[Any]) -> Numbering:
    with suppress(TypeError):
        if (actions := Numbering.of(space)).form != "nested":
            return actions
    raise TypeError(
        f"actions must be whole numbers, alone or in a flat tuple or array, but each is {_kind(space)}. "
        + _LIST_ACTIONS
    )


def _leaves(place: str, space: spaces.Space[Any]) -> Iterator[tuple[str, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(f"{place}[{key!r}]", part)
    else:
        yield place, space


def _kind(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Box):
        return f"a Box of {space.dtype} with shape {space.shape}"
    return f"of the kind {type(space).__name__}"


def _digits(numbering: Numbering) -> float:
    return sum(map(math.log10, numbering.sizes))


def _shown(numbering: Numbering) -> str:
    digits = _digits(numbering)
    return f"{numbering.count:,}" if digits < 12 else f"about 10^{digits:.0f}"
