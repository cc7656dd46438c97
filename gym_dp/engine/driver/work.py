"""Counting a planner's work."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.steps import Tally, Update
from gym_dp.numerics.arrays import Indices, Integers


class Work:
    def __init__(self, every_state: Indices) -> None:
        self.sweeps = self.improvements = 0
        self._every_state = every_state
        self._whole_sweeps = self._other_backups = 0
        self._by_state = np.zeros(0, np.int64)
        self._tally: Tally | None = None

    def count(self, step: Update) -> None:
        self.sweeps += step.sweeps
        self.improvements += step.improvements
        self._tally = step.tally or self._tally
        if step.states is self._every_state:
            self._whole_sweeps += step.times
        elif step.states is not None and len(step.states):
            if not len(self._by_state):
                self._by_state = np.zeros(int(self._every_state.max()) + 1, np.int64)
            np.add.at(self._by_state, step.states, step.times)
            self._other_backups += step.times * len(step.states)

    def close_tally(self) -> None:
        """Another method begins, whose tally starts from 0."""
        if self._tally is not None:
            self._other_backups += self._tally.backups
            self._by_state, self._tally = self.backup_counts(len(self._tally.by_state)), None
            self._other_backups += self._whole_sweeps * len(self._every_state)
            self._whole_sweeps = 0

    @property
    def backups(self) -> int:
        tallied = 0 if self._tally is None else self._tally.backups
        return self._whole_sweeps * len(self._every_state) + self._other_backups + tallied

    def backup_counts(self, n_states: int) -> Integers:
        counts = (
            np.zeros(n_states, np.int64) if self._tally is None else self._tally.by_state[:n_states].copy()
        )
        if self._whole_sweeps:
            counts[self._every_state] += self._whole_sweeps
        counts[: len(self._by_state)] += self._by_state[:n_states]
        return counts
