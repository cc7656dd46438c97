"""Files and other tools' forms: transition tables, saved models and solutions, and the text of maps."""

from gym_dp.formats.arrays import to_arrays as to_arrays
from gym_dp.formats.files import load
from gym_dp.formats.files import register_reader as register_reader
from gym_dp.formats.files import save as save
from gym_dp.formats.tables.frames import from_frame as from_frame
from gym_dp.formats.tables.frames import from_log as from_log
from gym_dp.formats.tables.frames import to_frame as to_frame

__all__ = ["load"]
