"""The states and actions of an environment, whether or not it has a model."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp.adapters.changing import change_of
from gym_dp.adapters.discretize import Bins
from gym_dp.adapters.from_env import Source, as_mdp, claimed_model, stated_gamma
from gym_dp.adapters.table_limits import numberings
from gym_dp.adapters.trust import Trust, trust_in
from gym_dp.adapters.wrappers import known_change, layers
from gym_dp.model.coordinates import observed_axes
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.layout import AxesLayout
from gym_dp.model.numbering import Numbering
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats, offsets

MOST_LABELS = 200_000


def outline(source: Source) -> Outline:
    """The source's model if it plainly has one, else an outline that numbers its states and actions.

    Unlike `as_mdp`, this never calls `step` to test a model, since a learner's steps may be dear.
    """
    if not isinstance(source, gym.Env):
        return as_mdp(source)
    if change := change_of(source):
        return change.outline.replace(gamma=stated_gamma(source))
    # A model whose states are not simply the observations may know more than is seen: a natural in Blackjack.
    if trust_in(source) >= Trust.PLANNING and _counts_from_zero(source.observation_space):
        with suppress(ModelError):
            return as_mdp(source)
    return _with_inner_names(_from_spaces(source), source).replace(gamma=stated_gamma(source))


def _counts_from_zero(space: gym.Space[Any]) -> bool:
    return isinstance(space, gym.spaces.Discrete) and bool(space.start == 0)


def _from_spaces(env: gym.Env[Any, Any]) -> Outline:
    observations, actions = numberings(env.observation_space, env.action_space)
    n_states = observations.count
    return Outline(
        first_pair=np.zeros(n_states + 1, np.uint32),
        pair_action=np.empty(0, np.uint32),
        terminal=np.zeros(n_states, bool),
        start=np.full(n_states, 1 / n_states),
        state_names=_names("state", observations),
        action_names=_names("action", actions),
        layout=_named_bins(env.observation_space),
        observation_numbering=None if observations.is_plain else observations,
        action_numbering=None if actions.is_plain else actions,
    )


def _named_bins(space: gym.Space[Any]) -> AxesLayout | None:
    if not isinstance(space, Bins) or not space.names:
        return None
    axes = zip(observed_axes(space.numbering), space.names, strict=True)
    return AxesLayout(tuple(axis._replace(name=name) for axis, name in axes))


def _with_inner_names(spaces: Outline, env: gym.Env[Any, Any]) -> Outline:
    """The discount of the model beneath the wrappers and, if they leave them valid, its names and picture."""
    change = change_of(env.unwrapped)
    try:
        inner = change.outline if change else claimed_model(env.unwrapped)
    except (ModelError, AttributeError):  # It has no P.
        return spaces
    spaces = replace(spaces, gamma=inner.gamma, minimize=inner.minimize)
    if any(known_change(layer) in ("observations", "actions") for layer in layers(env)) or (
        (env.observation_space, env.action_space)
        != (env.unwrapped.observation_space, env.unwrapped.action_space)
    ):
        return spaces
    numbering, layout = spaces.observation_numbering, inner.layout
    if inner.n_actions == spaces.n_actions:
        spaces = replace(spaces, action_names=inner.action_names)
    if numbering is None and inner.n_states == spaces.n_states:
        if inner.n_actions == spaces.n_actions and not inner.legal.all():
            spaces = as_observed(spaces, inner.legal, inner.start)
        return replace(spaces, state_names=inner.state_names, start=inner.start, layout=layout)
    if isinstance(layout, AxesLayout):  # It goes by labels, and those are the observations.
        return replace(spaces, layout=layout)
    return spaces


def _names(kind: str, numbering: Numbering) -> Names:
    if numbering.is_plain or numbering.count > MOST_LABELS:
        return Names(kind, numbering.count)
    firsts = [0] * len(numbering.sizes) if numbering.form == "bins" else map(int, numbering.low)
    spans = [range(first, first + size) for first, size in zip(firsts, numbering.sizes, strict=True)]
    labels: list[Hashable] = list(spans[0] if numbering.form == "number" else itertools.product(*spans))
    return Names(kind, numbering.count, labels)


def as_observed(spaces: Outline, legal: Flags, start: Floats) -> Outline:
    """An outline with the legal actions and the start distribution that experience has shown."""
    actions = np.nonzero(legal)[1].astype(np.uint32)
    return replace(spaces, first_pair=offsets(legal.sum(axis=1)), pair_action=actions, start=start)
