"""Other people's environments: reading their models, trusting them, and numbering their spaces."""

from gym_dp.adapters.check_model import check_model
from gym_dp.adapters.discretize import Discretize

__all__ = ["Discretize", "check_model"]
