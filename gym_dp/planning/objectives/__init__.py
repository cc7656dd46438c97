"""The planners for objectives other than the sum of the rewards, and the one place that chooses them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from gym_dp.engine import Solution
from gym_dp.engine.options import Planner, objectives_in
from gym_dp.planning.objectives import average, limits, soft

VERSIONS: dict[str, dict[str, Callable[..., Solution]]] = {
    "criterion": average.VERSIONS,
    "temperature": soft.VERSIONS,
    "limits": limits.VERSIONS,
}
"""For each option that sets an objective: the version of each planner that has one."""


def with_objectives(planner: Planner) -> Planner:
    """Hand a call that names another objective to this planner's version for it."""
    name, signature = planner.__name__, inspect.signature(planner)

    @wraps(planner)
    def routed(*given: Any, **options: Any) -> Any:
        objectives = objectives_in(options)
        version = VERSIONS[objectives[0]].get(name) if objectives else None
        if version is None:
            return planner(*given, **options)  # Its settings refuse an objective that it has no version for.
        signature.bind(*given, **options)
        return version(*given, **options)

    return cast(Planner, routed)
