"""From each version of the saved format to the next, one record at a time and the innermost first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from gym_dp.formats.saved.schema import VERSION
from gym_dp.model.layout import TrackLayout

Fields: TypeAlias = dict[str, Any]


def upgraded(name: str, fields: Fields, version: int) -> tuple[str, Fields]:
    for earlier in range(version, VERSION):
        name, fields = _STEPS[earlier](name, fields)
    return name, fields


def _from_version_1(name: str, fields: Fields) -> tuple[str, Fields]:
    if name == "Solution":
        # These were told from the method's name.
        method, occupancy = fields["method"], fields.pop("occupancy", None)
        fields["is_evaluation"] = "evaluation" in method.partition("(")[0]
        fields["handed_over"] = "finished by" in method
        fields["sweep_name"] = "trial" if "RTDP" in method else "sweep"
        fields["visits"] = None if occupancy is None else occupancy.sum(axis=1)
    if fields.pop("stand_in", False):
        del fields["outcome_reward"], fields["reward_error"]
        first_pair = fields.pop("rows").first_pair
        return "Outline", fields | {"first_pair": first_pair}
    if name == "MDP" and isinstance(fields.get("layout"), TrackLayout):
        # Leaving a racetrack's first state is free, except under a discount.
        rows = fields["rows"]
        fields["other_rewards"] = np.full(len(rows.reward), -1.0)
        fields["other_rewards"][: rows.first_pair[1]] = -float(fields["gamma"] == 1)
    return name, fields


_STEPS: dict[int, Callable[[str, Fields], tuple[str, Fields]]] = {1: _from_version_1}
