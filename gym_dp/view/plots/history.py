"""Reading a recorded run."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

import gym_dp.planning
from gym_dp.adapters.from_env import as_mdp
from gym_dp.adapters.outline import outline
from gym_dp.analysis.regret import difference
from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.solution import Solution
from gym_dp.model.errors import PrecisionWarning
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import observation_of
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats
from gym_dp.view.pictures.scene import Scene, objective_in


def history_of(solution: Solution) -> list[Step]:
    if not isinstance(solution, Solution):
        raise TypeError(f"{solution!r:.80} is not a Solution")
    if solution.limits:
        raise ValueError("a run with limits= is one linear program, which has no steps to draw; use plot()")
    if not solution.history:
        raise ValueError(f"this run of {solution.method} has no history: run it with record=True")
    return solution.history


def with_fixed_states(solution: Solution) -> list[Step]:
    """The history, if each step's arrays refer to the solution's own states."""
    history = history_of(solution)
    if solution.implicit:
        raise ValueError(
            "a search of an ImplicitMDP finds its states as it goes, so its steps share no picture; "
            "plot_convergence draws its change per step"
        )
    return history


def round_name(solution: Solution) -> str:
    """What `Step.sweeps` counts."""
    phases = Counter(step.phase for step in solution.history)
    if solution.learning_curve is not None:
        return "episode"
    if phases["trial"]:
        return "trial"
    return "round" if phases["improvement"] and phases["evaluation"] <= 1 + phases["improvement"] else "sweep"


def scene_at(solution: Solution, step: Step, *, greedy: bool = False) -> Scene:
    """A step with its own policy, or with every action that is greedy for its values."""
    searches = solution.learning_curve is not None or any(one.phase == "trial" for one in solution.history)
    scene = Scene.at_step(
        solution.mdp.replace(gamma=solution.gamma),
        step,
        None,
        searches=searches,
        objective=objective_in(solution.objective),
    )
    knows_q_values = step.q_values is not None or (isinstance(solution.mdp, MDP) and not scene.objective)
    return replace(scene, policy=None, tie=solution.tol) if greedy and knows_q_values else scene


def true_values(solution: Solution, source: gym.Env[Any, Any] | None = None) -> Floats:
    """What the run was after, found afresh and more precisely, since it may have stopped short.

    A run that has no model takes that of `source`. NaN marks a state for which it has no one value.
    """
    if solution.horizon is not None or solution.limits:
        return solution.values
    if source is None or isinstance(solution.mdp, MDP):
        return _exact_values(solution, solution.mdp, solution.policy)
    if not isinstance(source, gym.Env):
        raise TypeError(f"source is {source!r:.80}, but must be the environment that the run learned in")
    model, seen = as_mdp(source), outline(source)
    if (seen.n_states, seen.n_actions) != (solution.mdp.n_states, solution.mdp.n_actions):
        raise ValueError(f"source is {seen!r}, but the run learned in {solution.mdp!r}")
    # A model may tell apart states that look alike, as it does a natural in Blackjack from another 21.
    live = np.flatnonzero(~model.terminal)
    seen_as = np.zeros(model.n_states, np.int64)
    seen_as[live] = [solution.state_number(observation_of(model, state, source)) for state in live.tolist()]
    truth = np.full(len(solution.values), np.nan)
    truth[seen_as[live]] = _exact_values(solution, model, solution.policy[seen_as])[live]
    return np.where(np.bincount(seen_as[live], minlength=len(truth)) == 1, truth, np.nan)


def _exact_values(solution: Solution, mdp: Outline, policy: NDArray[Any]) -> Floats:
    mdp, tol = mdp.replace(gamma=solution.gamma), min(solution.tol, 1e-6) / 100
    asked: Any = {"criterion": solution.criterion, "temperature": solution.temperature}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PrecisionWarning)  # The user never asked for this precision.
        if solution.is_evaluation:
            return gym_dp.planning.evaluate_policy(mdp, policy, tol=tol, **asked).values
        return gym_dp.planning.solve(mdp, tol=tol, **asked).values


def distances(values: Floats, truth: Floats) -> Floats:
    """|values - truth|, where -inf is no distance from -inf."""
    return np.asarray(np.abs(difference(values, truth)))
