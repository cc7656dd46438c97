"""Whatever the user calls an agent, as one kind of function."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import gymnasium as gym

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.adapters.outline import outline
from gym_dp.engine.solution import Solution
from gym_dp.model.agents import Agent as Agent
from gym_dp.model.agents import asking, is_asked
from gym_dp.model.errors import ModelError
from gym_dp.model.matching import same_pairs
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.model.outline import Outline
from gym_dp.model.policies import read_policy, read_schedule
from gym_dp.model.seeds import generator
from gym_dp.model.values import read_values
from gym_dp.numerics.arrays import Floats

Act: TypeAlias = Callable[[Any, int], Any]
"""(observation, steps taken so far in this episode) -> the action to pass to `env.step`."""


def as_function(agent: Agent, source: Source, *, seed: int | None = None) -> Act:
    """An agent for `source` as a function. A stochastic policy draws from `seed`.

    An agent with a `horizon_of` can act only while it has taken fewer steps than that.

    >>> import gymnasium as gym
    >>> as_function([2] * 16, gym.make("FrozenLake-v1"))(0, 0)
    2
    """
    # A stream apart from the environment's, which the same seed would otherwise tie to the actions.
    random = generator(seed).spawn(1)[0]
    if isinstance(agent, Solution):
        mdp = _model_to_act_in(agent, source)
        if agent.implicit and mdp is agent.mdp:
            return lambda observation, _: agent.act(observation)
        if agent.policies is not None:
            schedule = read_schedule(mdp, agent)[::-1]
            return lambda seen, steps: action_for_step(
                mdp, _drawn(schedule[steps, state_of(mdp, seen)], random)
            )
        policy = agent.policy if mdp is agent.mdp else read_policy(mdp, agent)
    elif is_table(agent):
        mdp = outline(source)
        if agent is None:
            return lambda seen, _: action_for_step(
                mdp, _any_of(mdp.legal_actions(state_of(mdp, seen)), random)
            )
        if not isinstance(mdp, MDP) and hasattr(agent, "__len__") and len(agent) != mdp.n_states:
            with suppress(ModelError):  # A planner's policy goes by the states of the model.
                mdp = as_mdp(source)
        policy = read_policy(mdp, agent)
    else:
        ask = asking(agent)
        return lambda observation, _: ask(observation)

    return lambda seen, _: action_for_step(mdp, _drawn(policy[state_of(mdp, seen)], random))


def _drawn(entry: Any, random: Any) -> int:
    """A policy's entry for one state is an action, or the probability of each."""
    return int(entry if entry.ndim == 0 else random.choice(len(entry), p=entry))


def _any_of(actions: list[int], random: Any) -> int:
    return actions[int(random.random() * len(actions))]


def horizon_of(agent: Agent) -> int | None:
    """For how many steps the agent has a plan; None if for ever."""
    return agent.horizon if isinstance(agent, Solution) else None


def payments_of(agent: Agent, mdp: MDP) -> Floats | None:
    """The final payments that a solution was planned for, as rewards by the states of `mdp`."""
    if not isinstance(agent, Solution) or agent.final_payments is None:
        return None
    paid = replace(agent, values=agent.final_payments)
    return read_values(mdp, paid, "the final payments", terminal_too=True)


def is_table(agent: Agent) -> bool:
    """Whether the agent is a policy to look up, not something to ask."""
    return not is_asked(agent)


def _model_to_act_in(solution: Solution, source: Source) -> Outline:
    """Where observations are the states' numbers, another model's solution would act without complaint."""
    mdp, own = solution.mdp, getattr(getattr(source, "unwrapped", None), "mdp", None)
    space = getattr(source, "observation_space", None)
    if mdp.observation_numbering is not None or not isinstance(space, gym.spaces.Discrete):
        return mdp
    if isinstance(own, MDP) and own.n_states == space.n and not solution.implicit:
        keeps_its_numbers = (not isinstance(mdp, MDP) and mdp.n_states == space.n) or same_pairs(own, mdp)
        return mdp if keeps_its_numbers else own
    if space.n != mdp.n_states and not solution.implicit:
        raise ValueError(f"the solution is for {mdp.n_states:,} states, but the environment has {space.n:,}")
    return mdp
