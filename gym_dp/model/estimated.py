"""A model that was counted from experience."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Integers


@dataclass(frozen=True, eq=False, repr=False)
class EstimatedMDP(MDP):
    """An `MDP` whose probabilities are observed frequencies.

    A planner's error bound is about this model, not about the environment that it was estimated from.
    """

    counts: Integers = field(kw_only=True)
    """(S, A): how often each pair was tried."""
    untried: Flags = field(kw_only=True)
    """(S, A): the pairs that the environment may allow, but of which nothing is known."""

    def __repr__(self) -> str:
        untried = np.count_nonzero(self.untried)
        return (
            f"{super().__repr__()[:-1]}, estimated from {self.counts.sum():,} steps; "
            f"{untried:,} of {untried + np.count_nonzero(self.counts):,} pairs never tried>"
        )


def estimated(mdp: MDP, counts: Integers, untried: Flags, **changes: Any) -> EstimatedMDP:
    return EstimatedMDP(**mdp.arguments() | changes, counts=counts, untried=untried)
