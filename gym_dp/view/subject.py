"""What is being watched: an environment, its model if it has one, and an agent with what it knows."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym

import gym_dp.planning
from gym_dp.envs.tabular import TabularEnv
from gym_dp.model.errors import ModelError
from gym_dp.model.from_env import as_mdp
from gym_dp.model.mdp import MDP, checked_gamma
from gym_dp.model.policies import policy_array
from gym_dp.planning.solution import Solution
from gym_dp.simulation.agents import Agent, as_function, is_table
from gym_dp.simulation.outline import outline
from gym_dp.view.scene import Scene


@dataclass(frozen=True)
class Subject:
    env: gym.Env[Any, Any]
    mdp: MDP | None
    """What to draw. Without one, there are only the environment's own frames."""
    gamma: float
    title: str
    plannable: bool
    """Whether `mdp` describes `env` as it is wrapped."""
    agent: Agent = None
    scene: Scene | None = None
    caption: str = "Optimal policy"

    @property
    def has_own_frames(self) -> bool:
        inner = self.env.unwrapped
        return type(inner).render is not TabularEnv.render and "rgb_array" in inner.metadata.get(
            "render_modes", ()
        )

    def solved(self, progress: bool | None = None) -> Subject:
        """With the optimal policy as its agent."""
        assert self.mdp is not None
        solution = gym_dp.planning.solve(self.mdp, gamma=self.gamma, progress=progress)
        return replace(self, agent=solution, scene=Scene.of(solution), caption="Optimal policy")

    def with_agent(self, agent: Agent) -> Subject:
        as_function(agent, self.env)  # Refuses what is no agent, before a window opens.
        mine = replace(self, agent=agent, caption="Your agent")
        if self.mdp is None:
            return mine
        if isinstance(agent, Solution):
            caption = f"Policy from {agent.method}"
            return replace(mine, scene=Scene.of(agent), caption=caption)
        scene = Scene(self.mdp, self.gamma)
        if is_table(agent) and self.plannable:
            scene = replace(scene, policy=policy_array(self.mdp, agent))
            with suppress(ValueError):  # A policy can be played even if it is illegal or has no finite value.
                scene = Scene.of(gym_dp.planning.evaluate_policy(self.mdp, agent, gamma=self.gamma))
        return replace(mine, scene=scene)


def subject_of(source: Any, agent: Agent, gamma: float | None, *, learns: bool) -> Subject:
    """A model that does not describe the environment is an error only if something must plan with it."""
    mdp: MDP | None
    try:
        mdp, plannable = as_mdp(source), True
    except ModelError:
        if not isinstance(source, gym.Env) or (agent is None and not learns):
            raise
        inner, plannable = getattr(source.unwrapped, "mdp", None), False
        mdp = inner if isinstance(inner, MDP) else agent.mdp if isinstance(agent, Solution) else None
        mdp = mdp or (outline(source) if learns else None)
    if isinstance(agent, Solution) and mdp is not None:
        sizes = [(model.n_states, model.n_actions) for model in (agent.mdp, mdp)]
        if sizes[0] != sizes[1]:
            raise ValueError(
                "the solution is for {} states and {} actions, but this model has {} and {}".format(
                    *sizes[0], *sizes[1]
                )
            )
    if gamma is None:
        gamma = agent.gamma if isinstance(agent, Solution) else getattr(mdp, "gamma", 1.0)
    env = source if isinstance(source, gym.Env) else TabularEnv(mdp or source)
    if env.render_mode == "human" and not isinstance(env.unwrapped, TabularEnv):
        # Drawn off screen, it might keep a surface that it would later take for its window.
        with suppress(TypeError):
            env = copy.deepcopy(env)
    title = env.spec.id if env.spec else type(env.unwrapped).__name__ if env is source else "Your model"
    return Subject(env, mdp, checked_gamma(gamma), title, plannable)


@contextmanager
def rendering_for_us(subject: Subject) -> Iterator[None]:
    """While it is watched, an environment hands over its frames and opens no window of its own."""
    inner = subject.env.unwrapped
    before, inner.render_mode = inner.render_mode, "rgb_array" if subject.has_own_frames else None
    try:
        yield
    finally:
        inner.render_mode = before
