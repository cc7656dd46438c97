"""The options of every learner, and reading them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.rms_error import RMSError
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.model.labels import suggestion
from gym_dp.model.limits import checked_count
from gym_dp.model.outline import Outline
from gym_dp.model.values import Values, read_values
from gym_dp.numerics.arrays import Floats

EPISODES = 10_000
LARGEST_BUDGET = 100_000_000


class Training(TypedDict, total=False):
    """The options of every learner. The last five only watch the run, and do not change the answer."""

    episodes: int | None
    """10,000 by default."""
    steps: int | None
    """A budget in place of `episodes`. Schedules then go by step, and the last episode is truncated."""
    seed: int | None
    gamma: float | None
    alpha: Schedule | Literal["mean"] | None
    """The step size; "mean" is 1/n. By default it shrinks more slowly, for each entry as it is updated."""
    initial_values: Values
    """One number, one for each state, or one for each state and action; 0 by default."""
    max_steps: int | None
    """Truncate episodes here, in place of the environment's own limit. A user's shorter `TimeLimit` holds."""
    errors: RMSError | None
    record: bool
    callback: Callable[[Step], object] | None
    every: Literal["sweep", "backup"] | int
    """Watchers see each episode ("sweep"), each step ("backup"), or every so many episodes."""
    progress: bool | None


class Budget(NamedTuple):
    size: int
    unit: Literal["episode", "step"]


def budget_of(options: Training) -> Budget:
    episodes, steps = options.get("episodes"), options.get("steps")
    if steps is None:
        budget = Budget(EPISODES if episodes is None else checked_count("episodes", episodes), "episode")
    elif episodes is None:
        budget = Budget(checked_count("steps", steps), "step")
    else:
        raise ValueError("episodes and steps are two budgets for a run; give only one")
    if budget.size > LARGEST_BUDGET:
        raise ValueError(f"{budget.unit}s is {budget.size:,}, but a run has at most {LARGEST_BUDGET:,}")
    return budget


def check_names(function: Callable[..., Solution], options: Training) -> None:
    for name in options.keys() - Training.__annotations__.keys():
        known = [*list(inspect.signature(function).parameters)[1:-1], *Training.__annotations__]
        hint = suggestion(name, known) or f"; it has {', '.join(known)}"
        raise TypeError(f"{function.__name__} has no option {name!r}{hint}")


def checked_flag(name: str, flag: object) -> bool:
    if flag not in (True, False):
        raise ValueError(f"{name} is {flag!r}, but must be True or False")
    return bool(flag)


def initial_table(mdp: Outline, given: Values, columns: int) -> Floats:
    """From anything that gives a number for each state, or from one for each state and action."""
    if isinstance(given, np.ndarray | list) and np.shape(given) == (mdp.n_states, columns):
        table = mdp.signed(np.array(given, np.float64, order="C"))
    else:
        table = np.repeat(
            read_values(mdp, 0.0 if given is None else given, "initial_values")[:, None], columns, 1
        )
    if not np.isfinite(table).all():
        raise ValueError("a learner's initial_values must be finite")
    return table
