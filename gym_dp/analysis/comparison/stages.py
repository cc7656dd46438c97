"""One run of a comparison, as it stood at each checkpoint."""

from __future__ import annotations

import importlib
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp.adapters.copies import copy_of
from gym_dp.adapters.from_env import Source
from gym_dp.analysis.own.planner import OwnPlanner
from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.solution import Solution
from gym_dp.learning import LEARNERS
from gym_dp.learning.loop.options import EPISODES


@dataclass(frozen=True)
class Trial:
    source_name: str
    source: Source
    method_name: str
    method: Callable[..., Solution]
    options: dict[str, Any]
    shown: dict[str, Any]
    """The parameters as the table shows them."""
    seed: int
    checkpoints: int | None
    test_episodes: int | None

    @property
    def function(self) -> Any:
        return getattr(self.method, "func", self.method)

    @property
    def is_own(self) -> bool:
        """Whether the work is done by a user's own code."""
        return isinstance(self.function, OwnPlanner) and not self.function.only_wraps

    def option(self, name: str) -> Any:
        return getattr(self.method, "keywords", {}).get(name, self.options.get(name))

    def fresh_source(self) -> Source:
        """A run must not find the environment as another run has left it."""
        return copy_of(self.source) if isinstance(self.source, gym.Env) else self.source


def stages_of(trial: Trial) -> list[Solution]:
    """The last is the method's result. The times leave out imports and compiling."""
    from numba.core.event import TimingListener, install_listener

    for module in "scipy.optimize", "scipy.sparse.csgraph":
        importlib.import_module(module)
    source, options, times = trial.fresh_source(), dict(trial.options), []
    with install_listener("numba:compiler_lock", TimingListener()) as compiling:
        started = time.perf_counter()

        def elapsed() -> float:
            return time.perf_counter() - started - (compiling.duration if compiling.done else 0.0)

        if trial.checkpoints:
            options |= {"record": True, "callback": lambda _: times.append(elapsed())}
            if trial.function in LEARNERS.values() and not trial.option("steps"):
                options["every"] = -(-(trial.option("episodes") or EPISODES) // trial.checkpoints)
        with redirect_stdout(sys.stderr) if trial.is_own else nullcontext():  # The table may be piped on.
            solution = trial.method(source, **options)
        seconds = elapsed()
    # The time in which a user's answers were measured is none of theirs.
    share = solution.seconds / seconds if trial.is_own else 1.0
    steps = _chosen(solution, trial.checkpoints or 1, by_steps=bool(trial.option("steps")))
    stages = [_as_it_was(solution, step, share * times[step.index]) for step in steps]
    return [*stages, replace(solution, seconds=share * seconds)]


def _chosen(solution: Solution, count: int, by_steps: bool) -> list[Step]:
    """The first step to complete each of `count` equal parts of the run, but the last."""
    steps = solution.history[1:] if count > 1 else []
    done = np.arange(1, len(steps) + 1)
    if by_steps and solution.episode_lengths is not None:
        done = np.append(0, solution.episode_lengths).cumsum()[[step.sweeps for step in steps]]
    count = min(count, int(done.max(initial=1)))
    places = np.searchsorted(done * count, done.max(initial=0) * np.arange(1, count))
    return [steps[at] for at in np.unique(places) if at < len(steps) - 1]


def _as_it_was(solution: Solution, step: Step, seconds: float) -> Solution:
    then = replace(solution, values=step.values, policy=step.policy, policies=None)
    then.sweeps, then.backups, then.seconds = step.sweeps, step.backups, seconds
    if solution.learning_curve is not None and solution.episode_lengths is not None:
        then.learning_curve = solution.learning_curve[: step.sweeps]
        then.episode_lengths = solution.episode_lengths[: step.sweeps]
    return then
