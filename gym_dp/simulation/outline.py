"""The states and actions of an environment, whether or not it has a model."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.from_env import Source, as_mdp, layers
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.numbering import Numbering
from gym_dp.model.rows import Flags, Floats, make_rows, offsets

MOST_PAIRS = 50_000_000
MOST_LABELS = 200_000


def outline(source: Source) -> MDP:
    """The source's model if it has one, and otherwise a stand-in that numbers its states and actions."""
    if not isinstance(source, gym.Env):
        return as_mdp(source)
    try:
        mdp = as_mdp(source)
    except ModelError:
        return _stand_in(source)
    spaces = source.observation_space, source.action_space
    if any(isinstance(space, gym.spaces.Discrete) and space.start != 0 for space in spaces):
        return _stand_in(source)
    return mdp


def _stand_in(env: gym.Env[Any, Any]) -> MDP:
    observations, actions = _observation_numbering(env), Numbering.of(env.action_space)
    if actions.form == "nested":
        raise TypeError(f"actions must be numbers, or flat tuples or arrays of them, not {env.action_space}")
    if observations.count * actions.count > MOST_PAIRS:
        raise ValueError(
            f"{observations.count:,} states with {actions.count:,} actions are too many for a table, "
            f"which holds at most {MOST_PAIRS:,} pairs"
        )
    n_states = observations.count
    bare = MDP(
        make_rows(np.zeros(n_states + 1), [0], [], [], []),
        np.empty(0, np.uint32),
        np.empty(0),
        np.zeros(n_states, bool),
        np.full(n_states, 1 / n_states),
        _names("state", observations),
        _names("action", actions),
        observation_numbering=None if observations.is_plain else observations,
        action_numbering=None if actions.is_plain else actions,
        stand_in=True,
    )
    inner = getattr(env.unwrapped, "mdp", None)
    if not isinstance(inner, MDP):
        return bare
    if any(isinstance(layer, gym.ObservationWrapper | gym.ActionWrapper) for layer in layers(env)) or (
        env.observation_space is not env.unwrapped.observation_space
        or env.action_space is not env.unwrapped.action_space
    ):
        return replace(bare, gamma=inner.gamma)
    # Other wrappers leave the names and the picture as they were.
    names: dict[str, Any] = {"state_names": inner.state_names, "action_names": inner.action_names}
    return replace(bare, gamma=inner.gamma, layout=inner.layout, **names)


def _observation_numbering(env: gym.Env[Any, Any]) -> Numbering:
    """Beneath `Discretize` this is the numbering of the raw observations, which gives the same numbers."""
    bins = getattr(env.observation_space, "numbering", None)
    return bins if isinstance(bins, Numbering) else Numbering.of(env.observation_space)


def _names(kind: str, numbering: Numbering) -> Names:
    if numbering.is_plain or numbering.count > MOST_LABELS:
        return Names(kind, numbering.count)
    firsts = [0] * len(numbering.sizes) if numbering.form == "bins" else map(int, numbering.low)
    spans = [range(first, first + size) for first, size in zip(firsts, numbering.sizes, strict=True)]
    labels: list[Hashable] = list(spans[0] if numbering.form == "number" else itertools.product(*spans))
    return Names(kind, numbering.count, labels)


def as_observed(stand_in: MDP, legal: Flags, start: Floats) -> MDP:
    """A stand-in with the legal actions and the start distribution that experience has shown."""
    state, action = np.nonzero(legal)
    count = len(state)
    ends_at_once = np.arange(count + 1), state + stand_in.n_states, np.ones(count), np.zeros(count)
    rows = make_rows(offsets(legal.sum(axis=1)), *ends_at_once)
    return replace(stand_in, rows=rows, pair_action=action.astype(np.uint32), start=start)
