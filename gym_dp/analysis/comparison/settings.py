"""From the arguments of `compare` to the list of its runs. Mistakes are refused before anything runs."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np

from gym_dp import learning, planning
from gym_dp.adapters.copies import copy_of
from gym_dp.adapters.from_env import Source, as_mdp, is_environment
from gym_dp.adapters.wrappers import layers
from gym_dp.analysis.comparison.estimated import estimate_model
from gym_dp.analysis.comparison.stages import Trial
from gym_dp.analysis.own.planner import as_planner
from gym_dp.engine.solution import Solution
from gym_dp.model.labels import suggestion
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.signatures import signature_of
from gym_dp.simulation.simulate import MOST_EPISODES

Method: TypeAlias = str | Callable[..., Any]

MOST_RUNS = 100_000
_RESERVED = {"seed": "seeds=", "record": "checkpoints=", "callback": "checkpoints=", "every": "checkpoints="}
# One thread a run keeps the times comparable, and the answers independent of the machine.
_DEFAULTS = {"threads": 1, "progress": False}


def list_trials(
    sources: Any,
    methods: Any,
    parameters: Mapping[str, Any],
    seeds: int | Iterable[int],
    checkpoints: int | None,
    test_episodes: int | None,
) -> list[Trial]:
    problems, functions = _named_sources(sources), _named_methods(methods)
    grid = {name: _choices(name, given) for name, given in parameters.items()}
    taken = {name: _options_of(function, list(grid)) for name, function in functions.items()}
    known = sorted(set().union(*taken.values()))
    for name in grid:
        if name in _RESERVED:
            raise TypeError(f"{name} cannot be one of the parameters; use {_RESERVED[name]}")
        if name not in known:
            raise TypeError(f"none of these methods has an option {name!r}{suggestion(name, known)}")
    if not isinstance(seeds, range):
        seeds = list(seeds) if isinstance(seeds, Iterable) else range(checked_count("seeds", seeds))
    checkpoints = None if checkpoints is None else checked_count("checkpoints", checkpoints)
    tests = None if test_episodes is None else checked_count("test_episodes", test_episodes, least=0)
    if tests and tests > MOST_EPISODES:
        raise ValueError(f"test_episodes is {tests:,}, but the most is {MOST_EPISODES:,}")
    grids = {method: {name: grid[name] for name in grid if name in taken[method]} for method in functions}
    count = len(problems) * len(seeds) * sum(math.prod(map(len, own.values())) for own in grids.values())
    if not 0 < count <= MOST_RUNS:
        raise ValueError(f"these settings make {count:,} runs, but there must be 1 to {MOST_RUNS:,}")

    trials = []
    for (problem, source), (method, function) in itertools.product(problems.items(), functions.items()):
        own = grids[method]
        for chosen, given in itertools.product(itertools.product(*own.values()), seeds):
            seed = checked_count("a seed", given, least=0)
            options = {
                name: value for name, value in (_DEFAULTS | {"seed": seed}).items() if name in taken[method]
            }
            options |= {name: value for name, (_, value) in zip(own, chosen, strict=True)}
            shown = {name: cell for name, (cell, _) in zip(own, chosen, strict=True)}
            stages = checkpoints if {"record", "callback"} <= taken[method] else None
            trials.append(Trial(problem, source, method, function, options, shown, seed, stages, tests))
    return trials


def _choices(name: str, given: Any) -> list[tuple[Any, Any]]:
    """Each value to try, after the number or text that stands for it in the table."""
    values = given.tolist() if isinstance(given, np.ndarray) else given
    values = values if isinstance(values, list | range) else [values]
    if not values:
        raise ValueError(f"the list of values for {name} is empty")
    if len(values) > MOST_RUNS:
        raise ValueError(f"{name} has {len(values):,} values, but there can be only {MOST_RUNS:,} runs")
    cells = [_cell(value) for value in values]
    counts = Counter(cells)
    return [
        (f"{cell} #{at + 1}" if counts[cell] > 1 else cell, value)
        for at, (cell, value) in enumerate(zip(cells, values, strict=True))
    ]


def _cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float):
        return value
    return getattr(value, "__name__", None) or " ".join(repr(value).split())[:60]


def _named_sources(sources: Any) -> dict[str, Source]:
    def is_problem(value: object) -> bool:
        return isinstance(value, str | MDP) or is_environment(value)

    def lists_problems(value: object) -> bool:
        return isinstance(value, list | tuple) and any(map(is_problem, value))

    if isinstance(sources, dict) and any(map(lists_problems, sources.values())):
        raise TypeError("a problem of compare is one model; only dp.solve takes a model for each period")
    if lists_problems(sources):
        sources = _by_name("problems", list(sources), _source_name)
    elif not (isinstance(sources, dict) and any(map(is_problem, sources.values()))):
        sources = {_source_name(sources): sources}
    made = {name: gym.make(source) if isinstance(source, str) else source for name, source in sources.items()}
    return {
        str(name): copy_of(source) if is_environment(source) else as_mdp(source)
        for name, source in made.items()
    }


def _source_name(source: Any) -> str:
    if is_environment(source):
        *_, inner = layers(source)
        return str(getattr(getattr(inner, "spec", None), "id", type(inner).__name__))
    return source if isinstance(source, str) else "model"


def _named_methods(methods: Any) -> dict[str, Callable[..., Solution]]:
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else list(methods)
        methods = _by_name(
            "methods", listed, lambda method: str(getattr(_unwrapped(method), "__name__", method))
        )
    known = {**planning.PLANNERS, **learning.LEARNERS, "estimate_model": estimate_model}
    for method in methods.values():
        if not callable(method) and not (isinstance(method, str) and method in known):
            hint = suggestion(method, list(known)) or f"; they are {', '.join(known)}"
            raise ValueError(f"there is no method {method!r}{hint}")
    return {
        str(name): _planner(method if callable(method) else known[method]) for name, method in methods.items()
    }


def _planner(function: Callable[..., Any]) -> Callable[..., Solution]:
    """`dp.estimate_model` gives a model, which stands for the plan on it."""
    if _unwrapped(function) is learning.estimate_model:
        return functools.partial(estimate_model, **getattr(function, "keywords", {}))
    return as_planner(function)


def _by_name(kind: str, items: list[Any], name_of: Callable[[Any], str]) -> dict[str, Any]:
    named = {name_of(item): item for item in items}
    if len(named) < len(items):
        raise ValueError(f"two of the {kind} have the same name; pass a dict that names each")
    return named


def _unwrapped(function: Any) -> Any:
    return function.func if isinstance(function, functools.partial) else function


def _options_of(function: Callable[..., Any], offered: list[str]) -> set[str]:
    """The keywords that a method takes, less those that a `functools.partial` has settled."""
    names = set()
    for parameter in list(signature_of(function).parameters.values())[1:]:
        if parameter.kind is not parameter.VAR_KEYWORD:
            names.add(parameter.name)
            continue
        typed = re.fullmatch(r"Unpack\[(\w+)\]", str(parameter.annotation))
        options = (
            getattr(inspect.unwrap(_unwrapped(function)), "__globals__", {}).get(typed[1]) if typed else None
        )
        names.update(options.__annotations__ if options else [*offered, "seed"])
    return names - set(getattr(function, "keywords", ()))
