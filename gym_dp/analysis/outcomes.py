"""What following a policy comes to, computed exactly instead of by simulation."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp, step_limit
from gym_dp.analysis.cases import occupancy_within, variance_in_all, variance_within
from gym_dp.analysis.whereabouts import Passage, Whereabouts, from_start
from gym_dp.engine.chain import (
    occupancy,
    policy_values,
    reached_chain,
    reported,
    totals,
    without,
)
from gym_dp.engine.criteria import kind_of_problem
from gym_dp.engine.criteria.horizon import check_has_steps
from gym_dp.engine.forward import within
from gym_dp.engine.stationary import endless_shares
from gym_dp.engine.text import MOST_WORK, within_limit
from gym_dp.model.labels import for_output, printable
from gym_dp.model.limits import checked_count
from gym_dp.model.matching import is_solution
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import counted
from gym_dp.model.policies import pair_weights, read_policy, read_schedule
from gym_dp.numerics.arrays import Floats, owners
from gym_dp.planning.objectives.periods import is_by_period
from gym_dp.simulation.agents import payments_of


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes:
    """What a policy comes to from the start distribution.

    The return, the occupancy and the measures are discounted, and nothing else.
    """

    expected_return: float
    """The expected cost, in a model of costs."""
    ending_probability: float
    """The probability that the episode terminates."""
    expected_length: float
    """The number of steps; `inf` if the episode may go on for ever."""
    whereabouts: Whereabouts | Passage
    horizon: int | None
    gamma: float
    mdp: MDP
    policy: Any = field(default=None)
    step_limit: int | None = None
    """The environment's own limit, which the figures above take no account of."""
    final_payments: Floats | None = None
    """What each state pays when the time is up."""
    schedule: list[Any] = field(default_factory=list)
    """The policy for each step in turn. The last one goes on."""
    criterion: str = "total"
    """Or "average", for a solution of that kind. Then the return is NaN, and the measures are averages."""

    @property
    def final_states(self) -> Floats:
        """(S,): the probability of terminating in each state."""
        return self.whereabouts.final_states

    @property
    def visits(self) -> Floats:
        """(S,): how often the agent acts in each state; `inf` on a loop that it never leaves."""
        return self.whereabouts.visits

    @cached_property
    def average(self) -> float:
        """The long-run reward, or cost, per step; per unit of time in a model from rates."""
        return self.mdp.signed(self._long_run(self.mdp.replace(gamma=1.0).rows.reward))

    def _long_run(self, by_pair: Floats) -> float:
        shares = (self.stationary - self.final_states)[owners(self.mdp.first_pair)]
        return float(shares * pair_weights(self.mdp, self.policy) @ by_pair) * (self.mdp.event_rate or 1.0)

    @cached_property
    def occupancy(self) -> Floats:
        """(S, A): the expected discounted number of times that each action is taken in each state."""
        return self.mdp.by_state_and_action(self._uses, 0.0, 0.0)

    @cached_property
    def measures(self) -> dict[str, float]:
        """The expected discounted total of each of the model's measures."""
        if self.criterion == "average":
            return {name: self._long_run(one) for name, one in self.mdp.measures.items()}
        uses = self._uses
        with np.errstate(invalid="ignore"):  # Endless gains and endless losses have no total.
            return {name: float(uses[one != 0] @ one[one != 0]) for name, one in self.mdp.measures.items()}

    @cached_property
    def return_std(self) -> float:
        """The standard deviation of the return over episodes; NaN if its mean is not finite."""
        if self.mdp.event_rate:
            raise ValueError(
                "return_std is not known in continuous time: a model from rates keeps the mean of each "
                "wait, and not its spread"
            )
        if self.horizon is not None:
            payments = None if self.final_payments is None else self.mdp.signed(self.final_payments)
            return math.sqrt(variance_within(self.mdp, self.schedule, self.horizon, payments))
        return variance_in_all(self.mdp, self.policy) ** 0.5 if np.isfinite(self.expected_return) else np.nan

    @cached_property
    def stationary(self) -> Floats:
        """(S,): the long-run share of the time in each state. An episode that ends stays where it ended."""
        if self.horizon is not None:
            raise ValueError(
                f"stationary is about the long run, but these outcomes have a horizon of {self.horizon:,}; "
                "use visits, or the outcomes of a policy with no horizon"
            )
        return self.final_states + endless_shares(self.mdp, pair_weights(self.mdp, self.policy))

    @cached_property
    def _uses(self) -> Floats:
        mdp = self.mdp
        if self.horizon is not None:
            return occupancy_within(mdp, self.schedule, self.horizon)
        weights = pair_weights(mdp, self.policy)
        visits = (occupancy(mdp, weights) * ~mdp.terminal)[owners(mdp.first_pair)]
        return np.where(weights > 0, visits, 0.0) * weights

    def __repr__(self) -> str:
        scope = "" if self.horizon is None else f" within {counted(self.horizon, 'step')}"
        total = "cost" if self.mdp.minimize else "return"
        kind = "average" if self.criterion == "average" else "expected"
        lines = [
            f"average {'cost' if self.mdp.minimize else 'reward'} {self.average:.7g}"
            if self.criterion == "average"
            else f"expected {total}{scope} {self.expected_return:.7g} (gamma {self.gamma:.15g})",
            *(f"{kind} {printable(name)} {amount:.7g}" for name, amount in self.measures.items()),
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
            lines.append(within_limit(self.step_limit, limited, self.mdp))
        return for_output("\n".join(lines))


def outcomes(
    source: Source, policy: Any, horizon: int | None = None, *, gamma: float | None = None
) -> Outcomes:
    """The exact return, chance of ending, length and visits of a policy, in all or within `horizon` steps.

    A `Solution` brings its own gamma and horizon, unless they are given, and its final payments. One that
    was planned with a temperature is judged by its rewards alone.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> env = gym.make("FrozenLake-v1")
    >>> round(float(outcomes(env, dp.solve(env)).final_states[15]), 7)
    0.8235294
    """
    horizon = None if horizon is None else checked_count("horizon", horizon, 0)
    if is_by_period(source) or (is_solution(policy) and policy.by_period):
        raise ValueError(
            "outcomes follows a policy on one model, but this plan has a model for each period; its expected "
            "return is its start_value"
        )
    on_average = is_solution(policy) and policy.criterion == "average" and gamma is None and horizon is None
    mdp = as_mdp(source).replace(gamma=policy.gamma if gamma is None and is_solution(policy) else gamma)
    if is_solution(policy) and policy.policies is not None:
        schedule = read_schedule(mdp, policy)
        if (horizon := len(schedule) if horizon is None else horizon) > len(schedule):
            raise ValueError(f"horizon is {horizon}, but the policy was planned for {len(schedule)} steps")
        result = _within(mdp, list(schedule[:horizon][::-1]), horizon, payments_of(policy, mdp))
    else:
        policy = read_policy(mdp, policy, source)
        result = _in_all(mdp, policy, on_average) if horizon is None else _within(mdp, [policy], horizon)
    limit = step_limit(source) if horizon is None else None
    return replace(
        result,
        expected_return=mdp.signed(result.expected_return),
        policy=policy,
        step_limit=None if on_average else limit,
        criterion="average" if on_average else "total",
    )


def _within(mdp: MDP, policies: list[Any], horizon: int, payments: Floats | None = None) -> Outcomes:
    check_has_steps(mdp)
    found = within(mdp, policies, horizon)
    assert found is not None
    total, final, visits, still_in = found
    if payments is not None:
        total += mdp.gamma**horizon * float(payments @ (still_in + final * mdp.terminal))
    ended, length = min(float(final.sum()), 1.0), float(visits.sum())
    result = Outcomes(total, ended, length, Whereabouts(final, visits), horizon, mdp.gamma, mdp)
    paid = None if payments is None else mdp.signed(payments)
    return replace(result, final_payments=paid, schedule=policies)


def _in_all(mdp: MDP, policy: Any, on_average: bool) -> Outcomes:
    weights = pair_weights(mdp, policy)
    reached = reached_chain(mdp, weights)
    expected_return = np.nan
    if not on_average:
        expected_return = reported("the return", from_start(mdp, *policy_values(mdp, reached, weights)))

    chain = kind_of_problem(1.0)(reached.rows, 1.0, reached.states, roundings=reached.roundings)
    recurrent = chain.recurrent_states()
    passing = without(chain, recurrent)
    # Solving backwards recovers lost digits, which solving forwards cannot, so the totals come from there.
    if recurrent.any():
        ending = from_start(mdp, *totals(passing.with_rewards(chain.ending_probability)))
        length, ended = (
            np.inf,
            min(reported("the chance of ending", ending) + float(mdp.start @ mdp.terminal), 1.0),
        )
    else:
        steps = from_start(mdp, *totals(passing.with_rewards(np.ones(len(chain.rows.reward)))))
        length, ended = reported("the length", steps), 1.0
    passage = Passage(mdp, replace(chain, last_system=[]), recurrent, ended)
    return Outcomes(expected_return, ended, length, passage, None, mdp.gamma, mdp)
