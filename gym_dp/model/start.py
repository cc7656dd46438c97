"""The start distribution."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.per_state import is_labelled, read_entries
from gym_dp.numerics.arrays import Flags, Floats, every

Start: TypeAlias = Hashable | Mapping[Any, float] | Floats
"""One state, or the probability of each in any form that `per_state` reads."""

SUM_TOLERANCE = 1e-6
ROUNDING_SLACK = 1e-12
"""How far rounding may take a probability, such as 1 - 0.8 - 0.2, below 0 or above 1."""


def start_distribution(start: Start | None, states: Names, terminal: Flags) -> Floats:
    """The probability of starting in each state; by default, uniform over those that are not terminal."""
    if start is None:
        candidates = terminal if every(terminal) else ~terminal
        return np.divide(candidates, np.count_nonzero(candidates), dtype=np.float64)
    try:
        weights = without_rounding_below_zero(_weights(start, states, terminal))
    except ModelError as error:
        raise ModelError(f"start: {error}") from None
    if not (weights >= 0).all():
        wrong = int(np.argmin(weights >= 0))
        raise ModelError(f"the start probability of state {states.show(wrong)} is {weights[wrong]}")
    total = float(weights.sum())
    if abs(total - 1) > SUM_TOLERANCE:
        raise ModelError(f"the start probabilities sum to {total:.9g}, not 1")
    return weights / total


def _weights(start: Any, states: Names, terminal: Flags) -> Floats:
    if isinstance(start, Hashable) and (states.has(start) or not callable(start)) and not is_labelled(start):
        start = {start: 1.0}
    if (found := read_entries(start, states, terminal, "probability")) is None:
        if np.shape(start) != (states.count,) or np.asarray(start).dtype.kind not in "biuf":
            raise ModelError(
                f"it is {start!r:.60}: give one state, {{state: probability}}, "
                f"or a list of {states.count} probabilities"
            )
        return np.array(start, np.float64)
    weights = np.zeros(states.count)
    for state, chance in zip(*found, strict=True):
        if not isinstance(chance, Real):
            raise ModelError(f"the probability of state {states.show(state)} is {chance!r}, not a number")
        weights[state] = chance
    return weights


def without_rounding_below_zero(probabilities: Floats) -> Floats:
    """What `1 - 0.8 - 0.2` leaves is 0."""
    return np.where((probabilities < 0) & (probabilities >= -ROUNDING_SLACK), 0.0, probabilities)
