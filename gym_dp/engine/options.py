"""The options that mean the same for every planner."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from numbers import Real
from typing import Any, Literal, TypeVar, cast

from gym_dp.engine.driver.listeners import Watching
from gym_dp.model.labels import suggestion
from gym_dp.model.limits import checked_count
from gym_dp.model.values import Values

DEFAULT_TOL = 1e-6
PLANNERS_FOR = {
    "limits": "solve and linear_program",
    "temperature": "solve, value_iteration, policy_iteration and evaluate_policy",
    "criterion": "solve, value_iteration, policy_iteration, linear_program and evaluate_policy",
}
"""The options that set another objective. Of several, the first decides which planner runs."""
ELSEWHERE = {
    "horizon": "; dp.solve has it",
    "minimize": "; give it to the function that builds the model",
    "start": "; use mdp.replace(start=...), or give it to the function that builds the model",
    "average": '; say criterion="average"',
    "discount": "; it is called gamma",
}
"""Where to find what people look for among the options."""
OPTIONS_HELP = """
    The options that the planners share:

    gamma: the discount, if not the model's own.
    criterion: "average" for the long-run reward per step, in place of the "total".
    temperature: solve the soft Bellman equation, whose policy is a softmax.
    limits: the most that each named measure may come to, as in {"spend": 2500}.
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
    criterion: Literal["total", "average"] | None
    temperature: float | None
    limits: Mapping[str, float] | None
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
    if not options:
        return options
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    known = list(Options.__annotations__)
    for name in options:
        if name not in known:
            raise TypeError(
                f"{method} has no option {name!r}{ELSEWHERE.get(name) or suggestion(name, known)}"
            )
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


def objectives_in(options: Mapping[str, Any]) -> list[str]:
    """The names of the options that ask for something other than the sum of the rewards."""
    if PLANNERS_FOR.keys().isdisjoint(options):
        return []
    criterion, temperature, limits = (options.get(name) for name in ("criterion", "temperature", "limits"))
    if criterion is not None:
        check_one_of("criterion", criterion, ("total", "average"))
    if temperature is not None and not (isinstance(temperature, Real) and 0 < float(temperature) < 1e200):
        raise ValueError(f"temperature is {temperature!r}, but must be a positive number")
    has_limits = limits is not None and not (isinstance(limits, Mapping) and not limits)
    asked = {
        "criterion": criterion == "average",
        "temperature": temperature is not None,
        "limits": has_limits,
    }
    return [name for name in PLANNERS_FOR if asked[name]]


def check_objectives(options: Mapping[str, Any], method: str, handled: Collection[str]) -> None:
    for name in objectives_in(options):
        if name not in handled:
            spelt = 'criterion="average"' if name == "criterion" else name
            if used := [other for other in objectives_in(options) if other in handled]:
                raise ValueError(f"{spelt} cannot be combined with {used[0]}; leave one out")
            raise ValueError(f"{method} cannot plan with {spelt}; {PLANNERS_FOR[name]} can")


def refuse_beside(objective: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"{name}={value!r} cannot be combined with {objective}; leave one out")


def check_one_of(name: str, value: object, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, allowed))}")
