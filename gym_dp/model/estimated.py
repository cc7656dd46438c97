"""A model that was counted from experience."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Integers, owners


@dataclass(frozen=True, eq=False, repr=False)
class EstimatedMDP(MDP):
    """An `MDP` whose probabilities are observed frequencies.

    A planner's error bound is about this model, not about the environment that it was estimated from.
    """

    tries: Integers = field(kw_only=True)
    """How often each action was tried: by pair for a log, and otherwise (S, A)."""
    known_untried: Flags | None = field(kw_only=True)
    """None for a log, which does not say what is legal: any state that has an action may have them all."""

    @cached_property
    def counts(self) -> Integers:
        """(S, A): how often each pair was tried."""
        return self.tries if self.tries.ndim == 2 else self.by_state_and_action(self.tries, 0, 0)

    @cached_property
    def untried(self) -> Flags:
        """(S, A): the pairs that the environment may allow, but of which nothing is known."""
        if self.known_untried is not None:
            return self.known_untried
        return np.asarray((self.counts == 0) & (np.diff(self.first_pair) > 0)[:, None])

    @property
    def pair_counts(self) -> Integers:
        """How often each legal pair was tried, in the order of the pairs."""
        return self.tries[owners(self.first_pair), self.pair_action] if self.tries.ndim == 2 else self.tries

    @property
    def n_untried(self) -> int:
        if self.known_untried is not None:
            return int(np.count_nonzero(self.known_untried))
        acting = int(np.count_nonzero(np.diff(self.first_pair)))
        return acting * self.n_actions - int(np.count_nonzero(self.tries))

    def __repr__(self) -> str:
        tries, untried = self.pair_counts, self.n_untried
        return (
            f"{super().__repr__()[:-1]}, estimated from {tries.sum():,} steps; "
            f"{untried:,} of {untried + np.count_nonzero(tries):,} pairs never tried>"
        )


def estimated(mdp: MDP, counts: Integers, untried: Flags | None, **changes: Any) -> EstimatedMDP:
    return EstimatedMDP(**mdp.arguments() | changes, tries=counts, known_untried=untried)


def from_log_counts(mdp: MDP, state: Integers, action: Integers, times: Integers) -> EstimatedMDP:
    """The model with how often each of its pairs was logged."""
    keys = owners(mdp.first_pair).astype(np.int64) * mdp.n_actions + mdp.pair_action
    pair = np.searchsorted(keys, state * mdp.n_actions + action)
    return estimated(mdp, np.bincount(pair, times, len(keys)).astype(np.int64), None)
