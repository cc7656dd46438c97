"""The planning phase: which planner runs, and the scene of its present step."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

import gym_dp.learning
import gym_dp.planning
from gym_dp.model.labels import suggestion
from gym_dp.model.mdp import MDP
from gym_dp.planning.options import DEFAULT_TOL
from gym_dp.planning.solution import Solution
from gym_dp.planning.steps import Step
from gym_dp.view.scene import Scene
from gym_dp.view.timeline import Timeline

Planner: TypeAlias = Callable[..., Solution]

TOUR = (
    "value_iteration",
    "policy_iteration",
    "evaluate_policy",
    "async_value_iteration",
    "prioritized_sweeping",
    "rtdp",
)
"""The planners that one key goes through."""


def evaluate_uniform_policy(source: Any, **options: Any) -> Solution:
    """Figure 4.1 of the book."""
    uniform = gym_dp.planning.uniform_policy(source)
    return gym_dp.planning.evaluate_policy(source, uniform, method="two-array", **options)


def planner_named(planner: str | Planner) -> Planner:
    if callable(planner):
        return planner
    known: dict[str, Planner] = {**gym_dp.planning.PLANNERS, **gym_dp.learning.LEARNERS}
    known["evaluate_policy"] = evaluate_uniform_policy
    if (name := str(planner).replace("-", "_")) not in known:
        raise ValueError(
            f"there is no planner {planner!r}{suggestion(name, list(known))} Known: {', '.join(known)}"
        )
    return known[name]


def _bare(planner: Planner) -> Planner:
    return _bare(planner.func) if isinstance(planner, partial) else planner


def _fresh(source: Any) -> Any:
    """A learner that steps an environment gets one of its own, each time."""
    return source if isinstance(source, MDP) else copy.deepcopy(source)


class Planning:
    """A planner at work on one model. What a `partial` has already fixed is left as it is."""

    def __init__(self, planner: Planner, source: Any, mdp: MDP, gamma: float, every: str, seed: int) -> None:
        self.planner, self.mdp, self.gamma, self.every = planner, mdp, gamma, every
        self.name = getattr(_bare(planner), "__name__", "planner")
        parameters = inspect.signature(planner).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        options: dict[str, Any] = {"gamma": gamma, "every": every, "progress": False}
        if "seed" not in getattr(planner, "keywords", ()):
            options["seed"] = seed  # Rewinding may run the planner again, and must meet the same steps.
        options = {name: value for name, value in options.items() if takes_any or name in parameters}
        self.timeline = Timeline(lambda callback: planner(_fresh(source), callback=callback, **options))
        self.phases: set[str] = set()
        """The kinds of step that have been on show."""
        self._shown: tuple[object, Scene] = None, Scene(mdp, gamma)

    @property
    def title(self) -> str:
        special = {"rtdp": "RTDP", "sarsa": "SARSA", "q_learning": "Q-learning", "dyna_q": "Dyna-Q"}
        special["evaluate_uniform_policy"] = "Evaluating the uniform policy"
        return special.get(self.name, self.name.replace("_", " ").capitalize())

    @property
    def scene(self) -> Scene:
        """The same object for as long as the same step is on show."""
        solution, step = self.timeline.solution, self.timeline.step
        if (shown := solution or step) is not None and shown is not self._shown[0]:
            self.phases |= set() if step is None else {step.phase}
            if solution is not None:
                self._shown = shown, Scene.of(solution)
            elif step is not None:
                self._shown = shown, self._scene_of(step)
        return self._shown[1]

    def _scene_of(self, step: Step) -> Scene:
        scene = Scene(self.mdp, self.gamma, step.values, step.policy, None, step.backup_counts)
        scene = replace(scene, known_q_values=step.q_values)
        learns = _bare(self.planner).__module__.startswith("gym_dp.learning") or self.mdp.stand_in
        if learns or self.name == "rtdp" or "trial" in self.phases:
            scene = replace(scene, blank=np.equal(step.backup_counts, 0) & ~self.mdp.terminal)
        # Where the policy is a thing of its own, arrows that were merely greedy would hide it.
        holds_policy = (
            self.name == "policy_iteration" or "evaluat" in self.name or "evaluation" in self.phases
        )
        return scene if learns or holds_policy else replace(scene, tie=DEFAULT_TOL)
