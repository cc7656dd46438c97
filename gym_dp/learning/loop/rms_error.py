"""A learner's error after each episode, measured inside its compiled loop."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from gym_dp.model.outline import Outline
from gym_dp.model.values import Values, read_values
from gym_dp.numerics.arrays import Flags, Floats, Integers
from gym_dp.numerics.jit import helper


class RMSError:
    """Pass it to learners as `errors=`. It keeps each run's root mean square error, episode by episode.

    `true_values` is a `Solution`, or whatever else gives a value for each state. The mean is over the
    `states` with these labels, by default all that are not terminal.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> walk = gym.make("RandomWalk-v0")
    >>> errors = RMSError(dp.solve(walk))
    >>> runs = [dp.td_prediction(walk, episodes=50, errors=errors, seed=seed) for seed in range(3)]
    >>> len(errors.curves), len(errors.mean), round(float(errors.mean[0]), 3)
    (3, 51, 0.553)
    """

    def __init__(self, true_values: Values, states: Iterable[Hashable] | None = None) -> None:
        self.true_values, self.states = true_values, None if states is None else list(states)
        self.curves: list[Floats] = []
        """For each run so far: its error after 0, 1, 2, ... episodes."""

    @property
    def mean(self) -> Floats:
        """The mean of the curves, for as many episodes as every run had."""
        if not self.curves:
            raise ValueError("no run has been measured yet; pass this object to a learner as errors=")
        shortest = min(map(len, self.curves))
        return np.asarray(np.mean([curve[:shortest] for curve in self.curves], axis=0))


class Truth(NamedTuple):
    states: Integers
    """Those that count. It is empty if no error is asked for."""
    values: Floats


def truth_for(errors: RMSError | None, mdp: Outline) -> Truth:
    if errors is None:
        return Truth(np.zeros(0, np.int64), np.zeros(0))
    if not isinstance(errors, RMSError):
        raise TypeError(f"errors is {errors!r:.60}, but must be a dp.RMSError(true_values)")
    values = read_values(mdp, errors.true_values, "true_values")
    # A learner's values are finite, so a hopeless state would make every error infinite.
    counts = ~mdp.terminal & np.isfinite(values)
    if errors.states is not None:
        counts &= np.isin(np.arange(mdp.n_states), [mdp.state_names.number(state) for state in errors.states])
    if not counts.any():
        raise ValueError("RMSError has no state to measure: it leaves out the terminal and the hopeless")
    return Truth(np.flatnonzero(counts), values)


@helper
def rms_error(truth: Truth, table: Floats, legal: Flags) -> float:
    total = 0.0
    for at in range(len(truth.states)):
        state, value = truth.states[at], -math.inf
        for column in range(table.shape[1]):
            if table.shape[1] == 1 or legal[state, column]:
                value = max(value, table[state, column])
        total += (value - truth.values[state]) * (value - truth.values[state])
    return math.sqrt(total / len(truth.states))
