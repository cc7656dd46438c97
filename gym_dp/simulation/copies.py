"""A copy of an environment to experiment on."""

from gym_dp.model.copies import copy_of

__all__ = ["copy_of"]
