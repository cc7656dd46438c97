"""Racetracks: the driving, the model and the environment."""

from gym_dp.envs.racetrack.env import RacetrackEnv

__all__ = ["RacetrackEnv"]
