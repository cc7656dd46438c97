"""TD(λ) prediction (Sutton and Barto, sections 6.1 and 12.2)."""

from __future__ import annotations

from functools import partial
from numbers import Real
from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, goes_on, observe, take
from gym_dp.learning.loop.latest import note_update
from gym_dp.learning.loop.learner import EPISODE, Learner, choose_action, fading, step_size
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.traces import Traces, follow_traces, mark, new_traces
from gym_dp.learning.loop.training import Training, predict
from gym_dp.model.agents import Agent
from gym_dp.numerics.jit import helper, kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

FORGETTING = 40.0


@kernel
def _td_prediction(learner: Learner, env: Env, traces: Traces) -> None:
    values = learner.table
    while goes_on(learner):
        state = observe(learner, env)
        step = take(learner, env, choose_action(learner, state))
        # δ = R + γ V(S') - V(S)
        future = 0.0 if step.terminated else values[step.next_state, 0]
        error = step.reward + learner.gamma * future - values[state, 0]
        # V ← V + α δ z, and then z ← γ λ z
        default = fading(traces.forgetting[0], learner.updates[state, 0])
        mark(traces, state, step_size(learner, state, 0, default))
        if len(learner.latest):
            note_update(learner.latest, state, 0, traces.weights[state], values[state, 0] + error)
        over = step.terminated or step.truncated
        decay = 0.0 if over else learner.gamma * traces.lam
        follow_traces(traces, values, error, decay)
        if over:
            _adapt_forgetting(learner, traces, step.terminated)


@helper
def _adapt_forgetting(learner: Learner, traces: Traces, terminated: bool) -> None:
    """A value is built up piece by piece, so the default α must stay large for as long as a return lasts."""
    counts = traces.steps_and_endings
    counts[0], counts[1] = counts[0] + learner.lengths[learner.now[EPISODE]], counts[1] + terminated
    span = 1 / (1 - learner.gamma + (counts[1] + 1) / counts[0])
    traces.forgetting[0] = max(learner.forgetting, (1 - traces.lam) * span)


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
    memory = partial(new_traces, float(lam), traces == "accumulating")
    return predict(
        td_prediction, Rule(_td_prediction, memory, forgetting=FORGETTING), source, policy, options
    )
