"""What following a policy comes to, computed exactly instead of by simulation."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gym_dp.model.from_env import Source, as_mdp, step_limit
from gym_dp.model.jit import kernel
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights, policy_array
from gym_dp.model.rows import Floats, Indices, Rows
from gym_dp.planning.end_components import end_components
from gym_dp.planning.graph import never_ending, reached_by
from gym_dp.planning.greedy import discount
from gym_dp.planning.improvement import evaluate
from gym_dp.planning.policy_system import PolicySystem
from gym_dp.planning.problem import Problem, problem_of, state_list
from gym_dp.planning.undiscounted import reduce_chain

NEGLIGIBLE = 1e-30
"""Once this little probability is still in play, the remaining steps are skipped."""


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    """What a policy comes to from the start distribution. Only the return is discounted."""

    expected_return: float
    ending_probability: float
    """The probability that the episode terminates."""
    final_states: Floats
    """(S,): the probability of terminating in each state."""
    expected_length: float
    """The number of steps; `inf` if the episode may go on for ever."""
    visits: Floats
    """(S,): how often the agent acts in each state; `inf` on a loop that it never leaves."""
    horizon: int | None
    gamma: float
    mdp: MDP
    policy: Any = field(default=None)
    step_limit: int | None = None
    """The environment's own limit, which the figures above take no account of."""

    def __repr__(self) -> str:
        from gym_dp.planning.text import describe_outcomes

        return describe_outcomes(self)


def outcomes(
    source: Source, policy: Any, horizon: int | None = None, *, gamma: float | None = None
) -> Outcomes:
    """The exact return, chance of ending, length and visits of a policy, in all or within `horizon` steps.

    A `Solution` brings its own gamma and horizon, unless they are given.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> env = gym.make("FrozenLake-v1")
    >>> round(float(outcomes(env, dp.solve(env)).final_states[15]), 7)
    0.8235294
    """
    horizon = None if horizon is None else checked_count("horizon", horizon, 0)
    mdp = as_mdp(source)
    gamma = discount(mdp, getattr(policy, "gamma", None) if gamma is None else gamma)
    schedule = getattr(policy, "policies", None)
    if schedule is not None:
        if (horizon := len(schedule) if horizon is None else horizon) > len(schedule):
            raise ValueError(f"horizon is {horizon}, but the policy was planned for {len(schedule)} steps")
        result = within(mdp, list(schedule[:horizon][::-1]), gamma, horizon)
    elif horizon is not None:
        result = within(mdp, [policy := policy_array(mdp, policy)], gamma, horizon)
    else:
        result = _in_all(mdp, policy := policy_array(mdp, policy), gamma)
    assert result is not None
    return replace(result, policy=policy, step_limit=step_limit(source) if horizon is None else None)


@kernel
def _push(rows: Rows, weights: Floats, mass: Floats, moved: Floats, visits: Floats) -> tuple[float, float]:
    """Move probability on by one step. Returns the expected reward, and how much probability took part."""
    reward = active = 0.0
    for state in range(len(visits)):
        here, mass[state] = mass[state], 0.0
        if here < 1e-300:
            continue
        visits[state] += here
        active += here
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            share = here * weights[pair]
            if share > 0:
                reward += share * rows.reward[pair]
                for outcome in range(rows.first_outcome[pair], rows.first_outcome[pair + 1]):
                    moved[rows.successor[outcome]] += share * rows.probability[outcome]
    return reward, active


