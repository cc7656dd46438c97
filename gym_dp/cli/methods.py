"""Planners and learners by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gym_dp.planning
from gym_dp.model.labels import quoted, suggestion
from gym_dp.planning.solution import Solution

Method = Callable[..., Solution]


def evaluate_policy(source: Any, **options: Any) -> Solution:
    """The values of the uniform random policy."""
    return gym_dp.planning.evaluate_policy(source, gym_dp.planning.uniform_policy(source), **options)


def planners() -> dict[str, Method]:
    return {**gym_dp.planning.PLANNERS, "evaluate_policy": evaluate_policy}


def learners() -> dict[str, Method]:
    from gym_dp.learning import LEARNERS

    return {name: learner for name, learner in LEARNERS.items() if not name.endswith("_prediction")}


def method_named(name: str) -> Method:
    key = name.strip().lower().replace("-", "_")
    if method := planners().get(key) or learners().get(key):
        return method
    known = [*planners(), *learners()]
    raise ValueError(
        f"there is no planner {quoted(name)}{suggestion(key, known) or '; try ' + ', '.join(known)}"
    )
