"""Asking a function, or an object with `act` or `predict`, for its action."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

from gym_dp.model.numbering import Numbering
from gym_dp.model.outline import Outline
from gym_dp.model.signatures import signature_of

Agent: TypeAlias = Any
"""A `Solution`, a policy (array, dict, Series or DataFrame), a function, or an object with `act` or
`predict`. Where it may be left out, it is the uniform policy."""


METHODS = "act", "predict"


def is_object(agent: Agent) -> bool:
    return any(callable(getattr(agent, name, None)) for name in METHODS)


def is_asked(agent: Agent) -> bool:
    """Whether the agent is something to ask, not a policy to look up."""
    return callable(agent) or is_object(agent)


def asking(agent: Agent) -> Callable[[Any], Any]:
    """The agent as a function from what it sees to what it does."""
    if inspect.isfunction(agent) and signature_of(agent).return_annotation == "Solution":
        raise TypeError(f"{agent.__name__} is no agent: call it and pass the result, or watch it as planner=")
    if callable(getattr(agent, "act", None)):
        return lambda seen: _plain(agent.act(seen))
    if callable(getattr(agent, "predict", None)):
        # Stable-Baselines3 explores unless it is told not to, and answers (action, hidden state).
        if "deterministic" in signature_of(agent.predict).parameters:
            return lambda seen: _plain(agent.predict(seen, deterministic=True)[0])
        return lambda seen: _plain(_first(agent.predict(seen)))
    if callable(agent):
        return lambda seen: _plain(agent(seen))
    raise no_agent(agent)


def no_agent(given: object) -> TypeError:
    return TypeError(
        "an agent is a Solution, a policy array or dict, a function of the observation, or an object with "
        f"act or predict, not {type(given).__name__}"
    )


def _first(answer: Any) -> Any:
    return answer[0] if isinstance(answer, tuple) else answer


def _plain(action: Any) -> Any:
    """Arrays of no dimension become numbers, because `P[state][action]` cannot hash them."""
    return action.item() if getattr(action, "ndim", None) == 0 else action


def action_number(mdp: Outline, state: int, answer: Any) -> int:
    """The number of the action that an agent would pass to `step`."""
    try:
        return (mdp.action_numbering or Numbering("number", (mdp.n_actions,), (0,))).number(answer)
    except ValueError as error:
        raise ValueError(f"the agent's action in state {mdp.state_names.show(state)}: {error}") from None


def refuse_random_agent(mdp: Outline, state: int) -> NoReturn:
    raise ValueError(
        f"the agent gave different actions in state {mdp.state_names.show(state)}; "
        f"pass a policy that acts at random as {(mdp.n_states, mdp.n_actions)} probabilities"
    )
