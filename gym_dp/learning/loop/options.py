"""The options of every learner, and reading them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Literal, NamedTuple, TypedDict, TypeVar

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
TRAINING_HELP = """
    The options that the learners share. The last five only watch the run, and do not change the answer.

    episodes: how many to learn from; 10,000 by default.
    steps: a budget in place of `episodes`. Schedules then go by step, and the last episode is truncated.
    seed: makes the run repeatable.
    gamma: the discount, if not the environment's own.
    alpha: the step size. It is a schedule: a number, a `Decay`, a function of the episode's number, or a
        number for each episode. "mean" is 1/n. By default each entry's own shrinks as it is updated.
    initial_values: one number, one for each state, or in control one for each state and action; 0 by default.
    max_steps: truncate episodes here, in place of the environment's limit. Your own shorter TimeLimit holds.
    errors: an `RMSError`, which keeps the error after each episode.
    record: keep the steps in `solution.history`.
    callback: called with each `Step`. If it returns `True`, the run stops.
    every: "sweep" for a `Step` per episode, "backup" for one per move, or a number of episodes.
    progress: show a progress bar. By default long runs do, on a terminal or in a notebook.
    """
EPSILON_HELP = """
    `epsilon` is the chance of a random action, a schedule like `alpha`. By default it falls from 1 to 0.02
    over the first 80% of the run.
    """

Function = TypeVar("Function", bound=Callable[..., Solution])


class Training(TypedDict, total=False):
    """The types of the options in `TRAINING_HELP`."""

    episodes: int | None
    steps: int | None
    seed: int | None
    gamma: float | None
    alpha: Schedule | Literal["mean"] | None
    initial_values: Values
    max_steps: int | None
    errors: RMSError | None
    record: bool
    callback: Callable[[Step], object] | None
    every: Literal["sweep", "backup"] | int
    progress: bool | None


def with_training_help(learner: Function) -> Function:
    """List the common options in a learner's docstring, where `help` and notebooks show them."""
    explores = "epsilon" in inspect.signature(learner).parameters
    parts = [learner.__doc__ or "", *([EPSILON_HELP] if explores else []), TRAINING_HELP]
    learner.__doc__ = "\n\n".join(inspect.cleandoc(part).rstrip() for part in parts)
    return learner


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
