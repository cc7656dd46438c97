"""Testing whether an environment does what its model says."""

from __future__ import annotations

from gym_dp.adapters.from_env import read_model, required_owner
from gym_dp.adapters.model_check import ModelCheck, examine
from gym_dp.adapters.wrappers import Env
from gym_dp.model.limits import checked_count
from gym_dp.model.seeds import checked_seed


def check_model(env: Env, *, steps: int = 100_000, seed: int = 0) -> ModelCheck:
    """Sample `step` and `reset`, and list the states and actions in which they depart from `P`.

    It takes so many `steps` on a copy, with this `seed`. Where the environment keeps its state in `s`,
    `state`, `_state` or `current_state`, they are spread over every state that can be reached; otherwise
    over those that random play reaches. The result is true if nothing differed.

    >>> import gymnasium as gym
    >>> doubled = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: 2 * reward)
    >>> print(check_model(doubled, steps=2000).differences[0])
    state 14, action "down": step gave state 15 with reward 2, terminated, but the model has state 15 with
    reward 1, terminated
    """
    steps = checked_count("steps", steps)
    owner = required_owner(env)
    if not (hasattr(env, "step") and hasattr(env, "reset")):
        raise TypeError(f"{type(env).__name__} needs the methods reset and step to be compared with its P")
    mdp, start_is_stated = read_model(env, owner)
    return examine(env, owner, mdp, steps, checked_seed(seed), start_is_stated)
