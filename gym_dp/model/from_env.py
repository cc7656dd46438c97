"""Finding the model of an environment, or of whatever else a planner is given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium as gym

from gym_dp.model.errors import ModelError
from gym_dp.model.from_table import from_table
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP

Source: TypeAlias = MDP | gym.Env[Any, Any] | Mapping[Any, Any] | Sequence[Any]
"""A model, an environment that has one, or a P table."""

_MODELS: dict[str, Callable[[Any], MDP]] = {}


def register_model(class_path: str, build: Callable[[Any], MDP]) -> None:
    """Give a model to a class of environments that has no `P`. `build` gets the unwrapped environment.

    The class is named as "package.module.Class", so that registering imports nothing. Where observations
    are not numbers, they are the model's state labels.
    """
    _MODELS[class_path] = build


def layers(env: gym.Env[Any, Any]) -> Iterator[gym.Env[Any, Any]]:
    """The wrappers from the outside in, then the environment itself."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env
    yield env


def step_limit(env: object) -> int | None:
    """After how many steps an episode is truncated: None if never, or if this is no environment.

    >>> step_limit(gym.make("FrozenLake-v1"))
    100
    """
    if not isinstance(env, gym.Env):
        return None
    *wrappers, inner = layers(env)
    # An unwrapped environment's spec may name a limit that nothing enforces, so only the wrappers count.
    limits = [layer._max_episode_steps for layer in wrappers if isinstance(layer, gym.wrappers.TimeLimit)]
    if isinstance(getattr(inner, "mdp", None), MDP):
        limits.append(getattr(inner, "max_steps", None))
    return min((int(limit) for limit in limits if limit is not None), default=None)


def as_mdp(source: Source) -> MDP:
    """The model behind a planner's first argument."""
    if isinstance(source, MDP):
        return source.known()
    if isinstance(source, gym.Env):
        return from_env(source)
    if isinstance(source, ImplicitMDP):
        raise TypeError("only dp.rtdp takes an ImplicitMDP; dp.MDP.from_function enumerates one for the rest")
    if isinstance(source, Mapping | list | tuple):
        return from_table(source)
    hint = "; use gym.make for an id and dp.load for a file" if isinstance(source, str) else ""
    raise TypeError(f"expected an MDP, an environment or a P table, not {type(source).__name__}{hint}")


def from_env(env: gym.Env[Any, Any]) -> MDP:
    """See `MDP.from_env`."""
    inner = env.unwrapped
    if isinstance(mdp := getattr(inner, "mdp", None), MDP):
        return mdp
    for kind in type(inner).__mro__:
        if build := _MODELS.get(f"{kind.__module__}.{kind.__qualname__}"):
            return build(inner)
    if not hasattr(inner, "P"):
        raise ModelError(f"{type(inner).__name__} has no model: it has no table P")
    return from_table(inner.P, start=getattr(inner, "initial_state_distrib", None))
