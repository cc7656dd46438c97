"""Dynamic programming for finite Markov decision processes. Importing this registers the environments.

>>> import gymnasium as gym
>>> import gym_dp as dp
>>> dp.solve(gym.make("DPGrid-v0")).values[:4].round(6).tolist()
[0.0, -1.0, -2.0, -3.0]
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gym_dp.envs  # noqa: F401
from gym_dp.model.errors import ModelError, PrecisionWarning, UnboundedError
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP

if TYPE_CHECKING:
    from gym_dp.envs import *  # noqa: F403
    from gym_dp.formats import *  # noqa: F403
    from gym_dp.learning import *  # noqa: F403
    from gym_dp.planning import *  # noqa: F403
    from gym_dp.simulation import *  # noqa: F403
    from gym_dp.view import *  # noqa: F403

__version__ = "0.1.0"

_FOLDERS = ("envs", "planning", "simulation", "formats", "learning", "view")


def __getattr__(name: str) -> Any:
    for folder in _FOLDERS:
        module = import_module(f"gym_dp.{folder}")
        if name in getattr(module, "__all__", ()):
            return getattr(module, name)
    raise AttributeError(f"module 'gym_dp' has no attribute {name!r}")
