"""Keeping an environment's own rendering out of the viewer's way."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import gymnasium as gym

from gym_dp.adapters.copies import copy_of
from gym_dp.envs.tabular import TabularEnv


def draws_itself(env: gym.Env[Any, Any]) -> bool:
    inner = env.unwrapped
    modes = inner.metadata.get("render_modes", ())
    return "rgb_array" in modes and type(inner).render is not TabularEnv.render


def off_screen(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """The environment without the wrappers that show or collect a frame at every step."""
    env = _without_displays(env)
    if env.unwrapped.render_mode == "human" and draws_itself(env):
        # Drawn off screen, it might keep a surface that it would later take for its window.
        with suppress(TypeError):
            return copy_of(env)
    return env


def _without_displays(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    if not isinstance(env, gym.Wrapper):
        return env
    inner = _without_displays(env.env)
    if isinstance(env, gym.wrappers.HumanRendering | gym.wrappers.RenderCollection):
        return inner
    if inner is not env.env:
        env = copy.copy(env)
        env.env = inner
    return env


@contextmanager
def rendering_for_viewer(env: gym.Env[Any, Any]) -> Iterator[None]:
    """While it is watched, an environment hands over its frames and opens no window of its own."""
    inner, before = env.unwrapped, env.unwrapped.render_mode
    inner.render_mode = "rgb_array" if draws_itself(env) else None if before == "human" else before
    try:
        yield
    finally:
        inner.render_mode = before
