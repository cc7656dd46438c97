"""Counted experience, and the model that it suggests."""

from __future__ import annotations

import numpy as np

from gym_dp.model.build.from_counts import Counted
from gym_dp.model.estimated import EstimatedMDP, estimated
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats


class Tally:
    """How often each outcome of each pair was seen, and what it paid."""

    def __init__(self, outline: Outline, gamma: float) -> None:
        self.counts = np.zeros((outline.n_states, outline.n_actions), np.int64)
        self._outline, self._gamma = outline, gamma
        self._names = outline.state_names, outline.action_names
        self._outcomes: dict[tuple[int, int, int, bool], list[float]] = {}

    def add(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        self.counts[state, action] += 1
        seen = self._outcomes.setdefault((state, action, next_state, terminated), [0, 0.0])
        seen[0] += 1
        seen[1] += (reward - seen[1]) / seen[0]

    def optimistic(self, legal: Flags, terminal: Flags, start: Floats, gamma: float) -> MDP:
        """The model in which an untried pair is worth at least as much as anything seen so far."""
        seen = self._counted()
        lowest, highest = seen.reward.min(), seen.reward.max()
        # Even before any gain has been seen, the unknown must look better than standing still for nothing.
        prize = highest / (1 - gamma) if highest > 0 else -lowest or 1.0
        state, action = np.nonzero(self._untried(legal, terminal))
        return seen.model(*self._names, (state, action, state, 1.0, prize, True), start, gamma)

    def cautious(self, legal: Flags, terminal: Flags, start: Floats) -> EstimatedMDP:
        """The model without the untried pairs. Where none was tried, the worst that was seen goes on."""
        untried, seen = self._untried(legal, terminal), self._counted()
        state = np.flatnonzero(~self.counts.any(axis=1) & ~terminal)
        mdp = seen.model(
            *self._names, seen.worst_for_ever(state, legal[state].argmax(axis=1)), start, self._gamma
        )
        kept = "layout", "observation_numbering", "action_numbering"
        return estimated(mdp, self.counts, untried, **{name: getattr(self._outline, name) for name in kept})

    def _untried(self, legal: Flags, terminal: Flags) -> Flags:
        return np.asarray(legal & (self.counts == 0) & ~terminal[:, None])

    def _counted(self) -> Counted:
        state, action, next_state, terminated = np.array(list(self._outcomes), np.int64).T
        times, reward = np.array(list(self._outcomes.values())).T
        return Counted(state, action, next_state, terminated == 1, times, reward)
