"""The step limit that `gym.make` was asked for.

Gymnasium tells it neither to the constructor nor to the inner environment's spec, and -1 leaves no trace at
all. Registering a limit would hide `.P` behind a wrapper. So the argument is read from the call itself.
"""

from __future__ import annotations

from types import FrameType

from gymnasium.envs.registration import EnvSpec, make, registry


def limit_asked_of_make(caller: FrameType, env_id: str) -> int | None:
    """The `max_episode_steps` in force, if `caller` is `gym.make`: None if it has none, -1 for no limit."""
    if caller.f_code is not make.__code__:
        return None
    asked, made = caller.f_locals["max_episode_steps"], caller.f_locals["id"]
    spec = made if isinstance(made, EnvSpec) else registry[env_id]
    return spec.max_episode_steps if asked is None else int(asked)