def within(
    mdp: MDP, policies: list[Any], gamma: float, horizon: int, most_work: float = np.inf
) -> Outcomes | None:
    """Follow the policies in turn, the last one repeatedly. None if that takes more than `most_work`."""
    n_states, total = mdp.n_states, 0.0
    mass, moved = (
        np.concatenate([mdp.start * ~mdp.terminal, mdp.start * mdp.terminal]),
        np.zeros(2 * n_states),
    )
    visits, weights = np.zeros(n_states), np.empty(0)
    work_per_step = n_states + len(mdp.rows.successor) + 2000
    for step in range(horizon):
        if step * work_per_step > most_work:
            return None
        if step < len(policies):
            weights = pair_weights(mdp, policy_array(mdp, policies[step]))
        reward, active = _push(mdp.rows, weights, mass, moved, visits)
        total += gamma**step * reward
        mass, moved = moved, mass
        if active < NEGLIGIBLE:
            break
    final = mass[n_states:] + moved[n_states:]
    ended = min(float(final.sum()), 1.0)
    return Outcomes(float(total), ended, final, float(visits.sum()), visits, horizon, gamma, mdp)


def _in_all(mdp: MDP, policy: Any, gamma: float) -> Outcomes:
    weights = pair_weights(mdp, policy)
    problem = problem_of(mdp, gamma)
    reached = _reached_chain(mdp, problem, weights)
    reduction = reduce_chain(replace(problem, states=reached.states), weights, mdp.state_names.show)
    values = _values(reduction.problem)
    values[reduction.hopeless] = -np.inf
    starts = np.flatnonzero(mdp.start)

    chain = replace(reached, gamma=1.0)
    visits = expected_visits(chain, mdp.start)
    endless = bool(np.isinf(visits).any())
    passing = _passing_part(chain, np.isinf(visits))
    moved = np.concatenate([np.zeros(mdp.n_states), mdp.start * mdp.terminal])
    _push(mdp.rows, weights, np.where(np.isinf(visits), 0.0, visits), moved, np.zeros(mdp.n_states))
    final = moved[mdp.n_states :]
    # Solving backwards recovers lost digits, which solving forwards cannot, so the totals come from there.
    counted = chain.ending_probability if endless else np.ones(len(chain.rows.reward))
    total = float(mdp.start @ _values(passing.with_rewards(counted))[: mdp.n_states])
    ended = min(total + float(mdp.start @ mdp.terminal), 1.0) if endless else 1.0
    final *= ended / (final.sum() or 1.0)
    expected_return = float(mdp.start[starts] @ values[starts])
    return Outcomes(expected_return, ended, final, np.inf if endless else total, visits, None, gamma, mdp)


def _values(chain: Problem) -> Floats:
    values = chain.zero_values()
    evaluate(chain, chain.first_choice(), values, 0.0)
    return values


def _reached_chain(mdp: MDP, problem: Problem, weights: Floats) -> Problem:
    chain = problem.following(weights)
    reached: Indices = np.sort(reached_by(chain, chain.first_choice(), state_list(mdp.start > 0)))
    return replace(chain, states=reached)


def _passing_part(chain: Problem, recurrent: np.ndarray) -> Problem:
    """The chain up to the moment when it enters a loop that it never leaves."""
    return replace(chain, states=state_list(chain.is_live & ~recurrent))


def expected_visits(chain: Problem, start: Floats) -> Floats:
    """Discounted visits to the states of a chain, all of which the start must be able to reach."""
    recurrent = np.zeros(chain.n_states, bool)
    if chain.gamma == 1 and len(never_ending(chain)):
        inside, _ = end_components(chain, chain.permitted & (chain.ending_probability == 0))
        recurrent[chain.pair_state[inside]] = True
    visits, passing = np.where(recurrent, np.inf, 0.0), _passing_part(chain, recurrent)
    if len(passing.states):
        system = PolicySystem(passing, passing.first_choice())
        visits[system.order] = system.visits(start[system.order])
    return visits


def occupancy(mdp: MDP, policy: np.ndarray, gamma: float) -> Floats:
    """(S, A): the expected discounted visits of a deterministic policy."""
    chain = _reached_chain(mdp, problem_of(mdp, gamma), pair_weights(mdp, policy))
    table = np.zeros((mdp.n_states, mdp.n_actions))
    table[np.arange(mdp.n_states), policy] = expected_visits(chain, mdp.start)
    return table
