"""A model that was counted from experience."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Integers, owners


@dataclass(frozen=True, eq=False, repr=False)
class EstimatedMDP(MDP):
    """An `MDP` whose probabilities are observed frequencies.

    A planner's error bound is about this model, not about the environment that it was estimated from.
    """

    counts: Integers = field(kw_only=True)
    """(S, A): how often each pair was tried."""
    untried: Flags = field(kw_only=True)
    """(S, A): the pairs that the environment may allow, but of which nothing is known."""

    @property
    def pair_counts(self) -> Integers:
        """How often each legal pair was tried, in the order of the pairs."""
        return self.counts[owners(self.first_pair), self.pair_action]

    @property
    def n_untried(self) -> int:
        return int(np.count_nonzero(self.untried))

    def __repr__(self) -> str:
        tries, untried = self.pair_counts, self.n_untried
        return (
            f"{super().__repr__()[:-1]}, estimated from {tries.sum():,} steps; "
            f"{untried:,} of {untried + np.count_nonzero(tries):,} pairs never tried>"
        )


def estimated(mdp: MDP, counts: Integers, untried: Flags, **changes: Any) -> EstimatedMDP:
    return EstimatedMDP(**mdp.arguments() | changes, counts=counts, untried=untried)


def from_log_counts(mdp: MDP, state: Integers, action: Integers, times: Integers) -> EstimatedMDP:
    """A log does not say what is legal, so any state that has an action may have them all."""
    counts = mdp.empty_table(np.int64)
    np.add.at(counts, (state, action), times)
    return estimated(mdp, counts, (counts == 0) & (np.diff(mdp.first_pair) > 0)[:, None])
