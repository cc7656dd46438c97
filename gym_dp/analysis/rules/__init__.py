"""A policy as a few exact ranges."""

from gym_dp.analysis.rules.finding import rules
from gym_dp.analysis.rules.result import Rule, Rules

__all__ = ["Rule", "Rules", "rules"]
