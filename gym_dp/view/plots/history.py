"""Reading a recorded run."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

import gym_dp.planning
from gym_dp.learning.regret import difference
from gym_dp.model.errors import PrecisionWarning
from gym_dp.model.rows import Floats
from gym_dp.planning.solution import Solution
from gym_dp.planning.steps import Step
from gym_dp.view.pictures.scene import Scene


def history_of(solution: Solution) -> list[Step]:
    if not isinstance(solution, Solution):
        raise TypeError(f"{solution!r:.80} is not a Solution")
    if not solution.history:
        raise ValueError(f"this run of {solution.method} has no history: run it with record=True")
    return solution.history


def with_fixed_states(solution: Solution) -> list[Step]:
    """The history, if each step's arrays refer to the solution's own states."""
    history = history_of(solution)
    if solution.implicit:
        raise ValueError(
            "a search of an ImplicitMDP finds its states as it goes, so its steps share no picture; "
            'plot_convergence(..., y="change") works'
        )
    return history


def round_name(solution: Solution) -> str:
    """What `Step.sweeps` counts."""
    if solution.episodes:
        return "episode"
    if "RTDP" in solution.method:
        return "trial"
    return "round" if solution.method == "policy iteration" and _alternates(solution.history) else "sweep"


def _alternates(history: list[Step]) -> bool:
    return sum(step.phase == "evaluation" for step in history) <= 1 + sum(
        step.phase == "improvement" for step in history
    )


def scene_at(solution: Solution, step: Step, *, greedy: bool = False) -> Scene:
    """A step with its own policy, or with every action that is greedy for its values."""
    searches = round_name(solution) in ("trial", "episode")
    unvisited = (step.backup_counts == 0) & ~solution.mdp.terminal if searches else None
    scene = Scene(
        solution.mdp,
        solution.gamma,
        step.values,
        step.policy,
        backup_counts=step.backup_counts,
        blank=unvisited,
        known_q_values=step.q_values,
    )
    knows_q_values = step.q_values is not None or not solution.mdp.stand_in
    return replace(scene, policy=None, tie=solution.tol) if greedy and knows_q_values else scene


def true_values(solution: Solution) -> Floats:
    """What the run was after, found afresh and more precisely, since it may have stopped short."""
    if solution.horizon is not None:
        return solution.values
    mdp, gamma, tol = solution.mdp, solution.gamma, min(solution.tol, 1e-6) / 100
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PrecisionWarning)  # The user never asked for this precision.
        if solution.is_evaluation:
            return gym_dp.planning.evaluate_policy(mdp, solution.policy, gamma=gamma, tol=tol).values
        return gym_dp.planning.solve(mdp, gamma=gamma, tol=tol).values


def distances(values: Floats, truth: Floats) -> Floats:
    """|values - truth|, where -inf is no distance from -inf."""
    return np.asarray(np.abs(difference(values, truth)))
