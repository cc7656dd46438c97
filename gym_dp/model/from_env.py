"""Finding the model of an environment, or of whatever else a planner is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium as gym

from gym_dp.model.errors import ModelError
from gym_dp.model.from_table import from_table
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP

Source: TypeAlias = MDP | gym.Env[Any, Any] | Mapping[Any, Any] | Sequence[Any]
"""A model, an environment that has one, or a P table."""


def as_mdp(source: Source) -> MDP:
    """The model behind a planner's first argument."""
    if isinstance(source, MDP):
        return source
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
    if not hasattr(inner, "P"):
        raise ModelError(f"{type(inner).__name__} has no model: it has no table P")
    return from_table(inner.P, start=getattr(inner, "initial_state_distrib", None))
