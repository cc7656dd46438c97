"""The same program for large models: the best mixture of deterministic policies (Dantzig and Wolfe).

A tiny program mixes the policies found so far, and puts a price on each measure. The best policy at those
prices joins them, until it is no better than they are.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gym_dp.engine import Solution
from gym_dp.engine.chain import occupancy
from gym_dp.engine.stationary import endless_shares
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.planning.objectives.frequencies import Frequencies, Kind
from gym_dp.planning.objectives.programs import solved

PRECISION = 1e-11
"""A new policy must gain this share of the totals' size."""


class Member(NamedTuple):
    pairs: Integers
    """Those that the policy takes, as columns of the program."""
    taken: Floats


class Mixtures(Frequencies):
    """With a discount, or for the average as one chain. `best_for` solves the model for other rewards."""

    def __init__(
        self, mdp: MDP, measures: Floats, kind: Kind, best_for: Callable[[Floats], Solution]
    ) -> None:
        super().__init__(mdp, measures, kind)
        self._mdp, self._best_for = mdp, best_for
        self._members: list[Member] = []

    def _minimise(self, costs: Floats, most: Floats) -> Any:
        limited, most = self._paid[1 : 1 + len(most)], most / self._units[1 : 1 + len(most)]
        self._members = self._members or [self._cheapest(costs)]
        # First get within the limits, by minimising how far they are exceeded.
        excess = self._mix(np.zeros(len(costs)), limited, most, may_exceed=True)
        result = self._mix(costs, limited, most, may_exceed=False) if excess.success else excess
        if result.success:
            shares, result.x = result.x, np.zeros(len(costs))
            for share, member in zip(shares, self._members, strict=False):
                result.x[member.pairs] += share * member.taken
        return result

    def _mix(self, costs: Floats, limited: Floats, most: Floats, *, may_exceed: bool) -> Any:
        rows, extra = np.vstack([costs, limited]), len(most) * may_exceed
        totals = [rows[:, member.pairs] @ member.taken for member in self._members]
        while True:
            table = np.array(totals).T
            result = solved(
                np.append(table[0], np.ones(extra)),
                exactly=True,
                A_ub=np.hstack([table[1:], -np.eye(len(most), extra)]),
                b_ub=most,
                A_eq=[np.append(np.ones(len(totals)), np.zeros(extra))],
                b_eq=[1.0],
            )
            if not result.success or (may_exceed and result.fun <= 0):
                return result
            prices = np.append(1.0, np.maximum(-result.ineqlin.marginals, 0.0))
            member = self._cheapest(prices @ rows)
            total = rows[:, member.pairs] @ member.taken
            if not prices @ total < (prices @ table).min() - PRECISION * (prices @ np.abs(total)):
                return result
            self._members.append(member)
            totals.append(total)

    def _cheapest(self, costs: Floats) -> Member:
        reward = np.zeros(len(self._mdp.rows.reward))
        reward[self._pairs] = -costs * self._units[0]
        weights = pair_weights(self._mdp, self._best_for(reward).policy)
        visits = (occupancy if self._kind == "total" else endless_shares)(self._mdp, weights)
        taken = (weights * visits[self._problem.pair_state])[self._pairs]
        return Member(pairs := np.flatnonzero(taken), taken[pairs])
