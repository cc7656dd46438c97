"""TD(λ) and n-step TD prediction (Sutton and Barto, sections 6.1, 7.1 and 12.2)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, goes_on, observe, take
from gym_dp.learning.loop.learner import ENDINGS, STEP, Learner, choose_action
from gym_dp.learning.loop.n_steps import Window, checked_n, learn_from_n_steps, new_window
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.traces import Traces, follow_traces, mark, traces_from
from gym_dp.learning.loop.training import predict
from gym_dp.model.agents import Agent
from gym_dp.numerics.jit import helper, kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

LEAST_FORGETTING = 40.0


@kernel
def _td_prediction(learner: Learner, env: Env, traces: Traces) -> None:
    values = learner.table
    while goes_on(learner):
        state = observe(learner, env)
        step = take(learner, env, choose_action(learner, state))
        # δ = R + γ V(S') - V(S)
        target = step.reward + learner.gamma * (0.0 if step.terminated else values[step.next_state, 0])
        # V ← V + α δ z, and then z ← γ λ z
        mark(learner, traces, state, 0, target)
        follow_traces(learner, traces, step, target - values[state, 0])
        if step.terminated or step.truncated:
            _adapt_forgetting(learner, 1 - traces.lam)


@kernel
def _n_step_td(learner: Learner, env: Env, window: Window) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        step = take(learner, env, choose_action(learner, state))
        # V(S[τ]) ← V(S[τ]) + α [R[τ + 1] + ... + γⁿ V(S[τ + n]) - V(S[τ])]
        future = 0.0 if step.terminated else learner.table[step.next_state, 0]
        learn_from_n_steps(learner, window, step, 0, future)
        if step.terminated or step.truncated:
            _adapt_forgetting(learner, 1 / len(window.states))


@helper
def _adapt_forgetting(learner: Learner, bootstraps_per_step: float) -> None:
    """A value is built up piece by piece, so the default α must stay large for as long as a return lasts."""
    span = 1 / (1 - learner.gamma + (learner.now[ENDINGS] + 1) / learner.now[STEP])
    learner.forgetting[0] = max(LEAST_FORGETTING, bootstraps_per_step * span)


@with_training_help
def td_prediction(
    source: Source,
    policy: Agent = None,
    *,
    n: int = 1,
    lam: float = 0.0,
    traces: str = "replacing",
    **options: Unpack[Training],
) -> Solution:
    """Learn the values of a policy, by default the uniform one: by one-step TD, n-step TD or TD(λ).

    `n` steps of rewards come before the estimate; or `lam` is λ. `traces` is "replacing", or
    "accumulating", which can diverge unless α is small.

    >>> import gymnasium as gym
    >>> round(td_prediction(gym.make("DPGrid-v0"), [3] * 16, gamma=0.5, episodes=50, seed=0).value_of(2), 2)
    -1.5
    """
    rule = Rule(_td_prediction, traces_from(lam, traces), forgetting=LEAST_FORGETTING)
    if (n := checked_n(n, lam)) > 1:
        rule = Rule(_n_step_td, partial(new_window, n), forgetting=LEAST_FORGETTING)
    return predict(td_prediction, rule, source, policy, options)
