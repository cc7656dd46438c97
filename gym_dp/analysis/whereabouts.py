"""Where a policy spends its time, and where it ends."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gym_dp.engine.chain import Approximate, expected_visits, reported, totals, without
from gym_dp.engine.problem import Problem
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Floats, owners, run_sums


class Whereabouts(NamedTuple):
    final_states: Floats
    visits: Floats


def from_start(mdp: MDP, values: Floats, errors: Floats) -> Approximate:
    starts = np.flatnonzero(mdp.start)
    with np.errstate(over="ignore", invalid="ignore"):
        return Approximate(
            float(mdp.start[starts] @ values[starts]), float(mdp.start[starts] @ errors[starts])
        )


@dataclass(eq=False)
class Passage:
    """The same along an undiscounted chain. They cost more than the totals, so they wait until asked."""

    mdp: MDP
    chain: Problem
    recurrent: Flags
    ending_probability: float

    @cached_property
    def _passing_visits(self) -> Floats:
        visits = expected_visits(without(self.chain, self.recurrent), self.mdp.start)
        self.chain.last_system.clear()
        return visits

    @cached_property
    def visits(self) -> Floats:
        return np.where(self.recurrent, np.inf, self._passing_visits)

    @cached_property
    def final_states(self) -> Floats:
        mdp, rows, passing = self.mdp, self.chain.rows, without(self.chain, self.recurrent)
        final, state = mdp.start * mdp.terminal, self.chain.pair_state[owners(rows.first_outcome)]
        endings = np.flatnonzero((rows.successor >= mdp.n_states) & passing.is_live[state])
        targets = np.unique(ends_in := rows.successor[endings] - mdp.n_states)
        if len(targets) <= 1 and not final.any():
            final[targets] = 1.0
        elif not np.isinf(visits := self._passing_visits).any():
            final += np.bincount(ends_in, visits[state[endings]] * rows.probability[endings], mdp.n_states)
        else:  # The visits are beyond float64, but the chance of each ending is not.
            for target in targets.tolist():
                paid = run_sums(
                    rows.first_outcome, rows.probability * (rows.successor == mdp.n_states + target)
                )
                chance = from_start(mdp, *totals(passing.with_rewards(paid)))
                final[target] += reported("where they end", chance)
            self.chain.last_system.clear()
        return np.asarray(final * (self.ending_probability / (final.sum() or 1.0)))
