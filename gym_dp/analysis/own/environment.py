"""The environment that a user's own function is given."""

from __future__ import annotations

from bisect import bisect_right
from typing import Any

import gymnasium as gym

from gym_dp.adapters.from_env import as_mdp, is_environment, step_limit
from gym_dp.adapters.model_owner import model_owner, ready_model
from gym_dp.adapters.outline import outline
from gym_dp.model.errors import ModelError
from gym_dp.model.limits import default_step_limit
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.sampling import sample_start, sampler_of, step_table


class ModelEnv(gym.Env[Any, Any]):
    """Steps through a model by its numbers. Other attributes, such as a lake's `desc`, are the original's."""

    def __init__(self, mdp: MDP, table: Any = None, original: Any = None, limit: int | None = None) -> None:
        self.mdp, self.gamma, self.P = mdp, mdp.gamma, mdp.P if table is None else table
        self.nS, self.nA, self.initial_state_distrib = mdp.n_states, mdp.n_actions, mdp.start
        self.observation_space = gym.spaces.Discrete(mdp.n_states)
        self.action_space = gym.spaces.Discrete(mdp.n_actions)
        self.max_steps = limit or default_step_limit(mdp)
        self.s = self._steps = 0
        self._original = original

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.s, self._steps = sample_start(sampler_of(self.mdp).starts, self.np_random.random()), 0
        return self.s, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self.nA:
            raise ValueError(f"there is no action {action!r}: they are 0 to {self.nA - 1}")
        edges, outcomes = step_table(sampler_of(self.mdp), self.s, int(action))
        self.s, reward, terminated = outcomes[bisect_right(edges, self.np_random.random())]
        self._steps += 1
        return self.s, reward, terminated, not terminated and self._steps >= self.max_steps, {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self._original, name):
            raise _no_attribute(name)
        return getattr(self._original, name)


class Recorded(gym.wrappers.RecordEpisodeStatistics[Any, Any]):
    """Keeps the return and the length of every episode, and shows `P` without `unwrapped`."""

    def __init__(self, env: gym.Env[Any, Any], why_no_model: str = "") -> None:
        super().__init__(env, buffer_length=2**31 - 1, stats_key="recorded episode")
        self._why_no_model = why_no_model

    def __getattr__(self, name: str) -> Any:
        if name == "P" and self._why_no_model:
            raise AttributeError(self._why_no_model)
        if name.startswith("_") or name == "env":
            raise _no_attribute(name)
        return getattr(self.unwrapped, name)


def _no_attribute(name: str) -> AttributeError:
    return AttributeError(
        f"env has no attribute {name!r}. It has P, observation_space.n, action_space.n, reset and step"
    )


def model_or_outline(source: Any, gamma: float | None) -> tuple[Outline, str]:
    """The source's model; or else only its states and actions, and why."""
    try:
        return as_mdp(source).replace(gamma=gamma), ""
    except ModelError as error:
        if not isinstance(source, gym.Env):
            raise
        return outline(source).replace(gamma=gamma), str(error)


def environment_for(source: Any, gamma: float | None, seed: int) -> tuple[Recorded, Outline]:
    mdp, why_no_model = model_or_outline(source, gamma)
    if why_no_model:
        env = Recorded(source, why_no_model)
    else:
        owner: Any = model_owner(source) if is_environment(source) else None
        # An environment's own table has repeated outcomes that the model merges, and that a slip may trip on.
        has_own = owner is not None and ready_model(owner) is None and mdp.state_labels is None
        table = owner.P if has_own and len(owner.P) == mdp.n_states else None
        env = Recorded(ModelEnv(mdp.known(), table, owner, step_limit(source)))
    env.reset(seed=seed)
    env.action_space.seed(seed)
    return env, mdp
