"""TD(λ) prediction (Sutton and Barto, sections 6.1 and 12.2)."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gym_dp.learning.learner import UNDECIDED, Learner, Transition, step_size
from gym_dp.learning.rule import Rule
from gym_dp.learning.training import Training, predict
from gym_dp.model.from_env import Source
from gym_dp.model.jit import helper
from gym_dp.model.rows import Floats, Integers
from gym_dp.planning.solution import Solution
from gym_dp.simulation.agents import Agent

if TYPE_CHECKING:
    from typing_extensions import Unpack

NEGLIGIBLE_TRACE = 1e-15
FORGETTING = 40.0


class Traces(NamedTuple):
    lam: float
    accumulating: bool
    weights: Floats
    """Each state's eligibility, times its step size."""
    eligible: Integers
    """The states that have a weight, so that a step need not visit all states."""
    length: Integers


@helper
def _td_prediction(learner: Learner, traces: Traces, step: Transition) -> int:
    values, weights = learner.table, traces.weights
    future = 0.0 if step.terminated else values[step.next_state, 0]
    error = step.reward + learner.gamma * future - values[step.state, 0]

    if weights[step.state] == 0:
        traces.eligible[traces.length[0]] = step.state
        traces.length[0] += 1
    weights[step.state] = step_size(learner, step.state, 0) + traces.accumulating * weights[step.state]

    decay = 0.0 if step.terminated or step.truncated else learner.gamma * traces.lam
    kept = 0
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
    return UNDECIDED


def td_prediction(
    source: Source,
    policy: Agent = None,
    *,
    lam: float = 0.0,
    traces: str = "replacing",
    **options: Unpack[Training],
) -> Solution:
    """Learn the values of a policy, by default the uniform one. `lam` is λ; 0 gives one-step TD.

    `traces` is "replacing", or "accumulating", which can diverge unless α is small.

    >>> import gymnasium as gym
    >>> round(td_prediction(gym.make("DPGrid-v0"), [3] * 16, gamma=0.5, episodes=50, seed=0).value_of(2), 2)
    -1.5
    """
    if not isinstance(lam, Real) or not 0 <= lam <= 1:
        raise ValueError(f"lam is {lam!r}, but must be a number from 0 to 1")
    if traces not in ("replacing", "accumulating"):
        raise ValueError(f'traces is {traces!r}, but must be "replacing" or "accumulating"')

    def new_traces(learner: Learner) -> Traces:
        n_states = len(learner.table)
        arrays = np.zeros(n_states), np.zeros(n_states, np.int64), np.zeros(1, np.int64)
        return Traces(float(lam), traces == "accumulating", *arrays)

    return predict(
        td_prediction, Rule(_td_prediction, new_traces, forgetting=FORGETTING), source, policy, options
    )
