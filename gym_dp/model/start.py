"""The start distribution."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names, quoted
from gym_dp.model.rows import Flags, Floats

Start: TypeAlias = Hashable | Mapping[Any, float] | Floats
"""One state, {state: probability}, or an array with one probability per state."""

SUM_TOLERANCE = 1e-6


def start_distribution(start: Start | None, states: Names, terminal: Flags) -> Floats:
    """The probability of starting in each state; by default, uniform over those that are not terminal."""
    if start is None:
        candidates = terminal if terminal.all() else ~terminal
        return np.divide(candidates, np.count_nonzero(candidates), dtype=np.float64)
    if not isinstance(start, Hashable | Mapping):
        listed = isinstance(start, np.ndarray | list) and np.shape(start) == (states.count,)
        if not listed or np.asarray(start).dtype.kind not in "biuf":
            raise ModelError(
                f"start is {start!r:.60}: give one state, {{state: probability}}, "
                f"or a list of {states.count} probabilities"
            )
        weights = np.array(start, dtype=np.float64)
    else:
        weights = np.zeros(states.count)
        for state, chance in (start if isinstance(start, Mapping) else {start: 1.0}).items():
            try:
                if not isinstance(chance, Real):
                    raise ModelError(f"the probability of state {quoted(state)} is {chance!r}, not a number")
                weights[states.number(state)] += float(chance)
            except ModelError as error:
                raise ModelError(f"start: {error}") from None
    if not (weights >= 0).all():
        wrong = int(np.argmin(weights >= 0))
        raise ModelError(f"the start probability of state {states.show(wrong)} is {weights[wrong]}")
    total = float(weights.sum())
    if abs(total - 1) > SUM_TOLERANCE:
        raise ModelError(f"the start probabilities sum to {total:.9g}, not 1")
    return weights / total
