"""What is being watched: an environment, its model if it has one, and an agent with what it knows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np

import gym_dp.planning
from gym_dp.adapters.from_env import as_mdp, step_limit
from gym_dp.adapters.outline import outline
from gym_dp.engine.solution import Solution
from gym_dp.envs.tabular import TabularEnv
from gym_dp.model.agents import Agent, asking, is_asked
from gym_dp.model.errors import ModelError
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline, checked_gamma
from gym_dp.model.per_state import number_of
from gym_dp.model.policies import read_policy
from gym_dp.planning.rtdp_agent import RTDPAgent
from gym_dp.simulation.agents import as_function, is_table
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.window.playback.matching import in_order_of
from gym_dp.view.window.playback.rendering import off_screen


@dataclass(frozen=True)
class Subject:
    env: gym.Env[Any, Any]
    mdp: Outline | None
    """What to draw. Without one, there are only the environment's own frames."""
    gamma: float
    title: str
    plannable: bool
    """Whether `mdp` describes `env` as it is wrapped."""
    agent: Agent = None
    scene: Scene | None = None
    caption: str = ""
    brought: bool = False
    """Whether the agent is the user's own."""
    best: Solution | None = None
    """The optimal solution, if it has been worked out."""

    @property
    def is_numbered_alike(self) -> bool:
        """Whether a learner that steps `env` numbers its states as `mdp` does."""
        return self.mdp is not None and isinstance(self.env.observation_space, gym.spaces.Discrete)

    @property
    def event_rate(self) -> float | None:
        """Of a model in continuous time, whose gamma is only that of one tick."""
        return self.mdp.event_rate if isinstance(self.mdp, MDP) else None

    def at_gamma(self, gamma: float) -> Subject:
        """Where the rewards depend on the discount, the agent then plays in the changed model."""
        mdp, env = self.mdp and self.mdp.replace(gamma=gamma), self.env
        if (
            mdp
            and self.mdp
            and self.plannable
            and not np.array_equal(mdp.known().rows.reward, self.mdp.known().rows.reward)
        ):
            env = TabularEnv(mdp, max_steps=step_limit(env))
        return replace(self, env=env, mdp=mdp, gamma=gamma, best=None)

    def solved(self, progress: bool | None = None) -> Subject:
        """With the optimal policy as its agent."""
        assert self.mdp is not None
        best = gym_dp.planning.solve(self.mdp, gamma=self.gamma, progress=progress)
        return replace(
            self, agent=best, scene=Scene.of(best), caption="Optimal policy", brought=False, best=best
        )

    def with_agent(self, agent: Agent) -> Subject:
        as_function(agent, self.env)  # Refuses what is no agent, before a window opens.
        caption = f"Solution by {agent.method}" if isinstance(agent, Solution) else "Your agent"
        scene = None if self.mdp is None else self._knowledge_of(agent, self.mdp)
        return replace(self, agent=agent, scene=scene, caption=caption, brought=True)

    def _knowledge_of(self, agent: Agent, mdp: Outline) -> Scene:
        if isinstance(agent, Solution):
            return Scene.of(agent)
        if not (is_table(agent) and self.plannable):
            return Scene(mdp)
        policy = read_policy(mdp, agent)
        with suppress(ValueError):  # A policy can be played even if it is illegal or has no finite value.
            return Scene.of(gym_dp.planning.evaluate_policy(mdp, policy, gamma=self.gamma))
        return Scene(mdp, policy=policy)


