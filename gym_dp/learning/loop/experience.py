"""The two sources of a learner's experience: a trusted model, compiled, or the environment's own `step`."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp.adapters.changing import Change, change_of
from gym_dp.adapters.from_env import Source, claimed_model
from gym_dp.adapters.model_owner import stored_model
from gym_dp.adapters.observer import Observer
from gym_dp.adapters.outline import as_observed
from gym_dp.adapters.truncation import allowing
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import NOT_STARTED
from gym_dp.learning.loop.learner import EPISODE, STATE, STEP, STEPS_LEFT, UNTIL, Learner
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.trust import is_trusted, masks_of, trusted_change
from gym_dp.model.agents import Agent, action_number, refuse_random_agent
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.policies import read_policy, uniform_probabilities
from gym_dp.model.sampling import Sampler, sampler_of, starts_from
from gym_dp.model.start import start_distribution
from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.numerics.draws import draw
from gym_dp.simulation.agents import as_function, is_table


def experience_of(
    source: Source, mdp: Outline, limit: int, exploring_starts: bool, seeds: np.random.Generator | None
) -> FromModel | FromSteps:
    if change := trusted_change(source):
        return FromChangingModel(source, change, mdp, exploring_starts)
    if not isinstance(source, gym.Env) or is_trusted(source, mdp):
        return FromModel(source, mdp.known(), exploring_starts)
    # Only a seed sets a changing environment back to its first model.
    if seeds is None and change_of(source.unwrapped):
        seeds = np.random.default_rng()
    return FromSteps(
        source, mdp, limit, exploring_starts, None if seeds is None else int(seeds.integers(2**31))
    )


def masks_are_advice(source: Source) -> bool:
    """Whether the environment's own masks hide actions of a model that allows every action, as Taxi's do."""
    if not isinstance(source, gym.Env):
        return False
    inner = source.unwrapped
    has_own_masks = callable(getattr(inner, "action_mask", None)) and stored_model(inner) is None
    return has_own_masks and hasattr(inner, "P") and bool(claimed_model(inner).legal.all())


def _for_python(fields: Any) -> Any:
    """A named tuple with its arrays as memory views, which Python indexes in half the time."""
    if isinstance(fields, tuple):
        return type(fields)(*map(_for_python, fields))
    return fields.data if isinstance(fields, np.ndarray) else fields


class FromModel:
    """Experience drawn from a model."""

    def __init__(self, source: Source, mdp: MDP, exploring_starts: bool) -> None:
        self.legal = masks_of(source, mdp)
        self._source, self.simulator = source, _simulator(mdp, exploring_starts)
        self._mdp: Outline = mdp

    @property
    def terminal(self) -> Flags:
        return self._mdp.terminal

    @property
    def known_states(self) -> Flags:
        """Those in which the agent is known to act, and to have the `legal` actions."""
        return ~self._mdp.terminal

    def follow(self, agent: Agent) -> Any:
        """The (S, A) probabilities of a policy that is to be evaluated."""
        return probabilities_of(self._mdp, agent, self._source)

    def run(self, rule: Rule, learner: Learner, memory: Any) -> None:
        """Call the rule's loop once."""
        rule.loop(learner, None, memory)

    def mdp(self) -> Outline:
        return self._mdp


class FromChangingModel(FromModel):
    """Experience drawn from one model, and later from another."""

    def __init__(self, source: Source, change: Change, outline: Outline, exploring_starts: bool) -> None:
        super().__init__(source, change.before, exploring_starts)
        self._mdp, self._steps = outline, change.steps
        self._later = _simulator(change.after, exploring_starts)

    def run(self, rule: Rule, learner: Learner, memory: Any) -> None:
        now = learner.now
        if now[STEP] < self._steps:
            now[STEPS_LEFT] = min(now[STEPS_LEFT], self._steps - now[STEP])
        elif now[STATE] == NOT_STARTED:
            self.simulator = self._later
        elif self.simulator is not self._later:
            now[UNTIL] = now[EPISODE] + 1
        super().run(rule, learner._replace(simulator=self.simulator), memory)


class FromSteps:
    """Experience from `env.reset` and `env.step`. Its methods mean the same as `FromModel`'s."""

    simulator: Any = None

    def __init__(
        self, env: gym.Env[Any, Any], outline: Outline, limit: int, exploring_starts: bool, seed: int | None
    ) -> None:
        self._env, self._outline, self._limit = env, outline, limit
        self._observer = Observer(env, outline, limit, seed)
        self.legal = self._observer.legal
        inner = stored_model(env.unwrapped)
        # Only our own environments can be told where to start.
        self._starts = np.flatnonzero(~inner.terminal) if exploring_starts and inner is not None else ()

    @property
    def terminal(self) -> Flags:
        return self._observer.terminal | self._outline.terminal

    @property
    def known_states(self) -> Flags:
        return self._observer.went_on_in

    def follow(self, agent: Agent) -> Any:
        outline = self._outline
        if is_table(agent) or (isinstance(agent, Solution) and (agent.policy.ndim == 2 or agent.horizon)):
            return probabilities_of(outline, agent, self._env)
        # The agent is asked only about what really turns up; it may know nothing of the rest of the space.
        act, asked = as_function(agent, self._env), np.zeros(outline.n_states, bool)
        probabilities = _one_hot(outline, self.legal.argmax(axis=1))

        def ask(state: int, observation: Any) -> None:
            action = action_number(outline, state, act(observation, 0))
            if probabilities[state, action] == 0:
                if asked[state]:
                    refuse_random_agent(outline, state)
                probabilities[state] = np.arange(outline.n_actions) == action
            asked[state] = True

        self._observer.on_arrival = ask
        return probabilities

    def run(self, rule: Rule, learner: Learner, memory: Any) -> None:
        if len(starts := self._starts):
            self._observer.choose_start = lambda: int(starts[int(draw(learner.draws) * len(starts))])
        with allowing(self._env, self._limit):
            inspect.unwrap(rule.loop)(_for_python(learner), self._observer, memory)

    def mdp(self) -> Outline:
        if isinstance(self._outline, MDP):
            return self._outline
        return replace(as_observed(self._outline, self.legal, self._observer.start), terminal=self.terminal)


def probabilities_of(mdp: Outline, agent: Agent, source: Source) -> Floats:
    policy = uniform_probabilities(mdp) if agent is None else read_policy(mdp, agent, source)
    return np.array(policy, order="C") if policy.ndim == 2 else _one_hot(mdp, policy)


def _simulator(mdp: MDP, exploring_starts: bool) -> Sampler:
    if not exploring_starts:
        return sampler_of(mdp)
    return sampler_of(mdp)._replace(
        starts=starts_from(start_distribution(None, mdp.state_names, mdp.terminal))
    )


def _one_hot(mdp: Outline, actions: Any) -> Floats:
    table = mdp.empty_table(np.float64)
    table[np.arange(mdp.n_states), actions] = 1.0
    return table
