"""The two sources of a learner's experience: a trusted model, compiled, or the environment's own `step`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from types import FunctionType
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp.learning.learner import (
    ACTION,
    EPISODE,
    STATE,
    UNDECIDED,
    Learner,
    Transition,
    begin_episode,
    move_on,
)
from gym_dp.learning.rule import Rule
from gym_dp.learning.trust import masks_of
from gym_dp.model.from_env import Source
from gym_dp.model.jit import kernel
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Flags
from gym_dp.model.sampling import Sampler, sample_start, sample_step, sampler_of, starts_from
from gym_dp.model.start import start_distribution
from gym_dp.planning.solution import Solution
from gym_dp.simulation.agents import Agent, as_function, is_table
from gym_dp.simulation.draws import can_step, draw
from gym_dp.simulation.observer import Observer
from gym_dp.simulation.outline import as_observed
from gym_dp.simulation.tabulate import action_number, as_probabilities, refuse_random_agent, tabulate

learn: Callable[[Learner, Any, Transition], int]  # Each rule's copy of `_run_on_model` has its own.


def _run_on_model(learner: Learner, memory: Any, model: Sampler, limit: int, steps: int, until: int) -> None:
    now = learner.now
    for _ in range(steps):
        if now[ACTION] == UNDECIDED:
            begin_episode(learner, sample_start(model.starts, draw(learner.draws)))
        state, action = int(now[STATE]), int(now[ACTION])
        next_state, reward, terminated = sample_step(model, state, action, draw(learner.draws))
        truncated = learner.lengths[now[EPISODE]] + 1 >= limit
        step = Transition(state, action, reward, next_state, terminated, truncated)
        move_on(learner, step, learn(learner, memory, step))  # noqa: F821
        if now[EPISODE] == until or not can_step(learner.draws):
            return


@functools.cache
def _kernel_for(rule: Callable[..., int]) -> Callable[..., None]:
    """`_run_on_model` with one rule built in. Numba's cache would miss if the rule were an argument."""
    loop = FunctionType(_run_on_model.__code__, globals() | {"learn": rule})
    loop.__qualname__ = rule.__name__
    return kernel(loop)


class FromModel:
    """Experience drawn from a model."""

    def __init__(self, source: Source, mdp: MDP, limit: int, exploring_starts: bool) -> None:
        self.legal = masks_of(source, mdp)
        self._source, self._mdp, self._limit, self._model = source, mdp, limit, sampler_of(mdp)
        if exploring_starts:
            anywhere = start_distribution(None, mdp.state_names, mdp.terminal)
            self._model = self._model._replace(starts=starts_from(anywhere))

    @property
    def terminal(self) -> Flags:
        return self._mdp.terminal

    def follow(self, agent: Agent) -> Any:
        """The (S, A) probabilities of a policy that is to be evaluated."""
        return as_probabilities(self._mdp, tabulate(agent, self._mdp, self._source))

    def run(self, rule: Rule, learner: Learner, memory: Any, steps: int, until: int) -> None:
        """Learn for up to so many steps, or until so many episodes are over."""
        _kernel_for(rule.learn)(learner, memory, self._model, self._limit, steps, until)

    def mdp(self) -> MDP:
        return self._mdp


class FromSteps:
    """Experience from `env.reset` and `env.step`. Its methods mean the same as `FromModel`'s."""

    def __init__(
        self, env: gym.Env[Any, Any], outline: MDP, limit: int, exploring_starts: bool, seed: int | None
    ) -> None:
        self._env, self._outline, self._observer = env, outline, Observer(env, outline, limit, seed)
        self.legal = self._observer.legal
        inner = getattr(env.unwrapped, "mdp", None)
        # Only our own environments can be told where to start.
        self._starts = np.flatnonzero(~inner.terminal) if exploring_starts and isinstance(inner, MDP) else ()

    @property
    def terminal(self) -> Flags:
        return self._observer.terminal | self._outline.terminal

    def follow(self, agent: Agent) -> Any:
        outline = self._outline
        if is_table(agent) or (isinstance(agent, Solution) and (agent.policy.ndim == 2 or agent.horizon)):
            return as_probabilities(outline, tabulate(agent, outline, self._env))
        # The agent is asked only about what really turns up; it may know nothing of the rest of the space.
        act, asked = as_function(agent, self._env), np.zeros(outline.n_states, bool)
        probabilities = as_probabilities(outline, self.legal.argmax(axis=1))

        def ask(state: int, observation: Any) -> None:
            action = action_number(outline, state, act(observation, 0))
            if probabilities[state, action] == 0:
                if asked[state]:
                    refuse_random_agent(outline, state)
                probabilities[state] = np.arange(outline.n_actions) == action
            asked[state] = True

        self._observer.on_arrival = ask
        return probabilities

    def run(self, rule: Rule, learner: Learner, memory: Any, steps: int, until: int) -> None:
        now = learner.now
        for _ in range(steps):
            if now[ACTION] == UNDECIDED:
                options = None
                if len(self._starts):
                    options = {"state": int(self._starts[int(draw(learner.draws) * len(self._starts))])}
                begin_episode(learner, self._observer.reset(options))
            action = int(now[ACTION])
            step = Transition(int(now[STATE]), action, *self._observer.step(action))
            move_on(learner, step, rule.learn(learner, memory, step))
            if now[EPISODE] == until or not can_step(learner.draws):
                return

    def mdp(self) -> MDP:
        if not self._outline.stand_in:
            return self._outline
        return replace(as_observed(self._outline, self.legal, self._observer.start), terminal=self.terminal)
