"""One episode, a move at a time."""

from __future__ import annotations

from collections import deque
from functools import cached_property
from numbers import Integral
from typing import Any

from gym_dp.envs.tabular import TabularEnv
from gym_dp.model.errors import ModelError
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.simulation.agents import as_function, horizon_of
from gym_dp.simulation.rollout import episode_limit
from gym_dp.view.scene import Walk
from gym_dp.view.subject import Subject

LONGEST_TRAIL = 4000


class Episode:
    """It steps the user's own environment, wrappers and all, so the agent sees what it always sees."""

    def __init__(self, subject: Subject, seed: int | None, start: int | None = None) -> None:
        self.subject = subject
        env, agent = subject.env, subject.agent
        self._act = as_function(agent, env, seed=seed)
        limit = episode_limit(env, agent)
        self.limit = min(limit, horizon_of(agent) or limit)
        self._observation, _ = env.reset(seed=seed, options=None if start is None else {"state": start})
        self.trail: deque[int] = deque(maxlen=LONGEST_TRAIL)
        self._note_state()
        self.first_state = self.state
        self.steps = 0
        self.action: int | None = None
        self.reward = self.discounted_return = 0.0
        self.terminated = self.over = False
        self.progress = 1.0
        """How much of the last move has been shown."""

    @property
    def state(self) -> int | None:
        return self.trail[-1] if self.trail else None

    @property
    def walk(self) -> Walk | None:
        return Walk(list(self.trail), self.action, self.progress) if self.trail else None

    @cached_property
    def frame(self) -> Any:
        """The environment's own picture of this moment."""
        return self.subject.env.unwrapped.render()

    def move(self, chosen: int | None = None) -> None:
        """Take the agent's action, or the one with this number."""
        if self.over:
            return
        if chosen is None:
            action = self._act(self._observation, self.steps)
        else:
            action = chosen if self.subject.mdp is None else action_for_step(self.subject.mdp, chosen)
        self._observation, reward, terminated, truncated, _ = self.subject.env.step(action)
        self.action = int(action) if isinstance(action, Integral) else chosen
        self.reward = float(reward)
        self.discounted_return += self.subject.gamma**self.steps * self.reward
        self.steps += 1
        self.terminated = bool(terminated)
        self.over = bool(terminated or truncated or self.steps >= self.limit)
        self.progress = 0.0
        self.__dict__.pop("frame", None)
        self._note_state()

    def _note_state(self) -> None:
        mdp, inner = self.subject.mdp, self.subject.env.unwrapped
        if isinstance(inner, TabularEnv) and inner.s is not None:
            self.trail.append(inner.s)
        elif mdp is not None:
            try:
                self.trail.append(state_of(mdp, self._observation))
            except ModelError:  # A last observation, such as a bust hand, need not be a state of the model.
                self.trail.extend(list(self.trail)[-1:])
