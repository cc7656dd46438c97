"""Eligibility traces, kept only for the entries of the table that have one."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np

from gym_dp.learning.loop.episodes import Transition
from gym_dp.learning.loop.latest import note_update
from gym_dp.learning.loop.learner import Learner, default_step, step_size
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.jit import helper

NEGLIGIBLE_TRACE = 1e-15


class Traces(NamedTuple):
    lam: float
    accumulating: bool
    weights: Floats
    """Each entry's eligibility, times its step size."""
    eligible: Integers
    """The state and column of each entry that has a weight, so that a step need not visit them all."""
    length: Integers


def traces_from(lam: object, kind: str) -> Callable[[Learner], Traces]:
    """Check the two options, and give what makes a run's traces."""
    if not isinstance(lam, Real) or not 0 <= float(lam) <= 1:
        raise ValueError(f"lam is {lam!r}, but must be a number from 0 to 1")
    if kind not in ("replacing", "accumulating"):
        raise ValueError(f'traces is {kind!r}, but must be "replacing" or "accumulating"')

    def new_traces(learner: Learner) -> Traces:
        weights, eligible = np.zeros(learner.table.shape), np.zeros((learner.table.size, 2), np.int64)
        return Traces(float(lam), kind == "accumulating", weights, eligible, np.zeros(1, np.int64))

    return new_traces


@helper
def mark(learner: Learner, traces: Traces, state: int, column: int, target: float) -> None:
    """Make an entry that was just visited eligible."""
    alpha, weights = step_size(learner, state, column, default_step(learner, state, column)), traces.weights
    if weights[state, column] == 0:
        traces.eligible[traces.length[0], 0], traces.eligible[traces.length[0], 1] = state, column
        traces.length[0] += 1
    weights[state, column] = alpha + traces.accumulating * weights[state, column]
    if len(learner.latest):
        note_update(
            learner.latest, state, column, learner.table[state, column], weights[state, column], target
        )


@helper
def follow_traces(learner: Learner, traces: Traces, step: Transition, error: float) -> None:
    """Move each eligible entry by its share of the error, and let its trace decay."""
    decay = 0.0 if step.terminated or step.truncated else learner.gamma * traces.lam
    weights, eligible, kept = traces.weights, traces.eligible, 0
    for at in range(traces.length[0]):
        state, column = eligible[at, 0], eligible[at, 1]
        learner.table[state, column] += weights[state, column] * error
        weights[state, column] *= decay
        if weights[state, column] > NEGLIGIBLE_TRACE:
            eligible[kept, 0], eligible[kept, 1] = state, column
            kept += 1
        else:
            weights[state, column] = 0.0
    traces.length[0] = kept
