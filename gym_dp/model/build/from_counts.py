"""The model that counted moves suggest, which assumes nothing good of what was never seen."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.model.mdp import MDP
from gym_dp.model.start import Start
from gym_dp.numerics.arrays import Flags, Floats, Integers


class Counted(NamedTuple):
    """Each outcome that was seen, how often, and what it paid on average."""

    state: Integers
    action: Integers
    next_state: Integers
    terminated: Flags
    times: NDArray[Any]
    reward: Floats

    def model(
        self, states: Names, actions: Names, assumed: tuple[Any, ...], start: Start | None, gamma: float
    ) -> MDP:
        """Observed frequencies, and the `assumed` outcomes as `from_outcomes` takes them."""
        _, pair = np.unique(self.state * actions.count + self.action, return_inverse=True)
        frequency = self.times / np.bincount(pair, self.times)[pair]
        seen = self.state, self.action, self.next_state, frequency, self.reward, self.terminated
        columns = map(np.concatenate, zip(seen, np.broadcast_arrays(*assumed), strict=True))
        return from_outcomes(states, actions, *columns, gamma=gamma, start=start)

    def worst_for_ever(self, state: Integers, action: Integers | int) -> tuple[Any, ...]:
        """What is assumed of states in which nothing was tried."""
        return state, action, state, 1.0, min(self.reward.min(), 0.0), False


def count_moves(moves: Counted, n_states: int, n_actions: int) -> Counted:
    """Merge the entries that have the same outcome."""
    # Numbering the pairs first keeps the key within 64 bits.
    _, pair = np.unique(moves.state * n_actions + moves.action, return_inverse=True)
    key = (pair * n_states + moves.next_state) * 2 + moves.terminated
    distinct, outcome = np.unique(key, return_inverse=True)
    one = np.empty(len(distinct), np.int64)
    one[outcome] = np.arange(len(outcome))
    times = np.bincount(outcome, moves.times)
    # Measured from one of its rewards, an outcome that always paid the same has exactly that mean.
    extra = np.bincount(outcome, moves.times * (moves.reward - moves.reward[one][outcome])) / times
    return Counted._make(
        [*(column[one] for column in moves[:4]), times.astype(np.int64), moves.reward[one] + extra]
    )
