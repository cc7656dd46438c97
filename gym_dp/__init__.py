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
from gym_dp.model.errors import ModelError as ModelError
from gym_dp.model.errors import PrecisionWarning as PrecisionWarning
from gym_dp.model.errors import UnboundedError as UnboundedError
from gym_dp.model.implicit import ImplicitMDP as ImplicitMDP
from gym_dp.model.labels import suggestion as _suggestion
from gym_dp.model.mdp import MDP as MDP

__version__ = "0.2.0"

if TYPE_CHECKING:
    from gym_dp.adapters import *  # noqa: F403
    from gym_dp.analysis import *  # noqa: F403
    from gym_dp.engine import *  # noqa: F403
    from gym_dp.envs import *  # noqa: F403
    from gym_dp.formats import *  # noqa: F403
    from gym_dp.learning import *  # noqa: F403
    from gym_dp.planning import *  # noqa: F403
    from gym_dp.simulation import *  # noqa: F403
    from gym_dp.view import *  # noqa: F403
else:
    # Each folder's `__all__` is public here too. They load on first use, to keep the import quick.
    _FOLDERS = (
        "envs",
        "adapters",
        "engine",
        "planning",
        "simulation",
        "formats",
        "learning",
        "analysis",
        "view",
    )

    def __getattr__(name: str) -> Any:
        if name == "__all__":
            return __dir__()
        if name.startswith("_") or name == "cli":
            raise AttributeError(f"module 'gym_dp' has no attribute {name!r}")
        if name in _FOLDERS:
            return import_module(f"gym_dp.{name}")
        for folder in _FOLDERS:
            module = import_module(f"gym_dp.{folder}")
            if name in module.__all__:
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'gym_dp' has no attribute {name!r}{_suggestion(name, __dir__())}")

    def __dir__() -> list[str]:
        names = [name for folder in _FOLDERS for name in import_module(f"gym_dp.{folder}").__all__]
        return sorted({"MDP", "ImplicitMDP", "ModelError", "PrecisionWarning", "UnboundedError", *names})
