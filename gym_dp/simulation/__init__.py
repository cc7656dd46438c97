"""Playing episodes: one through `step`, or many on a model."""

from gym_dp.simulation.rollout import Rollout, rollout
from gym_dp.simulation.simulate import Episodes, simulate

__all__ = ["Episodes", "Rollout", "rollout", "simulate"]
