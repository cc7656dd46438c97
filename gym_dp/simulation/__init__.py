"""Playing episodes: one through `step`, or many on a model."""

from gym_dp.simulation.rollout import Rollout, rollout

__all__ = ["Rollout", "rollout"]
