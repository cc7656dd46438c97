"""A copy of an environment to experiment on."""

from __future__ import annotations

import copy
from typing import Any

import gymnasium as gym


def copy_of(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """It opens no window, and lacks what pygame has drawn for the original, which cannot be copied."""
    pictures = {id(value): None for value in vars(env.unwrapped).values() if _is_from_pygame(value)}
    twin = copy.deepcopy(env, pictures)
    if twin.unwrapped.render_mode == "human":
        twin.unwrapped.render_mode = None
    return twin


def _is_from_pygame(value: object) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else value
    return type(first).__module__.startswith("pygame")
