"""What following a policy comes to, computed exactly instead of by simulation."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gym_dp.model.from_env import Source, as_mdp, step_limit
from gym_dp.model.jit import kernel
from gym_dp.model.limits import checked_count
from gym_dp.model.matching import is_solution
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights, read_policy, read_schedule
from gym_dp.model.rows import Floats, Rows, owners, run_sums
from gym_dp.planning.chain import (
    Approximate,
    expected_visits,
    policy_values,
    reached_chain,
    recurrent_states,
    reported,
    totals,
    without,
)
from gym_dp.planning.problem import Problem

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
    mdp = as_mdp(source).replace(gamma=policy.gamma if gamma is None and is_solution(policy) else gamma)
    if is_solution(policy) and policy.policies is not None:
        schedule = read_schedule(mdp, policy)
        if (horizon := len(schedule) if horizon is None else horizon) > len(schedule):
            raise ValueError(f"horizon is {horizon}, but the policy was planned for {len(schedule)} steps")
        result = within(mdp, list(schedule[:horizon][::-1]), horizon)
    else:
        policy = read_policy(mdp, policy, source)
        result = _in_all(mdp, policy) if horizon is None else within(mdp, [policy], horizon)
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


def within(mdp: MDP, policies: list[Any], horizon: int, most_work: float = np.inf) -> Outcomes | None:
    """Follow the policies in turn, the last one repeatedly. None if that takes more than `most_work`."""
    n_states, gamma, total = mdp.n_states, mdp.gamma, 0.0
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
            weights = pair_weights(mdp, policies[step])
        reward, active = _push(mdp.rows, weights, mass, moved, visits)
        total += gamma**step * reward
        mass, moved = moved, mass
        if active < NEGLIGIBLE:
            break
    final = mass[n_states:] + moved[n_states:]
    ended = min(float(final.sum()), 1.0)
    return Outcomes(float(total), ended, final, float(visits.sum()), visits, horizon, gamma, mdp)


def _in_all(mdp: MDP, policy: Any) -> Outcomes:
    weights = pair_weights(mdp, policy)
    reached = reached_chain(mdp, weights)
    expected_return = reported("the return", _from_start(mdp, *policy_values(mdp, reached, weights)))

    chain = replace(reached, gamma=1.0)
    recurrent = recurrent_states(chain)
    passing = without(chain, recurrent)
    # Solving backwards recovers lost digits, which solving forwards cannot, so the totals come from there.
    if recurrent.any():
        ending = _from_start(mdp, *totals(passing.with_rewards(chain.ending_probability)))
        length, ended = (
            np.inf,
            min(reported("the chance of ending", ending) + float(mdp.start @ mdp.terminal), 1.0),
        )
    else:
        steps = _from_start(mdp, *totals(passing.with_rewards(np.ones(len(chain.rows.reward)))))
        length, ended = reported("the length", steps), 1.0
    visits = expected_visits(passing, mdp.start)
    final = _final_states(mdp, chain, passing, visits)
    final *= ended / (final.sum() or 1.0)
    visits[recurrent] = np.inf
    return Outcomes(expected_return, ended, final, length, visits, None, mdp.gamma, mdp)


def _from_start(mdp: MDP, values: Floats, errors: Floats) -> Approximate:
    starts = np.flatnonzero(mdp.start)
    with np.errstate(over="ignore", invalid="ignore"):
        return Approximate(
            float(mdp.start[starts] @ values[starts]), float(mdp.start[starts] @ errors[starts])
        )


def _final_states(mdp: MDP, chain: Problem, passing: Problem, visits: Floats) -> Floats:
    rows, final = chain.rows, mdp.start * mdp.terminal
    state = chain.pair_state[owners(rows.first_outcome)]
    endings = np.flatnonzero((rows.successor >= mdp.n_states) & passing.is_live[state])
    ends_in = rows.successor[endings] - mdp.n_states
    if not np.isinf(visits).any():
        return final + np.bincount(ends_in, visits[state[endings]] * rows.probability[endings], mdp.n_states)
    # The visits are beyond float64, but the chance of each ending is not.
    for target in np.unique(ends_in).tolist():
        paid = run_sums(rows.first_outcome, rows.probability * (rows.successor == mdp.n_states + target))
        final[target] += reported("where they end", _from_start(mdp, *totals(passing.with_rewards(paid))))
    return np.asarray(final)