def subject_of(source: Any, agent: Agent, gamma: float | None, *, plans_first: bool) -> Subject:
    """Make sense of the arguments of `watch`. With no agent, and no planner to show first, it solves."""
    if isinstance(source, Solution) and agent is None:
        if not isinstance(source.mdp, MDP):
            raise TypeError(
                "this solution has no model to play in, so give its environment: watch(env, solution)"
            )
        source, agent = source.mdp, source
    if isinstance(source, gym.Env):
        source = off_screen(source)
    explored_only = isinstance(agent, Solution) and agent.implicit
    if explored_only and isinstance(source, gym.Env):
        agent = agent.act
    elif explored_only:
        source, agent = agent.mdp, replace(agent, implicit=False)
    elif isinstance(source, ImplicitMDP):
        raise TypeError("an ImplicitMDP has no picture until it is searched: watch the result of dp.rtdp")
    mdp, plannable = _model_of(source, agent, plans_first)
    known = agent.solution() if isinstance(agent, RTDPAgent) else agent
    if isinstance(known, Solution):
        if gamma is not None and gamma != known.gamma:
            raise ValueError(f"gamma is {gamma!r}, but the agent's values are for gamma {known.gamma:g}")
        gamma = known.gamma
    gamma = checked_gamma(getattr(mdp, "gamma", 1.0) if gamma is None else gamma)
    if isinstance(known, Solution) and mdp is not None and not known.implicit:
        matched = in_order_of(mdp, known)
        if agent is known:
            agent = matched
        elif matched is not known:
            raise ValueError(
                "this agent numbers the states or actions in another order; make one for this model"
            )

    if isinstance(source, gym.Env):
        inner = source.unwrapped
        env, title = source, inner.spec.id if inner.spec else type(inner).__name__
    else:
        env, title = TabularEnv(mdp or source), "Your model"
        if mdp is not None and is_asked(agent) and not _is_ours(agent):
            agent = _by_label(mdp, agent) if isinstance(source, Outline | Mapping | Sequence) else agent
    subject = Subject(env, mdp, gamma, title, plannable and not explored_only).at_gamma(gamma)
    if agent is not None:
        return subject.with_agent(agent)
    return subject if plans_first else subject.solved()


def _is_ours(agent: Agent) -> bool:
    """Such an agent, and its `act`, go by the numbers that `TabularEnv` shows."""
    return isinstance(getattr(agent, "__self__", agent), Solution | RTDPAgent)


def _by_label(mdp: Outline, agent: Agent) -> Callable[[int], int]:
    """An agent that gets and gives labels, as one for `TabularEnv`. It is asked only about what it meets."""
    ask = asking(agent)

    def act(state: int) -> int:
        answer = ask(mdp.state_names.label(state))
        try:
            action = number_of(mdp.action_names, answer)
        except ModelError as error:
            raise ValueError(f"the agent's action in state {mdp.state_names.show(state)}: {error}") from None
        if mdp.action_names.has(answer) and action not in (legal := mdp.legal_actions(state)):
            allowed = ", ".join(map(mdp.action_names.show, legal[:12]))
            raise ValueError(
                f"the agent takes action {mdp.action_names.show(action)} in state "
                f"{mdp.state_names.show(state)}, where it is illegal; that state allows {allowed}"
            )
        return action

    return act


def _model_of(source: Any, agent: Agent, plans_first: bool) -> tuple[Outline | None, bool]:
    """The model to draw, and whether it can be planned with. An agent or a learner can do without."""
    if isinstance(agent, Solution) and agent.mdp.observation_numbering is not None:
        # It came from raw observations, and numbers them in its own way.
        return agent.mdp, source is agent.mdp and isinstance(agent.mdp, MDP)
    try:
        return as_mdp(source), True
    except ModelError:
        if not isinstance(source, gym.Env) or (agent is None and not plans_first):
            raise
    if plans_first:
        return outline(source), False
    inner = source.unwrapped
    if isinstance(agent, Solution):
        # Wrappers that spoil the model may still leave its labels, by which the solution must be matched.
        labelled = isinstance(inner, TabularEnv) and source.observation_space == inner.observation_space
        reordered = labelled and in_order_of(outline(source), agent) is not agent
        return outline(source) if reordered else agent.mdp, False
    return inner.mdp if isinstance(inner, TabularEnv) else None, False
