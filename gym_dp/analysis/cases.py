"""What follows from a policy's steps, case by case: its occupancy under a horizon, and its variance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gym_dp.engine.chain import occupancy, policy_values, reached_chain
from gym_dp.engine.forward import NEGLIGIBLE
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights
from gym_dp.numerics.arrays import Floats, Integers, items_of, owners


class Cases(NamedTuple):
    """Everything that can happen in one step of a policy, each with its own reward."""

    state: Integers
    probability: Floats
    successor: Integers
    reward: Floats

    def mean(self, by_case: Floats, n_states: int) -> Floats:
        return np.bincount(self.state, self.probability * by_case, n_states).astype(np.float64)


def cases_of(mdp: MDP, weights: Floats) -> Cases:
    rows, payments = mdp.rows, mdp.payments
    pairs = np.flatnonzero((weights > 0) & ~mdp.terminal[owners(mdp.first_pair)])
    row = rows.rows_of(pairs)
    if payments is None:
        first, outcomes = items_of(rows.first_outcome, row)
        pair, probability = pairs[owners(first)], rows.probability[outcomes]
        reward = mdp.outcome_reward[outcomes] if len(mdp.outcome_reward) else rows.reward[pair]
    else:
        first, cases = items_of(payments.first_case, payments.pattern[row])
        pair, probability = pairs[owners(first)], payments.probability[cases]
        outcomes = rows.first_outcome[row][owners(first)] + payments.slot[cases]
        reward = payments.action_reward[pair] + payments.reward[cases]
    state, successor = owners(mdp.first_pair)[pair], rows.successor[outcomes]
    return Cases(state.astype(np.int64), weights[pair] * probability, successor.astype(np.int64), reward)


def occupancy_within(mdp: MDP, policies: Sequence[Any], horizon: int) -> Floats:
    """The expected discounted uses of each pair, following the policies in turn, the last one repeatedly."""
    uses, state = np.zeros(len(mdp.pair_action)), owners(mdp.first_pair)
    mass: Any = mdp.start * ~mdp.terminal
    for step in range(horizon):
        if step < len(policies):
            cases = cases_of(mdp, weights := pair_weights(mdp, policies[step]))
        uses += mass[state] * weights
        moved = np.bincount(cases.successor, mass[cases.state] * cases.probability, 2 * mdp.n_states)
        if (mass := mdp.gamma * moved[: mdp.n_states]).sum() < NEGLIGIBLE:
            break
    return uses


def variance_in_all(mdp: MDP, policy: Any) -> float:
    """Each step's surprise is uncorrelated with the others', so their squares add up, discounted by γ²."""
    weights, n_states = pair_weights(mdp, policy), mdp.n_states
    chain = reached_chain(mdp, weights)
    values, _ = policy_values(mdp, chain, weights)
    values = np.append(np.where(chain.is_live, values[:n_states], 0.0), np.zeros(n_states))
    cases = cases_of(mdp, weights * chain.is_live[owners(mdp.first_pair)])
    surprise = cases.reward + mdp.gamma * values[cases.successor] - values[cases.state]
    squares = cases.mean(surprise**2, n_states)
    visits = occupancy(mdp.replace(gamma=mdp.gamma**2), weights)
    return float(visits[squares > 0] @ squares[squares > 0]) + _between_starts(mdp, values[:n_states])


def variance_within(mdp: MDP, policies: Sequence[Any], horizon: int, payments: Floats | None) -> float:
    """Following the policies in turn, the last one repeatedly. The final payments are rewards."""
    n_states, gamma, cases = mdp.n_states, mdp.gamma, None
    values, variances = np.zeros(n_states) if payments is None else payments, np.zeros(n_states)
    waiting = values * mdp.terminal
    for step in reversed(range(horizon)):
        if cases is None or step < len(policies) - 1:
            cases = cases_of(mdp, pair_weights(mdp, policies[min(step, len(policies) - 1)]))
        returns = cases.reward + gamma * np.append(values, waiting)[cases.successor]
        later = gamma**2 * np.append(variances, np.zeros(n_states))[cases.successor]
        before, waiting = (values, variances), gamma * waiting
        values = cases.mean(returns, n_states) + waiting
        variances = cases.mean((returns - values[cases.state]) ** 2 + later, n_states)
        if len(policies) == 1 and np.array_equal(before, (values, variances)):
            break
    return float(mdp.start @ variances) + _between_starts(mdp, values)


def _between_starts(mdp: MDP, values: Floats) -> float:
    return float(mdp.start @ (values - mdp.start @ values) ** 2)
