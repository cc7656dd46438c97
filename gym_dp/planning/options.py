"""The options that mean the same for every planner."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from numpy.typing import ArrayLike

from gym_dp.model.errors import PrecisionWarning
from gym_dp.model.labels import suggestion
from gym_dp.planning.steps import Audience, Watching

DEFAULT_TOL = 1e-6


class Options(Watching, total=False):
    """What every planner takes, besides `record`, `callback`, `every` and `progress`."""

    gamma: float | None
    """The discount, if not the model's own."""
    tol: float
    """Run until the error is proven to be at most this; 1e-6 by default."""
    theta: float | None
    """The book's rule instead: stop once a sweep changes no value by this much."""
    initial_values: ArrayLike | None
    max_sweeps: int | None
    """A budget. If it runs out, `converged` is false."""
    seed: int | None
    """For the methods that draw random numbers; 0 by default."""
    threads: int | None
    """By default, the cores that this process may use."""


def check_options(options: Options, method: str, unused: Collection[str] = ()) -> None:
    """Refuse misspelt options, impossible values, and those that mean nothing to this method."""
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
        check_count(name, given.get(name), least)


def check_count(name: str, count: object, least: int) -> None:
    if count is not None and not (isinstance(count, Integral) and int(count) >= least):
        raise ValueError(f"{name} is {count!r}, but must be a whole number of at least {least}")


def check_one_of(name: str, value: object, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(map(repr, allowed))}")


def tolerance(options: Options) -> float:
    tol = options.get("tol")
    return DEFAULT_TOL if tol is None else float(tol)


def audience_for(title: str, options: Options) -> Audience:
    watching: dict[str, Any] = {
        key: value for key, value in options.items() if key in Watching.__annotations__
    }
    return Audience(title, **watching)


def warn_of_precision(rule: str, bound: float) -> None:
    """Call from two levels below the user's code."""
    message = f"float64 cannot reach {rule} on this model; the error is at most {bound:.2g}"
    warnings.warn(message, PrecisionWarning, stacklevel=4)
