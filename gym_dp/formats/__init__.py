"""Files: transition tables, saved models and solutions, and the text of maps."""

from gym_dp.formats.files import load
from gym_dp.formats.files import register_reader as register_reader

__all__ = ["load"]
