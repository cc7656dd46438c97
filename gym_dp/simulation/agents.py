"""Whatever the user calls an agent, as one kind of function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import gymnasium as gym

from gym_dp.model.errors import ModelError
from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.model.policies import policy_array, uniform_probabilities
from gym_dp.model.signatures import signature_of
from gym_dp.planning.solution import Solution
from gym_dp.simulation.draws import generator
from gym_dp.simulation.outline import outline

Agent: TypeAlias = Any
"""A `Solution`, a policy (array or dict), a function of the observation, or an object with `act` or
`predict`. None is the uniform policy."""

Act: TypeAlias = Callable[[Any, int], Any]
"""(observation, steps taken so far in this episode) -> the action to pass to `env.step`."""


def as_function(agent: Agent, source: Source, *, seed: int | None = None) -> Act:
    """An agent for `source` as a function. A stochastic policy draws from `seed`.

    An agent with a `horizon_of` can act only while it has taken fewer steps than that.

    >>> import gymnasium as gym
    >>> as_function([2] * 16, gym.make("FrozenLake-v1"))(0, 0)
    2
    """
    if isinstance(agent, Solution):
        _check_fit(agent, source)
        if (horizon := agent.horizon) is not None:
            return lambda observation, steps: agent.act(observation, steps_left=horizon - steps)
        if agent.policy.ndim == 1 or agent.implicit:
            return lambda observation, _: agent.act(observation)
        mdp, policy = agent.mdp, agent.policy
    elif is_table(agent):
        mdp = outline(source)
        if mdp.stand_in and agent is not None and len(agent) != mdp.n_states:
            with suppress(ModelError):  # A planner's policy goes by the states of the model.
                mdp = as_mdp(source)
        policy = uniform_probabilities(mdp) if agent is None else policy_array(mdp, agent)
    else:
        ask = _method(agent)
        return lambda observation, _: _plain(ask(observation))
    # A stream apart from the environment's, which the same seed would otherwise tie to the actions.
    random = generator(seed).spawn(1)[0]

    def act(observation: Any, _: int) -> Any:
        row = policy[state_of(mdp, observation)]
        return action_for_step(mdp, int(row if row.ndim == 0 else random.choice(len(row), p=row)))

    return act


def horizon_of(agent: Agent) -> int | None:
    """For how many steps the agent has a plan; None if for ever."""
    return agent.horizon if isinstance(agent, Solution) else None


def is_table(agent: Agent) -> bool:
    """Whether the agent is a policy to look up, not something to ask."""
    return agent is None or isinstance(agent, Mapping | list | tuple) or hasattr(agent, "__array__")


def _check_fit(solution: Solution, source: Source) -> None:
    """Where observations are the states' numbers, another problem's solution would act without complaint."""
    space, mdp = getattr(source, "observation_space", None), solution.mdp
    by_number = mdp.observation_numbering is None and not solution.implicit
    if by_number and isinstance(space, gym.spaces.Discrete) and space.n != mdp.n_states:
        raise ValueError(f"the solution is for {mdp.n_states:,} states, but the environment has {space.n:,}")


def _method(agent: Agent) -> Callable[[Any], Any]:
    if inspect.isfunction(agent) and signature_of(agent).return_annotation == "Solution":
        raise TypeError(f"{agent.__name__} is no agent: call it and pass the result, or watch it as planner=")
    if callable(getattr(agent, "act", None)):
        return lambda observation: agent.act(observation)
    if callable(getattr(agent, "predict", None)):
        # Stable-Baselines3 explores unless it is told not to, and answers (action, hidden state).
        if "deterministic" in signature_of(agent.predict).parameters:
            return lambda observation: agent.predict(observation, deterministic=True)[0]
        return lambda observation: _first(agent.predict(observation))
    if callable(agent):
        return lambda observation: agent(observation)
    raise TypeError(
        "an agent is a Solution, a policy array, a function of the observation, or an object with "
        f"act or predict, not {type(agent).__name__}"
    )


def _first(answer: Any) -> Any:
    return answer[0] if isinstance(answer, tuple) else answer


def _plain(action: Any) -> Any:
    """Arrays of no dimension become numbers, because `P[state][action]` cannot hash them."""
    return action.item() if getattr(action, "ndim", None) == 0 else action
