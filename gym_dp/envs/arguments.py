"""Checks on the arguments of the problems. Each returns the value in a plain Python type."""

from __future__ import annotations

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted, suggestion
from gym_dp.model.start import ROUNDING_SLACK

MAX_TRANSITIONS = 30_000_000
LARGEST_NUMBER = 1e290  # Leaves room for the sums and products that rewards are made of.


def refuse(name: str, value: object, rule: str) -> NoReturn:
    raise ModelError(f"{name} is {value!r:.80}, but must be {rule}")


def number(name: str, value: object, low: float = -LARGEST_NUMBER, high: float = LARGEST_NUMBER) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        refuse(name, value, "a finite number")
    if not low <= float(value) <= high:
        refuse(name, value, f"from {low:g} to {high:g}")
    return float(value)


def probability(name: str, value: object) -> float:
    chance = number(name, value)
    if not -ROUNDING_SLACK <= chance <= 1 + ROUNDING_SLACK:
        refuse(name, value, "from 0 to 1")
    return min(max(chance, 0.0), 1.0)


def whole(name: str, value: object, low: int, high: int = MAX_TRANSITIONS) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        refuse(name, value, f"a whole number from {low:,} to {high:,}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        refuse(name, value, "True or False")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        refuse(name, value, f"one of {', '.join(map(quoted, choices))}{suggestion(value, list(choices))}")
    return value


def pair(name: str, value: Any, meaning: str) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list | np.ndarray) or len(value) != 2:
        refuse(name, value, meaning)
    return value[0], value[1]


def check_size(transitions: int, cause: str) -> None:
    """Refuse a model before it is built, if it would be too large."""
    if transitions > MAX_TRANSITIONS:
        raise ModelError(f"{cause} needs more than the limit of {MAX_TRANSITIONS:,} transitions")


def given(**options: Any) -> dict[str, Any]:
    """The options that were not left out."""
    return {name: value for name, value in options.items() if value is not None}
