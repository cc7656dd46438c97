"""Which step limit holds, where the environment, its wrappers and the caller may each have one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym

from gym_dp.adapters.from_env import step_limit
from gym_dp.adapters.model_owner import stored_model
from gym_dp.adapters.wrappers import layers
from gym_dp.model.limits import checked_count


def limit_with(source: object, max_steps: int | None) -> int | None:
    """The caller's `max_steps`, unless the user's own `TimeLimit` is shorter; else the environment's."""
    if max_steps is None:
        return step_limit(source)
    own = (layer._max_episode_steps for layer in _time_limits(source) if not _is_registered(layer))
    return min([checked_count("max_steps", max_steps), *own])


def stated_limit(source: object) -> int | None:
    """The environment's limit, apart from the default that a `TabularEnv` gives itself."""
    inner = source.unwrapped if isinstance(source, gym.Env) else None
    if not getattr(inner, "has_default_limit", False):
        return step_limit(source)
    return min((layer._max_episode_steps for layer in _time_limits(source)), default=None)


@contextmanager
def allowing(env: gym.Env[Any, Any], steps: int) -> Iterator[None]:
    """In this block, the limits that give way to a caller's `max_steps` allow at least so many steps."""
    places: list[tuple[object, str]] = [
        (layer, "_max_episode_steps") for layer in _time_limits(env) if _is_registered(layer)
    ]
    if stored_model(env.unwrapped) is not None:
        places.append((env.unwrapped, "max_steps"))
    shorter = [(*place, limit) for place in places if (limit := getattr(*place, None)) and limit < steps]
    try:
        for holder, name, _ in shorter:
            setattr(holder, name, steps)
        yield
    finally:
        for holder, name, limit in shorter:
            setattr(holder, name, limit)


def _time_limits(source: object) -> list[Any]:
    wrappers = layers(source) if isinstance(source, gym.Env) else ()
    return [layer for layer in wrappers if isinstance(layer, gym.wrappers.TimeLimit)]


def _is_registered(time_limit: Any) -> bool:
    """Whether this is the `TimeLimit` that `gym.make` adds unasked."""
    registered = gym.registry.get(getattr(time_limit.unwrapped.spec, "id", ""))
    usual = registered is not None and registered.max_episode_steps == time_limit._max_episode_steps
    return usual and not _time_limits(time_limit.env)
