"""One episode, played through `step`."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from gym_dp.adapters.from_env import stated_gamma, step_limit
from gym_dp.adapters.observer import check_discount, pays_for
from gym_dp.adapters.truncation import allowing, limit_with
from gym_dp.engine.solution import Solution
from gym_dp.model.agents import Agent
from gym_dp.model.limits import FEWEST_EPISODIC_STEPS, default_step_limit
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import checked_gamma, counted
from gym_dp.model.seeds import checked_seed
from gym_dp.simulation.agents import as_function, horizon_of


@dataclass(frozen=True, repr=False)
class Rollout:
    """What happened in an episode. `states` has the observations, and one entry more than the others."""

    states: list[Any]
    actions: list[Any]
    rewards: list[float]
    terminated: bool
    gamma: float

    @property
    def truncated(self) -> bool:
        return not self.terminated

    @property
    def steps(self) -> int:
        return len(self.rewards)

    @property
    def total_reward(self) -> float:
        return sum(self.rewards)

    @property
    def discounted_return(self) -> float:
        return sum(self.gamma**step * reward for step, reward in enumerate(self.rewards))

    def __repr__(self) -> str:
        ending = "terminated" if self.terminated else "truncated"
        return f"<Rollout: {ending} after {counted(self.steps, 'step')}, total reward {self.total_reward:g}>"


def rollout(
    env: gym.Env[Any, Any],
    agent: Agent = None,
    *,
    seed: int | None = None,
    max_steps: int | None = None,
    gamma: float | None = None,
    options: dict[str, Any] | None = None,
) -> Rollout:
    """Play one episode. It always ends: at the latest after `max_steps`, or the agent's horizon.

    The agent is a `Solution`, a policy array, a function of the observation, or an object with `act` or
    `predict`; by default it acts at random. `max_steps` replaces the environment's own limit; with neither,
    the limit is ten steps a state (at least 1000). `seed` and `options` go to `env.reset`. `gamma` is the
    solution's or the model's, unless it is given.

    >>> rollout(gym.make("CliffWalking-v1"), lambda state: 0, max_steps=3)
    <Rollout: truncated after 3 steps, total reward -3>
    """
    if not isinstance(env, gym.Env):
        hint = "; dp.TabularEnv(mdp) makes one from a model" if isinstance(env, MDP) else ""
        raise TypeError(f"rollout needs an environment, not {type(env).__name__}{hint}")
    limit = limit_with(env, max_steps) or episode_limit(env, agent)
    limit = min(limit, horizon_of(agent) or limit)
    if gamma is None:
        gamma = (
            agent.gamma if isinstance(agent, Solution) and pays_for(env, agent.gamma) else _discount_of(env)
        )
    gamma, seed = checked_gamma(gamma), checked_seed(seed)
    check_discount(env, gamma)
    act = as_function(agent, env, seed=seed)

    observation, _ = env.reset(seed=seed, options=options)
    # Copies, because an environment may hand out the same array again and again.
    states, actions, rewards = [copy.deepcopy(observation)], [], []
    with allowing(env, limit):
        for step in range(limit):
            action = act(observation, step)
            observation, reward, terminated, truncated, _ = env.step(action)
            states.append(copy.deepcopy(observation))
            actions.append(action)
            rewards.append(float(reward))
            if terminated or truncated:
                break
    return Rollout(states, actions, rewards, bool(terminated), gamma)


def _discount_of(env: gym.Env[Any, Any]) -> float:
    if (gamma := stated_gamma(env)) is not None:
        return gamma
    return mdp.gamma if isinstance(mdp := getattr(env.unwrapped, "mdp", None), MDP) else 1.0


def episode_limit(env: gym.Env[Any, Any], agent: Agent = None) -> int:
    """The environment's step limit, else the agent's horizon, else a default that suits its size."""
    if limit := step_limit(env) or horizon_of(agent):
        return limit
    if isinstance(mdp := getattr(env.unwrapped, "mdp", None), MDP):
        return default_step_limit(mdp)
    return max(FEWEST_EPISODIC_STEPS, 10 * int(getattr(env.observation_space, "n", 0)))
