"""The planning phase: which planner runs, and the scene of its present step."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import gym_dp.learning
import gym_dp.planning
from gym_dp.adapters.copies import copy_of
from gym_dp.engine import uniform_policy
from gym_dp.engine.driver.listeners import Step
from gym_dp.engine.options import DEFAULT_TOL
from gym_dp.engine.solution import Solution
from gym_dp.model.labels import suggestion
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.signatures import signature_of
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.window.playback.timeline import Timeline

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

TITLES = {
    "": "Your planner",
    "<lambda>": "Your planner",
    "async_value_iteration": "Asynchronous value iteration",
    "dyna_q": "Dyna-Q",
    "evaluate_policy": "Policy evaluation",
    "evaluate_uniform_policy": "Evaluating the uniform policy",
    "expected_sarsa": "Expected SARSA",
    "mc_control": "Monte Carlo control",
    "mc_prediction": "Monte Carlo prediction",
    "q_learning": "Q-learning",
    "rtdp": "RTDP",
    "sarsa": "SARSA",
    "td_prediction": "TD prediction",
}
"""Where a function's name does not read well as it is."""


def evaluate_uniform_policy(source: Any, **options: Any) -> Solution:
    """Figure 4.1 of the book."""
    uniform = uniform_policy(source)
    return gym_dp.planning.evaluate_policy(source, uniform, method="two-array", **options)


def planner_named(planner: str | Planner) -> Planner:
    if planner is gym_dp.planning.evaluate_policy:
        return evaluate_uniform_policy
    if callable(planner):
        return planner
    known: dict[str, Planner] = {**gym_dp.planning.PLANNERS, **gym_dp.learning.LEARNERS}
    known["evaluate_policy"] = evaluate_uniform_policy
    if (name := str(planner).replace("-", "_")) not in known:
        hint = suggestion(name, list(known)) or f"; try {', '.join(known)}"
        raise ValueError(f"there is no planner {planner!r}{hint}")
    return known[name]


def _bare(planner: Planner) -> Planner:
    return _bare(planner.func) if isinstance(planner, partial) else planner


def is_learner(planner: Planner) -> bool:
    return _bare(planner) in gym_dp.learning.LEARNERS.values()


class Planning:
    """A planner at work on one model. A learner's `source` is an environment, which it never touches."""

    def __init__(self, planner: Planner, source: Any, mdp: Outline, every: str, seed: int) -> None:
        self.function, self.mdp = _bare(planner), mdp
        name = getattr(self.function, "__name__", "")
        self.title = TITLES.get(name, name.replace("_", " ").strip().capitalize())
        # Rewinding may run the planner again, and with the same seed it meets the same steps.
        options: dict[str, Any] = {"seed": seed, "every": every, **getattr(planner, "keywords", {})}
        options |= {"gamma": mdp.gamma, "progress": False} | ({"every": every} if every == "backup" else {})
        if self.function in gym_dp.planning.PLANNERS.values():
            options.setdefault("threads", 1)  # It leaves a core to draw with, and makes runs repeatable.
        parameters = signature_of(planner).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            options = {name: value for name, value in options.items() if name in parameters}
        theirs = options.pop("callback", None) or (lambda _: False)

        def plan(callback: Callable[[Step], bool]) -> Solution:
            fresh = source if isinstance(source, MDP) else copy_of(source)
            return planner(fresh, callback=lambda step: callback(step) or theirs(step), **options)

        self.timeline = Timeline(plan)
        self._shown: tuple[object, Scene] = None, Scene(mdp)

    @property
    def round_phase(self) -> str:
        """The phase of the steps that `Step.sweeps` counts."""
        if is_learner(self.function) or "episode" in self.timeline.phases:
            return "episode"
        return (
            "trial" if self.function is gym_dp.planning.rtdp or "trial" in self.timeline.phases else "sweep"
        )

    @property
    def alternates(self) -> bool:
        """Whether evaluation and improvement take turns."""
        return self.function is gym_dp.planning.policy_iteration or "improvement" in self.timeline.phases

    @property
    def scene(self) -> Scene:
        """The same object for as long as the same step is on show."""
        solution, step = self.timeline.solution, self.timeline.step
        if solution is not None:
            if solution is not self._shown[0]:
                self._shown = solution, Scene.of(solution)
        elif step is not None and (shown := (step, self.timeline.phases)) != self._shown[0]:
            self._shown = shown, self._scene_of(step)
        return self._shown[1]

    def _scene_of(self, step: Step) -> Scene:
        # Where the policy is a thing of its own, arrows that were merely greedy would hide it.
        has_own_policy = (
            self.alternates
            or self.function in (gym_dp.planning.evaluate_policy, evaluate_uniform_policy)
            or "evaluation" in self.timeline.phases
            or self.round_phase == "episode"
            or step.policy.ndim == 2
        )
        tie = None if has_own_policy else DEFAULT_TOL
        return Scene.at_step(self.mdp, step, tie, searches=self.round_phase != "sweep")
