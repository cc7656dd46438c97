"""The options that mean the same for every planner."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from numbers import Real
from typing import Any, TypeVar, cast

from gym_dp.engine.driver.listeners import Watching
from gym_dp.model.labels import suggestion
from gym_dp.model.limits import checked_count
from gym_dp.model.values import Values

DEFAULT_TOL = 1e-6
OPTIONS_HELP = """
    The options that the planners share:

    gamma: the discount, if not the model's own.
    tol: run until the error is proven to be at most this; 1e-6 by default.
    theta: the book's rule instead of `tol`: stop once a sweep changes no value by this much.
    initial_values: where to start; 0 by default.
    max_sweeps: a budget. If it runs out, `converged` is false.
    record: keep the steps in `solution.history`.
    callback: called with each `Step`. If it returns `True`, the run stops.
    every: "sweep", or "backup" for a step per backup.
    progress: show a progress bar. By default long runs do, on a terminal or in a notebook.
    seed: for the methods that draw random numbers; 0 by default.
    threads: by default, the cores that this process may use.
    """

Planner = TypeVar("Planner", bound=Callable[..., Any])


class Options(Watching, total=False):
    """The types of the options in `OPTIONS_HELP`."""

    gamma: float | None
    tol: float
    theta: float | None
    initial_values: Values
    max_sweeps: int | None
    seed: int | None
    threads: int | None


def with_options_help(planner: Planner) -> Planner:
    """List the common options in a planner's docstring, where `help` and notebooks show them."""
    planner.__doc__ = inspect.cleandoc(planner.__doc__ or "") + "\n\n" + inspect.cleandoc(OPTIONS_HELP)
    return planner


def checked_options(options: Options, method: str, unused: Collection[str] = ()) -> Options:
    """The options that are not None. Refuses the misspelt, the impossible, and those of no use here."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    known = list(Options.__annotations__)
    for name in options:
        if name not in known:
            raise TypeError(f"{method} has no option {name!r}{suggestion(name, known)}")
        if name in unused and name in given:
            raise TypeError(f"{name} means nothing to {method}")
    if "tol" in given and "theta" in given:
        raise ValueError("tol and theta are two rules for stopping; give only one")
    for name in given.keys() & {"tol", "theta"}:
        if not (isinstance(given[name], Real) and 0 <= given[name] < float("inf")):
            raise ValueError(f"{name} is {given[name]!r}, but must be a small positive number")
    for name, least in ("max_sweeps", 0), ("threads", 1), ("seed", 0):
        if name in given:
            given[name] = checked_count(name, given[name], least)
    return cast(Options, given)


def check_one_of(name: str, value: object, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, allowed))}")
