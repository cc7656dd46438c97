"""The planning phase: a planner or a learner at work, and the scene of its present step."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import gym_dp.planning
from gym_dp.adapters.copies import copy_of
from gym_dp.adapters.outline import outline
from gym_dp.analysis.own.calling import own_line
from gym_dp.engine.driver.listeners import Move, Step
from gym_dp.engine.options import DEFAULT_TOL
from gym_dp.engine.solution import Solution
from gym_dp.model.mdp import MDP
from gym_dp.model.signatures import signature_of
from gym_dp.view.pictures.scene import Scene, Walk, objective_in
from gym_dp.view.window.playback.planners import Variant
from gym_dp.view.window.playback.subject import Subject
from gym_dp.view.window.playback.timeline import Timeline

LEARNERS_TRAIL = 8
ROUGH_TOL = 1e-3


class Planning:
    """A planner at work on one model. A learner's `source` is an environment, which it never touches."""

    def __init__(self, variant: Variant, source: Any, subject: Subject, every: str, seed: int) -> None:
        assert subject.mdp is not None
        self.variant, self.mdp, self.title = variant, subject.mdp, variant.title
        self.usual: tuple[float, float] | None = None
        """The range of the values that the run is heading for, which fixes its colours."""
        self.objective = objective_in(variant.options)
        self.progress = 1.0
        """How much of a learner's latest move has been shown."""
        # Rewinding may run the planner again, and with the same seed it meets the same steps.
        options: dict[str, Any] = {"seed": seed, "every": every, **variant.options}
        options |= {"gamma": self.mdp.gamma, "progress": False, "callback": None}
        options |= {"every": every} if every == "backup" or options["every"] == "backup" else {}
        averages = variant.options.get("criterion") == "average"
        if averages or (variant.learns and outline(source).gamma == self.mdp.gamma):
            del options["gamma"]  # The average reward has no use for it.
        if variant.options.get("limits"):  # A linear program has no steps to show.
            options = {name: options[name] for name in options if name in ("gamma", *variant.options)}
        elif variant.function in gym_dp.planning.PLANNERS.values():
            options.setdefault("threads", 1)  # It leaves a core to draw with, and makes runs repeatable.
        parameters = signature_of(variant.function).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            options = {name: options[name] for name in options if name in (*parameters, *variant.options)}
        theirs = variant.options.get("callback") or (lambda _: False)

        def plan(callback: Callable[[Step], bool]) -> Solution:
            def listen(step: Step) -> object:
                if step.index == 0 and self.usual is None and not self.objective:
                    self.usual = _final_range(subject, step.policy if variant.evaluates else None)
                return callback(step) or theirs(step)

            fresh = source if isinstance(source, MDP) else copy_of(source)
            return variant.function(
                fresh, **options | ({"callback": listen} if "callback" in options else {})
            )

        self.timeline = Timeline(plan, may_hang=variant.is_own)
        self._shown: tuple[object, Scene] = None, Scene(self.mdp)

    @property
    def learns(self) -> bool:
        return self.variant.learns or "episode" in self.timeline.phases

    @property
    def round_phase(self) -> str:
        """The phase of the steps that `Step.sweeps` counts."""
        if self.learns:
            return "episode"
        searches = self.variant.function is gym_dp.planning.rtdp or "trial" in self.timeline.phases
        return "trial" if searches else "sweep"

    @property
    def alternates(self) -> bool:
        """Whether evaluation and improvement take turns."""
        return (
            self.variant.function is gym_dp.planning.policy_iteration or "improvement" in self.timeline.phases
        )

    @property
    def place(self) -> float:
        """How many rounds are over; infinitely many at the end."""
        timeline = self.timeline
        if timeline.solution is not None:
            return math.inf
        return timeline.awaited_round or getattr(timeline.step, "sweeps", 0)

    @property
    def failure(self) -> str:
        """What the planner raised, and on which line of the user's."""
        if (error := self.timeline.error) is None:
            return ""
        line = own_line(traceback.extract_tb(error.__traceback__))
        return f"{type(error).__name__}: {error}\n{line}" if line else str(error)

    @property
    def move(self) -> Move | None:
        step = self.timeline.step
        return None if step is None or self.timeline.solution is not None else step.move

    @property
    def walk(self) -> Walk | None:
        """The last few moves of a learner's episode."""
        if (move := self.move) is None:
            return None
        earlier = takewhile(lambda step: step.phase == "backup", self.timeline.before(LEARNERS_TRAIL))
        trail = [step.move.state for step in earlier if step.move is not None][::-1]
        # A last observation, such as a bust hand, need not be a state.
        arrival = move.next_state if 0 <= move.next_state < self.mdp.n_states else move.state
        return Walk([*trail, move.state, arrival], move.action, self.progress)

    @property
    def returns(self) -> list[tuple[int, float]]:
        """The learning curve so far: each episode's number and its return."""
        curve = getattr(self.timeline.solution, "learning_curve", None)
        return self.timeline.returns if curve is None else list(enumerate(curve.tolist(), 1))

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
        evaluates = self.variant.evaluates or self.alternates or "evaluation" in self.timeline.phases
        # Where the policy is a thing of its own, arrows that were merely greedy would hide it.
        tie = None if evaluates or self.learns or step.policy.ndim == 2 else DEFAULT_TOL
        scene = Scene.at_step(
            self.mdp, step, tie, searches=self.round_phase != "sweep", objective=self.objective
        )
        return replace(scene, is_evaluation=evaluates and step.phase != "improvement")


def _final_range(subject: Subject, policy: Any) -> tuple[float, float] | None:
    """Of the policy's values, or else of the optimal ones. None if there is no model, or no such values."""
    if subject.plannable and isinstance(mdp := subject.mdp, MDP):
        with suppress(ValueError):  # If it matters, the planner will say so itself.
            if policy is not None:
                final = gym_dp.planning.evaluate_policy(mdp, policy, tol=ROUGH_TOL, progress=False)
            else:
                final = subject.best or gym_dp.planning.solve(mdp, tol=ROUGH_TOL, progress=False)
            return Scene.of(final).showing("values").scale.ends
    return None
