"""What following a policy comes to, computed exactly instead of by simulation."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp, step_limit
from gym_dp.engine.chain import (
    Approximate,
    expected_visits,
    policy_values,
    reached_chain,
    reported,
    totals,
    without,
)
from gym_dp.engine.criteria import kind_of_problem
from gym_dp.engine.forward import within
from gym_dp.engine.problem import Problem
from gym_dp.engine.text import MOST_WORK, within_limit
from gym_dp.model.labels import for_output, printable
from gym_dp.model.limits import checked_count
from gym_dp.model.matching import is_solution
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import counted
from gym_dp.model.policies import pair_weights, read_policy, read_schedule
from gym_dp.model.values import read_values
from gym_dp.numerics.arrays import Floats, owners, run_sums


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
        scope = "" if self.horizon is None else f" within {counted(self.horizon, 'step')}"
        lines = [
            f"expected return{scope} {self.expected_return:.7g} (gamma {self.gamma:.15g})",
            f"expected length {self.expected_length:.7g}",
            f"ends with probability {self.ending_probability:.7g}",
        ]
        final = np.flatnonzero(self.final_states)
        for state in final[np.argsort(-self.final_states[final], kind="stable")[:5]]:
            lines.append(
                f"  in state {printable(self.mdp.state_names.label(state))}: {self.final_states[state]:.7g}"
            )
        if len(final) > 5:
            lines.append(f"  and in {counted(len(final) - 5, 'other state')}")
        if samples := self.mdp.start_samples:
            lines.append(
                f"the start is estimated from {samples:,} calls of reset, so these are estimates too"
            )
        if self.step_limit is not None:
            limited = within(self.mdp, [self.policy], self.step_limit, MOST_WORK)
            lines.append(within_limit(self.step_limit, limited))
        return for_output("\n".join(lines))


def outcomes(
    source: Source, policy: Any, horizon: int | None = None, *, gamma: float | None = None
) -> Outcomes:
    """The exact return, chance of ending, length and visits of a policy, in all or within `horizon` steps.

    A `Solution` brings its own gamma and horizon, unless they are given, and its final payments.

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
        result = _within(mdp, list(schedule[:horizon][::-1]), horizon, payments_of(policy, mdp))
    else:
        policy = read_policy(mdp, policy, source)
        result = _in_all(mdp, policy) if horizon is None else _within(mdp, [policy], horizon)
    return replace(result, policy=policy, step_limit=step_limit(source) if horizon is None else None)


def payments_of(solution: Any, mdp: MDP) -> Floats | None:
    """The final payments that a solution was planned for, by the states of `mdp`."""
    if not is_solution(solution) or solution.final_payments is None:
        return None
    return read_values(
        mdp, replace(solution, values=solution.final_payments), "the final payments", terminal_too=True
    )


def _within(mdp: MDP, policies: list[Any], horizon: int, payments: Floats | None = None) -> Outcomes:
    found = within(mdp, policies, horizon)
    assert found is not None
    total, final, visits, still_in = found
    if payments is not None:
        total += mdp.gamma**horizon * float(payments @ (still_in + final * mdp.terminal))
    return Outcomes(
        total, min(float(final.sum()), 1.0), final, float(visits.sum()), visits, horizon, mdp.gamma, mdp
    )


def _in_all(mdp: MDP, policy: Any) -> Outcomes:
    weights = pair_weights(mdp, policy)
    reached = reached_chain(mdp, weights)
    expected_return = reported("the return", _from_start(mdp, *policy_values(mdp, reached, weights)))

    chain = kind_of_problem(1.0)(reached.rows, 1.0, reached.states, roundings=reached.roundings)
    recurrent = chain.recurrent_states()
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
