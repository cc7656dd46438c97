"""Any agent as a table over a model's states."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.jit import kernel
from gym_dp.model.mdp import MDP
from gym_dp.model.numbering import Numbering
from gym_dp.model.observations import label_as_observed, observation_of
from gym_dp.model.policies import policy_array, uniform_probabilities
from gym_dp.model.rows import Floats, Integers
from gym_dp.model.sampling import Sampler, nearest_pair, sampler_of
from gym_dp.planning.solution import Solution
from gym_dp.simulation.agents import Agent, as_function, is_table

# Each state is asked at least twice, and a small model more often, to notice an agent that acts at random.
FEWEST_QUESTIONS = 200


def tabulate(agent: Agent, mdp: MDP, source: Any) -> NDArray[Any]:
    """(S,) actions or (S, A) probabilities. `source`, the origin of `mdp`, decides what is observed."""
    if agent is None:
        return uniform_probabilities(mdp)
    if isinstance(agent, Solution) and agent.horizon is not None:
        raise ValueError("this policy depends on the steps left; score it with dp.outcomes or dp.simulate")
    if is_table(agent) or (isinstance(agent, Solution) and same_numbers(agent.mdp, mdp)):
        return policy_array(mdp, agent)
    states = np.flatnonzero(~mdp.terminal).tolist()
    if isinstance(agent, Solution):
        return _renumbered(agent, mdp, states)
    act, policy = as_function(agent, source), mdp.legal.argmax(axis=1)
    for asked in range(max(2, FEWEST_QUESTIONS // max(len(states), 1))):
        for state in states:
            action = action_number(mdp, state, act(observation_of(mdp, state, source), 0))
            if asked and action != policy[state]:
                refuse_random_agent(mdp, state)
            policy[state] = action
    return np.asarray(policy)


def same_numbers(one: MDP, other: MDP) -> bool:
    """Whether the arrays of one model can be read as the other's."""
    if (one.n_states, one.n_actions) != (other.n_states, other.n_actions):
        return False
    if len({one.observation_numbering, other.observation_numbering} - {None}) > 1:
        return False
    pairs = (one.state_labels, other.state_labels), (one.action_labels, other.action_labels)
    return all(mine is None or theirs is None or mine == theirs for mine, theirs in pairs)


def matching_states(theirs: MDP, mdp: MDP, states: list[int]) -> list[int]:
    """The numbers that another model of the same environment gives to these states."""
    numbering = theirs.observation_numbering
    if numbering is not None and mdp.observation_numbering is not None:
        return [numbering.number(mdp.observation_numbering.element(state)) for state in states]
    if numbering is not None and mdp.state_labels:
        return [numbering.number(label_as_observed(mdp, state)) for state in states]
    if theirs.state_labels and mdp.state_labels:
        return [theirs.state_names.number(mdp.state_labels[state]) for state in states]
    raise ValueError(f"the solution is for {theirs!r}, which is not {mdp!r}")


def _renumbered(solution: Solution, mdp: MDP, states: list[int]) -> NDArray[Any]:
    theirs, rows = solution.mdp, matching_states(solution.mdp, mdp, states)
    columns = np.arange(theirs.n_actions)
    if theirs.action_labels and mdp.action_labels:
        columns = np.array([mdp.action_names.number(label) for label in theirs.action_labels])
    if solution.policy.ndim == 1:
        actions = mdp.legal.argmax(axis=1)
        actions[states] = columns[solution.policy[rows]]
        return policy_array(mdp, actions)
    probabilities = np.zeros((mdp.n_states, mdp.n_actions))
    probabilities[np.array(states, int)[:, None], columns] = solution.policy[rows]
    return policy_array(mdp, probabilities)


def action_number(mdp: MDP, state: int, answer: Any) -> int:
    """The number of the action that an agent would pass to `step`."""
    try:
        return (mdp.action_numbering or Numbering("number", (mdp.n_actions,), (0,))).number(answer)
    except ValueError as error:
        raise ValueError(f"the agent's action in state {mdp.state_names.show(state)}: {error}") from None


def refuse_random_agent(mdp: MDP, state: int) -> NoReturn:
    raise ValueError(
        f"the agent gave different actions in state {mdp.state_names.show(state)}; "
        f"pass a policy that acts at random as {(mdp.n_states, mdp.n_actions)} probabilities"
    )


def as_probabilities(mdp: MDP, policy: NDArray[Any]) -> Floats:
    if policy.ndim == 2:
        return np.ascontiguousarray(policy)
    probabilities = np.zeros((mdp.n_states, mdp.n_actions))
    probabilities[np.arange(mdp.n_states), policy] = 1.0
    return probabilities


def made_legal(mdp: MDP, policy: NDArray[Any]) -> NDArray[Any]:
    """The policy with each illegal action replaced by the one that `step` would take for it."""
    states, actions = (np.arange(mdp.n_states), policy) if policy.ndim == 1 else np.nonzero(policy)
    illegal = ~mdp.legal[states, actions]
    states, actions = states[illegal], actions[illegal]
    nearest, legal = np.empty(len(states), np.int64), policy.copy()
    _nearest_actions(sampler_of(mdp), states, actions, nearest)
    if policy.ndim == 1:
        legal[states] = nearest
    else:
        legal[states, actions] = 0.0
        np.add.at(legal, (states, nearest), policy[states, actions])
    return legal


@kernel
def _nearest_actions(model: Sampler, states: Integers, actions: Integers, nearest: Integers) -> None:
    for at in range(len(states)):
        nearest[at] = model.pair_action[nearest_pair(model, int(states[at]), int(actions[at]))]
