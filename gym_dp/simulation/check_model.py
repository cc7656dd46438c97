"""Testing whether an environment does what its model says."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from gym_dp.model.evidence import ModelCheck, examine
from gym_dp.model.from_env import claimed_model, model_owner
from gym_dp.model.limits import checked_count


def check_model(env: gym.Env[Any, Any], *, steps: int = 100_000, seed: int = 0) -> ModelCheck:
    """Sample `step` and `reset`, and list the states and actions in which they depart from `P`.

    It works on a copy. Where the environment keeps its state in `s` or `state`, every state that can be
    reached is tried; otherwise those that random play reaches. The result is true if nothing differed.

    >>> doubled = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: 2 * reward)
    >>> print(check_model(doubled, steps=2000).differences[0])
    state 14, action "down": step gave state 15 with reward 2, terminated, but the model has state 15 with
    reward 1, terminated
    """
    steps = checked_count("steps", steps)
    owner = model_owner(env)
    return examine(env, owner, claimed_model(owner), steps, seed)
