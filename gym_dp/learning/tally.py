"""Counted experience, and the model that it suggests."""

from __future__ import annotations

from typing import Any

import numpy as np

from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.estimated import EstimatedMDP, estimated
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats


class Tally:
    """How often each outcome of each pair was seen, and what it paid."""

    def __init__(self, outline: Outline, gamma: float) -> None:
        self.counts = np.zeros((outline.n_states, outline.n_actions), np.int64)
        self._outline, self._gamma = outline, gamma
        self._outcomes: dict[tuple[int, int, int, bool], list[float]] = {}

    def add(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        self.counts[state, action] += 1
        seen = self._outcomes.setdefault((state, action, next_state, terminated), [0, 0.0])
        seen[0] += 1
        seen[1] += (reward - seen[1]) / seen[0]

    def optimistic(self, legal: Flags, terminal: Flags, start: Floats, gamma: float) -> MDP:
        """The model in which an untried pair is worth at least as much as anything seen so far."""
        lowest, highest = self._reward_range()
        # Even before any gain has been seen, the unknown must look better than standing still for nothing.
        prize = highest / (1 - gamma) if highest > 0 else -lowest or 1.0
        state, action = np.nonzero(self._untried(legal, terminal))
        return self._model((state, action, state, 1.0, prize, True), start, gamma)

    def cautious(self, legal: Flags, terminal: Flags, start: Floats) -> EstimatedMDP:
        """The model without the untried pairs. Where none was tried, the worst that was seen goes on."""
        untried, lowest = self._untried(legal, terminal), min(self._reward_range()[0], 0.0)
        state = np.flatnonzero(~self.counts.any(axis=1) & ~terminal)
        mdp = self._model((state, legal[state].argmax(axis=1), state, 1.0, lowest, False), start, self._gamma)
        kept = "layout", "observation_numbering", "action_numbering"
        return estimated(mdp, self.counts, untried, **{name: getattr(self._outline, name) for name in kept})

    def _untried(self, legal: Flags, terminal: Flags) -> Flags:
        return np.asarray(legal & (self.counts == 0) & ~terminal[:, None])

    def _reward_range(self) -> tuple[float, float]:
        rewards = [reward for _, reward in self._outcomes.values()]
        return min(rewards), max(rewards)

    def _model(self, assumed: tuple[Any, ...], start: Floats, gamma: float) -> MDP:
        state, action, next_state, terminated = np.array(list(self._outcomes), np.int64).T
        times, reward = np.array(list(self._outcomes.values())).T
        seen = state, action, next_state, times / self.counts[state, action], reward, terminated == 1
        columns = map(np.concatenate, zip(seen, np.broadcast_arrays(*assumed), strict=True))
        names = self._outline.state_names, self._outline.action_names
        return from_outcomes(*names, *columns, gamma=gamma, start=start)
