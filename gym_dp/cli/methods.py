"""Planners and learners by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gym_dp.planning
from gym_dp.adapters.from_env import as_mdp
from gym_dp.analysis import as_planner
from gym_dp.cli.homework import function_named, is_homework
from gym_dp.engine import uniform_policy
from gym_dp.engine.solution import Solution
from gym_dp.formats.tables.frames import MOST_CELLS
from gym_dp.model.labels import quoted, suggestion

Method = Callable[..., Solution]


def evaluate_policy(source: Any, **options: Any) -> Solution:
    """The values of the uniform random policy."""
    mdp = as_mdp(source)
    if mdp.n_states * mdp.n_actions > max(MOST_CELLS, 10 * len(mdp.pair_action)):
        raise ValueError(
            f"the uniform policy would be a table of {mdp.n_states:,} states by {mdp.n_actions:,} actions, "
            "most of them illegal. Reuse the actions' names from state to state, or leave out --planner"
        )
    return gym_dp.planning.evaluate_policy(source, uniform_policy(source), **options)


def planners() -> dict[str, Method]:
    return {**gym_dp.planning.PLANNERS, "evaluate_policy": evaluate_policy}


def learners() -> dict[str, Method]:
    from gym_dp.learning import LEARNERS

    return {name: learner for name, learner in LEARNERS.items() if not name.endswith("_prediction")}


def method_named(name: str) -> Method:
    if is_homework(name):
        return as_planner(function_named(name))
    key = name.strip().lower().replace("-", "_")
    if method := planners().get(key) or learners().get(key):
        return method
    known = [*planners(), *learners()]
    raise ValueError(
        f"there is no planner {quoted(name)}{suggestion(key, known) or '; try ' + ', '.join(known)}"
    )


def compared(names: list[str]) -> dict[str, Any]:
    """By the name to show. A user's function keeps its file's, since a whole class may share a name."""
    methods: dict[str, Any] = {}
    for name in map(str.strip, names):
        if name.lower().replace("-", "_") == "estimate_model":
            methods["estimate_model"] = "estimate_model"
        else:
            method = method_named(name)
            methods[name if is_homework(name) else method.__name__] = method
    return methods
