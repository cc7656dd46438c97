"""One run of a comparison, scored against the exact answer."""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np

from gym_dp import planning
from gym_dp.adapters.copies import copy_of
from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.analysis.regret import difference, loss, regret
from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.options import Options
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.training import EPISODES
from gym_dp.model.errors import ModelError
from gym_dp.model.matching import matching_states
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import read_policy
from gym_dp.numerics.arrays import Flags, owners

Row: TypeAlias = dict[str, Any]

MEASURES = {
    "checkpoint": "Int64",
    "episode": "Int64",
    "seconds": "float64",
    "sweeps": "Int64",
    "backups": "Int64",
    "steps": "Int64",
    "mean_return": "float64",
    "start_value": "float64",
    "value_error": "float64",
    "regret": "float64",
    "error": "string",
}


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


def run_trial(trial: Trial) -> list[Row]:
    """One row for each checkpoint; or, if anything goes wrong, one row that says what."""
    try:
        solution, stages = _run(trial)
        try:
            mdp = as_mdp(trial.source)
        except ModelError:  # With no model there is no exact answer, but the other columns still tell.
            judge = None
        else:
            judge = _Judge(trial.source, mdp, solution)
        rows, earlier = [], 0
        for checkpoint, stage in enumerate(stages, 1):
            row: Row = {"checkpoint": checkpoint, "seconds": stage.seconds, "backups": stage.backups}
            if stage.learning_curve is None:
                row["sweeps"] = stage.sweeps
            elif stage.episodes > earlier:
                row |= {"episode": stage.episodes, "steps": stage.steps}
                row["mean_return"], earlier = stage.learning_curve[earlier:].mean(), stage.episodes
            rows.append(row | {"start_value": stage.start_value} | (judge.score(stage) if judge else {}))
    except Exception as error:
        return [{"error": f"{type(error).__name__}: {error}"}]
    return rows


def _run(trial: Trial) -> tuple[Solution, list[Solution]]:
    """The solution, and what it was at each checkpoint. The times leave out imports and compiling."""
    from numba.core.event import TimingListener, install_listener

    for module in "scipy.optimize", "scipy.sparse.csgraph":
        importlib.import_module(module)
    # A run must not find the environment as another run has left it.
    source = copy_of(trial.source) if isinstance(trial.source, gym.Env) else trial.source
    options, times = dict(trial.options), []
    with install_listener("numba:compiler_lock", TimingListener()) as compiling:
        started = time.perf_counter()

        def elapsed() -> float:
            return time.perf_counter() - started - (compiling.duration if compiling.done else 0.0)

        if trial.checkpoints:
            options |= {"record": True, "callback": lambda _: times.append(elapsed())}
            if _is_learner(trial.method):
                episodes = getattr(trial.method, "keywords", options).get("episodes") or options.get(
                    "episodes"
                )
                options["every"] = -(-(episodes or EPISODES) // trial.checkpoints)
        solution = trial.method(source, **options)
        seconds = elapsed()
    if not isinstance(solution, Solution):
        raise TypeError(f"the method returned {type(solution).__name__}, not a Solution")
    steps, count = solution.history[1:], trial.checkpoints or 1
    chosen = sorted({-(-len(steps) * part // count) - 1 for part in range(1, count)} - {-1, len(steps) - 1})
    stages = [_as_it_was(solution, steps[at], times[steps[at].index]) for at in chosen]
    return solution, [*stages, replace(solution, seconds=seconds)]


def _is_learner(method: Any) -> bool:
    return str(getattr(getattr(method, "func", method), "__module__", "")).startswith("gym_dp.learning.")


def _as_it_was(solution: Solution, step: Step, seconds: float) -> Solution:
    then = replace(solution, values=step.values, policy=step.policy, policies=None)
    then.sweeps, then.backups, then.seconds = step.sweeps, step.backups, seconds
    if solution.learning_curve is not None and solution.episode_lengths is not None:
        then.learning_curve = solution.learning_curve[: step.sweeps]
        then.episode_lengths = solution.episode_lengths[: step.sweeps]
    return then


class _Judge:
    """Knows the exact answer to the question that a solution was working on."""

    def __init__(self, source: Source, mdp: MDP, solution: Solution) -> None:
        self._source, self._mdp, self._horizon = source, mdp, solution.horizon
        self._options: Options = {"gamma": solution.gamma, "threads": 1, "progress": False}
        self._evaluates = solution.is_evaluation
        self._best = planning.solve(mdp, horizon=self._horizon, **self._options)
        self._states = np.flatnonzero(_reachable(mdp))
        self._rows = matching_states(solution.mdp, mdp, self._states)
        covered = solution.covered[self._rows]
        self._states, self._rows = self._states[covered], self._rows[covered]

    def score(self, stage: Solution) -> Row:
        if self._horizon is None:
            policy = read_policy(self._mdp, stage, self._source)
            truth, lost = self._best, loss(self._best, policy)
            if self._evaluates:
                truth = planning.evaluate_policy(self._mdp, policy, **self._options)
        else:
            truth, lost = self._best, regret(self._mdp, stage, horizon=self._horizon)
        errors = np.abs(difference(stage.values[self._rows], truth.values[self._states]))
        return {"value_error": float(errors.max(initial=0.0)), "regret": lost}


def _reachable(mdp: MDP) -> Flags:
    """The states in which some policy can find itself, the only ones that experience tells about."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    rows, size = mdp.rows.unshared(), mdp.n_states
    goes_on = rows.successor < size
    origins = owners(rows.first_pair)[owners(rows.first_outcome)]
    edges = origins[goes_on].astype(np.int32), rows.successor[goes_on].astype(np.int32)
    graph = csr_array((rows.probability[goes_on], edges), shape=(size, size))
    return np.asarray(
        np.isfinite(dijkstra(graph, indices=np.flatnonzero(mdp.start), unweighted=True, min_only=True))
    )
