"""Gridworlds: a description, the model that follows from it, and the environment."""

from gym_dp.envs.grid.description import Grid
from gym_dp.envs.grid.env import GridEnv
from gym_dp.envs.grid.layouts import LAYOUTS

__all__ = ["LAYOUTS", "Grid", "GridEnv"]
