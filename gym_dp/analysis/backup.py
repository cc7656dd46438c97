"""One state's Bellman backup, as numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.mdp import MDP, Outcome
from gym_dp.numerics.arrays import Floats


class Term(NamedTuple):
    """probability × (reward + γ × future)"""

    probability: float
    next_state: int
    reward: float
    """The cost, in a model of costs."""
    terminated: bool
    future: float
    """The value of the next state; 0 once the episode has ended."""

    def share(self, gamma: float) -> float:
        return self.probability * (self.reward + (gamma * self.future if gamma else 0.0))


class Branch(NamedTuple):
    action: int
    terms: list[Term]
    """The likeliest first."""
    q_value: float
    chance: float | None = None
    """π(action | state) in a policy's backup."""


class Backup(NamedTuple):
    state: int
    gamma: float
    branches: list[Branch]
    """Every legal action; or in a policy's backup those that it takes. A terminal state has none."""
    value: float
    """The largest Q-value, or their mean under the policy."""
    minimize: bool = False
    """Whether all these are costs, so that the smallest is taken."""

    @property
    def follows_policy(self) -> bool:
        return any(branch.chance is not None for branch in self.branches)

    def best_actions(self, tol: float = 1e-6) -> list[int]:
        merits = {branch.action: self.merit(branch) for branch in self.branches}
        return [action for action, merit in merits.items() if merit >= max(merits.values()) - tol]

    def merit(self, branch: Branch) -> float:
        return -branch.q_value if self.minimize else branch.q_value


def backup_of(
    mdp: MDP, state: int, values: Floats, policy: NDArray[Any] | None = None, *, waits: bool = False
) -> Backup:
    """The optimal backup on `values`, or that of a `policy`, which is (S,) actions or (S, A) probabilities.

    Under a horizon an episode `waits` in a terminal state for its final payment, so that value counts.

    >>> mdp = MDP.from_arrays([[[1.0], [1.0]]], [[1.0, 3.0]], gamma=0.5)
    >>> values, uniform = np.array([4.0]), np.full((1, 2), 0.5)
    >>> backup_of(mdp, 0, values).value, backup_of(mdp, 0, values, uniform).value
    (5.0, 4.0)
    """
    if mdp.terminal[state]:
        return Backup(state, mdp.gamma, [], 0.0)
    chances: dict[int, float | None] = dict.fromkeys(mdp.legal_actions(state))
    if policy is not None and policy.ndim == 1:
        chances = {int(policy[state]): 1.0}
    elif policy is not None:
        chances = {int(action): float(policy[state, action]) for action in np.flatnonzero(policy[state])}
    branches = [
        branch_of(action, _terms(mdp, mdp.outcomes(state, action), values, waits), mdp.gamma, chance)
        for action, chance in chances.items()
    ]
    return combined(state, mdp.gamma, branches, mdp.minimize)


def branch_of(action: int, terms: list[Term], gamma: float, chance: float | None = None) -> Branch:
    return Branch(action, terms, math.fsum(term.share(gamma) for term in terms), chance)


def combined(state: int, gamma: float, branches: list[Branch], minimize: bool = False) -> Backup:
    if branches[0].chance is None:
        best = min if minimize else max
        return Backup(state, gamma, branches, best(branch.q_value for branch in branches), minimize)
    value = math.fsum((branch.chance or 0.0) * branch.q_value for branch in branches)
    return Backup(state, gamma, branches, value, minimize)


def _terms(mdp: MDP, outcomes: Iterable[Outcome], values: Floats, waits: bool) -> list[Term]:
    return [
        Term(
            chance,
            to,
            mdp.signed(reward),
            ends,
            float(values[to]) if not ends or (waits and mdp.terminal[to]) else 0.0,
        )
        for chance, to, reward, ends in sorted(outcomes, key=lambda outcome: -outcome[0])
    ]
