"""A model from vectorised rules: a decision leads to an afterstate, and chance goes on from there."""

from gym_dp.model.build.rules.model import from_rules

__all__ = ["from_rules"]
