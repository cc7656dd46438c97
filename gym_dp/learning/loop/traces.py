"""Eligibility traces, kept only for the states that have one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.learning.loop.learner import Learner
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.jit import helper

NEGLIGIBLE_TRACE = 1e-15


class Traces(NamedTuple):
    lam: float
    accumulating: bool
    weights: Floats
    """Each state's eligibility, times its step size."""
    eligible: Integers
    """The states that have a weight, so that a step need not visit all states."""
    length: Integers
    steps_and_endings: Integers
    """How many steps the run has taken, and how many of them terminated."""
    forgetting: Floats
    """See `fading`. It grows if returns turn out to be long."""


def new_traces(lam: float, accumulating: bool, learner: Learner) -> Traces:
    n_states = len(learner.table)
    eligibility = np.zeros(n_states), np.zeros(n_states, np.int64), np.zeros(1, np.int64)
    return Traces(lam, accumulating, *eligibility, np.zeros(2, np.int64), np.array([learner.forgetting]))


@helper
def mark(traces: Traces, state: int, alpha: float) -> None:
    """Make a state that was just visited eligible."""
    if traces.weights[state] == 0:
        traces.eligible[traces.length[0]] = state
        traces.length[0] += 1
    traces.weights[state] = alpha + traces.accumulating * traces.weights[state]


@helper
def follow_traces(traces: Traces, values: Floats, error: float, decay: float) -> None:
    """Move each eligible state's value by its share of the error, and let its trace decay."""
    weights, kept = traces.weights, 0
    for at in range(traces.length[0]):
        state = traces.eligible[at]
        values[state, 0] += weights[state] * error
        weights[state] *= decay
        if weights[state] > NEGLIGIBLE_TRACE:
            traces.eligible[kept] = state
            kept += 1
        else:
            weights[state] = 0.0
    traces.length[0] = kept
