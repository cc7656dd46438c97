"""Looking through an environment's wrappers."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any, TypeAlias

import gymnasium as gym

from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP

Env: TypeAlias = gym.Env[Any, Any]

_DRAWING = ("RecordVideo", "RenderCollection", "HumanRendering", "AddWhiteNoise", "ObstructView")
_HARMLESS = (
    *_DRAWING,
    *("Wrapper", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "Autoreset"),
)
_CHANGES = {
    gym.RewardWrapper: "rewards",
    gym.ActionWrapper: "actions",
    gym.ObservationWrapper: "observations",
}


def layers(env: Env) -> Iterator[Env]:
    """The wrappers from the outside in, then the environment itself."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env
    yield env


def _gymnasium_name(kind: type) -> str | None:
    return kind.__name__ if kind.__module__.startswith("gymnasium.") else None


def is_harmless(wrapper: Env) -> bool:
    """Whether its `step` and `reset` are ones that are known to pass everything through."""
    authors = (kind for kind in type(wrapper).__mro__ if {"step", "reset"} & vars(kind).keys())
    return not {"step", "reset"} & vars(wrapper).keys() and _gymnasium_name(next(authors)) in _HARMLESS


def known_change(wrapper: Env) -> str | None:
    """What a wrapper alters, if its class tells."""
    for kind, changed in _CHANGES.items():
        if isinstance(wrapper, kind):
            return changed
    return "steps" if _gymnasium_name(type(wrapper)) and not is_harmless(wrapper) else None


def private_copy(env: Env) -> Env:
    """A copy to experiment on. It draws nothing, records no video, and shares the model."""
    memo: dict[int, Any] = {}
    twin = env
    for layer in reversed(list(layers(env))):
        wraps = isinstance(layer, gym.Wrapper)
        if wraps and _gymnasium_name(type(layer)) in _DRAWING:
            memo[id(layer)] = twin
            continue
        # Attribute by attribute, because EzPickle would copy by making the environment afresh.
        twin = memo[id(layer)] = object.__new__(type(layer))
        memo |= {
            id(value): value for name, value in vars(layer).items() if name == "P" or isinstance(value, MDP)
        }
        for name, value in vars(layer).items():
            try:
                vars(twin)[name] = (
                    None if name in ("render_mode", "_renderer") else copy.deepcopy(value, memo)
                )
            except (TypeError, ValueError, RuntimeError, copy.Error) as error:
                if wraps:
                    raise ModelError(
                        f"{type(layer).__name__} cannot be copied for a test ({error})"
                    ) from None
                vars(twin)[name] = None  # A window, a clock or an image.
    return twin
