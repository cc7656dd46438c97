"""When a model may stand in for an environment's own `step`."""

from __future__ import annotations

import gymnasium as gym
import numpy as np

from gym_dp.model.from_env import Source
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Flags
from gym_dp.model.wrappers import layers
from gym_dp.simulation.outline import outline

# Any other wrapper may change the episodes, or expects to see them.
_IDLE_WRAPPERS = gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker
_FAITHFUL_CLASSES = {
    "gym_dp.envs.tabular.TabularEnv",
    "gymnasium.envs.toy_text.cliffwalking.CliffWalkingEnv",
    "gymnasium.envs.toy_text.frozen_lake.FrozenLakeEnv",
    "gymnasium.envs.toy_text.taxi.TaxiEnv",
}


def is_trusted(source: Source, mdp: MDP) -> bool:
    """Whether the source's outline is known to describe `reset` and `step` exactly."""
    if not isinstance(source, gym.Env):
        return True
    *wrappers, inner = layers(source)
    return (
        not mdp.stand_in
        and all(type(wrapper) in _IDLE_WRAPPERS for wrapper in wrappers)
        and all(_author(inner, method) in _FAITHFUL_CLASSES for method in ("reset", "step"))
        and not getattr(inner, "fickle_passenger", False)
        and inner.render_mode != "human"
    )


def _author(env: object, method: str) -> str:
    """The class that wrote a method, so that a subclass or a patch that replaces it is noticed."""
    function = getattr(env, method)
    return f"{getattr(function, '__module__', '')}.{getattr(function, '__qualname__', '').rpartition('.')[0]}"


def masks_of(source: Source, mdp: MDP) -> Flags:
    """The `action_mask` that a trusted source gives in each state. Taxi's is narrower than its model."""
    inner = source.unwrapped if isinstance(source, gym.Env) else None
    mask = getattr(inner, "action_mask", None)
    if mask is None or _author(inner, "action_mask") == "gym_dp.envs.tabular.TabularEnv":
        return np.array(mdp.legal)
    return np.array([mask(state) for state in range(mdp.n_states)], bool)


def can_start_anywhere(source: Source) -> bool:
    """Whether the state in which an episode starts can be chosen."""
    if not isinstance(source, gym.Env) or isinstance(getattr(source.unwrapped, "mdp", None), MDP):
        return True
    return is_trusted(source, outline(source))
