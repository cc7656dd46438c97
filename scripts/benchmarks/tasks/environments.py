"""Making and stepping environments, gym_dp's and Gymnasium's alike."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np

from ..families import Array, lake_ice, maze_floor
from . import Work


def text_rows(free: Array, floor: str, blocked: str, goal: str) -> list[str]:
    """A map that starts in its first free cell and ends in its last."""
    cells = np.where(free, floor.encode(), blocked.encode())
    cells.flat[np.flatnonzero(free)[[0, -1]]] = [b"S", goal.encode()]
    return [row.tobytes().decode() for row in cells]


def maze_rows(size: int) -> list[str]:
    return text_rows(maze_floor(size, seed=0), ".", "#", "T")


def lake_rows(size: int) -> list[str]:
    return text_rows(lake_ice(size, seed=0), "F", "H", "G")


def frozen_lake(size: int) -> Any:
    """Gymnasium's own version of `families.lake`."""
    return gym.make("FrozenLake-v1", desc=lake_rows(size)).unwrapped


def arguments(ours: bool, size: int) -> dict[str, Any]:
    """What `gym.make` needs for a slippery grid of this many cells."""
    if ours:
        rows = text_rows(lake_ice(size, seed=0), ".", "#", "T")
        return {"id": "gym_dp:DPGrid-v0", "map": rows, "slip": 2 / 3}
    return {"id": "FrozenLake8x8-v1"} if size == 64 else {"id": "FrozenLake-v1", "desc": lake_rows(size)}


def make(ours: bool, size: int) -> Work:
    return Work(lambda: arguments(ours, size), lambda options: gym.make(**options))


def step(ours: bool, steps: int) -> Work:
    actions = np.random.default_rng(0).integers(4, size=steps).tolist()

    def run(env: Any) -> None:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return Work(lambda: gym.make(**arguments(ours, 64)), run, lambda _: {"steps": steps})


def step_vector(ours: bool, steps: int, copies: int = 1024) -> Work:
    actions = np.random.default_rng(0).integers(4, size=(steps, copies))

    def build() -> Any:
        if ours:
            import gym_dp  # noqa: F401  Unlike gym.make, gym.make_vec may not import it.
        options = arguments(ours, 64)
        envs = gym.make_vec(options.pop("id").rpartition(":")[2], copies, **options)
        envs.reset(seed=0)
        return envs

    def run(envs: Any) -> None:
        for batch in actions:
            envs.step(batch)

    return Work(build, run, lambda _: {"steps": actions.size})
