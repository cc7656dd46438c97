"""The environments. Importing this registers their ids."""

from gym_dp.envs.tabular import TabularEnv

__all__ = ["TabularEnv"]
