"""One run of a comparison, scored against the exact answer or by playing its policy."""

from __future__ import annotations

import traceback
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np

from gym_dp import planning
from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.analysis.comparison.stages import Trial, stages_of
from gym_dp.analysis.own.calling import own_line
from gym_dp.analysis.regret import difference, loss, regret
from gym_dp.engine.solution import Solution
from gym_dp.model.errors import ModelError
from gym_dp.model.estimated import EstimatedMDP
from gym_dp.model.matching import matching_states
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import read_policy
from gym_dp.numerics.arrays import Flags, owners
from gym_dp.simulation import rollout, simulate
from gym_dp.simulation.agents import payments_of
from gym_dp.simulation.endings import reachable

Row: TypeAlias = dict[str, Any]

MEASURES = {
    "checkpoint": "Int64",
    "episode": "Int64",
    "seconds": "float64",
    "sweeps": "Int64",
    "backups": "Int64",
    "steps": "Int64",
    "mean_return": "float64",
    "mean_length": "float64",
    "start_value": "float64",
    "value_error": "float64",
    "rms_error": "float64",
    "mean_rms_error": "float64",
    "regret": "float64",
    "test_return": "float64",
    "error": "string",
}
ONLY_WITH_CHECKPOINTS = ("checkpoint", "episode", "mean_rms_error")
TEST_EPISODES = 20
"""How many a policy plays by default, where there is no model to score it by."""


def run_trial(trial: Trial) -> list[Row]:
    """One row for each checkpoint; or, if anything goes wrong, one row that says what."""
    try:
        return _rows(trial, stages_of(trial))
    except (Exception, SystemExit) as error:
        place = own_line(traceback.extract_tb(error.__traceback__))
        return [{"error": f"{type(error).__name__}: {error}" + f", at {place}" * bool(place)}]


def _rows(trial: Trial, stages: list[Solution]) -> list[Row]:
    try:
        mdp = as_mdp(trial.source)
    except ModelError:
        judge = None
    else:
        judge = _Judge(trial.source, mdp, stages[-1])
    tests = TEST_EPISODES * (judge is None) if trial.test_episodes is None else trial.test_episodes
    rows, earlier, rms_total = [], 0, 0.0
    for checkpoint, stage in enumerate(stages, 1):
        row = {"checkpoint": checkpoint, "start_value": stage.start_value} | _work(trial, stage, earlier)
        if judge:
            row |= judge.score(stage)
            rms_total += row["rms_error"]
            row["mean_rms_error"] = rms_total / checkpoint
        if tests:
            row["test_return"] = _played(trial, stage, tests)
        rows.append(row)
        earlier = stage.episodes
    return rows


def _work(trial: Trial, stage: Solution, earlier: int) -> Row:
    """`earlier` is how many episodes the last checkpoint had."""
    row: Row = {"seconds": stage.seconds}
    if stage.learning_curve is not None and stage.episode_lengths is not None:
        row["backups"] = stage.steps if trial.is_own else stage.backups
        if stage.episodes > earlier:
            row |= {"episode": stage.episodes, "steps": stage.steps}
            row["mean_return"] = stage.learning_curve[earlier:].mean()
            row["mean_length"] = stage.episode_lengths[earlier:].mean()
    elif stage.sweeps or not trial.is_own:  # A function that only returns tells nothing of its work.
        row |= {"sweeps": stage.sweeps, "backups": stage.backups}
    if isinstance(stage.mdp, EstimatedMDP) and isinstance(trial.source, gym.Env):
        row["steps"] = int(stage.mdp.counts.sum())
    return row


def _played(trial: Trial, stage: Solution, episodes: int) -> float:
    """The mean reward of an episode. Every method meets the same starts, apart from its training."""
    source = trial.fresh_source()
    seeds = np.random.default_rng([trial.seed, 1]).integers(2**31, size=episodes)
    if not isinstance(source, gym.Env):
        played = simulate(source, stage, episodes=episodes, seed=int(seeds[0]), progress=False)
        return float(played.total_rewards.mean())
    return float(np.mean([rollout(source, stage, seed=seed).total_reward for seed in seeds.tolist()]))


class _Judge:
    """Knows the exact answer to the question that a solution was working on."""

    def __init__(self, source: Source, mdp: MDP, solution: Solution) -> None:
        self._source, self._mdp, self._horizon = source, mdp, solution.horizon
        self._options: Any = {
            "gamma": solution.gamma,
            "criterion": solution.criterion,
            "threads": 1,
            "progress": False,
        }
        self._evaluates = solution.is_evaluation
        timing: Any = {"horizon": self._horizon}
        if (payments := payments_of(solution, mdp)) is not None:
            timing["initial_values"] = mdp.signed(payments)
        self._best = self._truth = planning.solve(mdp, **timing, **self._options)
        if solution.temperature is not None:  # Its values are soft, but its regret is that of its rewards.
            self._options["temperature"] = solution.temperature
            self._truth = planning.solve(mdp, **timing, **self._options)
        self._states = np.flatnonzero(_reachable(mdp))
        self._rows = matching_states(solution.mdp, mdp, self._states)
        covered = solution.covered[self._rows]
        self._states, self._rows = self._states[covered], self._rows[covered]
        self._latest: tuple[np.ndarray, Solution, float] | None = None

    def score(self, stage: Solution) -> Row:
        truth, lost = self._truth_and_regret(stage)
        values = self._mdp.signed(stage.mdp.signed(stage.values))  # What is learned from `step` is rewards.
        errors = np.abs(difference(values[self._rows], truth.values[self._states]))
        rms = float(np.hypot.reduce(errors, initial=0.0) / np.sqrt(max(len(errors), 1)))
        start = self._mdp.signed(stage.mdp.signed(stage.start_value))
        return {
            "start_value": start,
            "value_error": float(errors.max(initial=0.0)),
            "rms_error": rms,
            "regret": lost,
        }

    def _truth_and_regret(self, stage: Solution) -> tuple[Solution, float]:
        """In prediction the policy is the same at every checkpoint, so the latest is remembered."""
        if self._horizon is not None:
            return self._truth, regret(self._mdp, stage, horizon=self._horizon)
        policy = read_policy(self._mdp, stage, self._source)
        if self._latest is None or not np.array_equal(policy, self._latest[0]):
            truth = self._truth
            if self._evaluates:
                truth = planning.evaluate_policy(self._mdp, policy, **self._options)
            self._latest = policy, truth, loss(self._best, policy)
        return self._latest[1:]


def _reachable(mdp: MDP) -> Flags:
    """The states in which some policy can find itself, the only ones that experience tells about."""
    rows = mdp.rows.unshared()
    goes_on = rows.successor < mdp.n_states
    states = owners(rows.first_pair)[owners(rows.first_outcome)]
    return reachable(mdp.n_states, states[goes_on], rows.successor[goes_on], np.flatnonzero(mdp.start))
