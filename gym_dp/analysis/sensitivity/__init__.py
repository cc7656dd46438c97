"""Where the optimal policy changes as a parameter does."""

from gym_dp.analysis.sensitivity.result import Sensitivity, Switch
from gym_dp.analysis.sensitivity.study import sensitivity

__all__ = ["Sensitivity", "Switch", "sensitivity"]
