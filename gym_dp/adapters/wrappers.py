"""Looking through an environment's wrappers: Gymnasium's, old Gym's, or a user's plain classes."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from numbers import Integral
from typing import Any, TypeAlias

import gymnasium as gym

Env: TypeAlias = Any
"""A Gymnasium environment, or any object that plays the part of one."""

DRAWING_WRAPPERS = ("RecordVideo", "RenderCollection", "HumanRendering")
_CHANGES = {"RewardWrapper": "rewards", "ActionWrapper": "actions", "ObservationWrapper": "observations"}


def layers(env: Env) -> Iterator[Env]:
    """The wrappers from the outside in, then the environment itself."""
    met = set()
    while id(env) not in met:
        yield env
        met.add(id(env))
        if name := _holder(env):
            env = getattr(env, name)


def _holder(layer: Env) -> str | None:
    """The attribute in which a wrapper keeps what it wraps."""
    if isinstance(layer, gym.Wrapper):
        return "env"
    if type(layer).__module__.startswith(("gym_dp.envs.", "gymnasium.envs.")):
        return None
    inner = _unforwarded(layer, "env")
    if hasattr(inner, "step") or hasattr(inner, "P"):
        return "env"
    for name, held in attributes(layer).items():
        if hasattr(type(held), "step") and hasattr(held, "P") and held.P is getattr(layer, "P", None):
            return name
    return None if getattr(layer, "unwrapped", None) is None else "unwrapped"


def path_to(layer: Env, env: Env) -> str:
    """How a user who calls the whole `env` would write one of its layers."""
    if layer is getattr(env, "unwrapped", None):
        return "env.unwrapped"
    path = "env"
    for outer in layers(env):
        if outer is layer:
            break
        path += f".{_holder(outer)}"
    return path


def attributes(layer: Env) -> dict[str, Any]:
    return dict(getattr(layer, "__dict__", {}))


def own(layer: Env, name: str) -> Any:
    """A layer's attribute, or None. What `__getattr__` hands on from another layer is not its own."""
    wraps = hasattr(layer, "__getattr__") and len(list(layers(layer))) > 1
    return _unforwarded(layer, name) if wraps else getattr(layer, name, None)


def _unforwarded(layer: Env, name: str) -> Any:
    forwarded = hasattr(layer, "__getattr__") and inspect.getattr_static(layer, name, None) is None
    return None if forwarded else getattr(layer, name, None)


def library_name(kind: type) -> str | None:
    """The name of a class, if Gymnasium or old Gym defines it."""
    return kind.__name__ if kind.__module__.startswith(("gymnasium.", "gym.")) else None


def library_bases(kind: type) -> set[str]:
    """The classes of Gymnasium or old Gym that a class is or derives from."""
    return {name for base in kind.__mro__ if (name := library_name(base))}


def known_change(wrapper: Env) -> str | None:
    """What a wrapper alters, if its base class tells."""
    return next((_CHANGES[name] for name in library_bases(type(wrapper)) if name in _CHANGES), None)


def discrete_range(space: object) -> range | None:
    """The elements of a `Discrete` space, whichever library it is from."""
    size = getattr(space, "n", None)
    if not isinstance(size, Integral) or getattr(space, "shape", None):
        return None
    first = int(getattr(space, "start", 0))
    return range(first, first + int(size))
