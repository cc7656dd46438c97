"""SARSA, n-step SARSA and SARSA(λ) (Sutton and Barto, sections 6.4, 7.2 and 12.7)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, choose_next_action, chosen_action, goes_on, observe, take
from gym_dp.learning.loop.learner import Learner, move_towards
from gym_dp.learning.loop.n_steps import Window, checked_n, learn_from_n_steps, new_window
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.rule import Rule, forgetting_for
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.traces import Traces, follow_traces, mark, traces_from
from gym_dp.learning.loop.training import EPSILON, control
from gym_dp.numerics.jit import kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack


@kernel
def _sarsa(learner: Learner, env: Env, _: object) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        action = chosen_action(learner, state)
        step = take(learner, env, action)
        # Q(S, A) ← Q(S, A) + α [R + γ Q(S', A') - Q(S, A)]
        future = 0.0 if step.terminated else learner.table[step.next_state, choose_next_action(learner, step)]
        move_towards(learner, state, action, step.reward + learner.gamma * future)


@kernel
def _n_step_sarsa(learner: Learner, env: Env, window: Window) -> None:
    while goes_on(learner):
        action = chosen_action(learner, observe(learner, env))
        step = take(learner, env, action)
        # Q(S[τ], A[τ]) moves towards R[τ + 1] + ... + γⁿ Q(S[τ + n], A[τ + n])
        future = 0.0 if step.terminated else learner.table[step.next_state, choose_next_action(learner, step)]
        learn_from_n_steps(learner, window, step, action, future)


@kernel
def _sarsa_lambda(learner: Learner, env: Env, traces: Traces) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        action = chosen_action(learner, state)
        step = take(learner, env, action)
        # δ = R + γ Q(S', A') - Q(S, A)
        future = 0.0 if step.terminated else learner.table[step.next_state, choose_next_action(learner, step)]
        target = step.reward + learner.gamma * future
        # Q ← Q + α δ z, and then z ← γ λ z
        mark(learner, traces, state, action, target)
        follow_traces(learner, traces, step, target - learner.table[state, action])


@with_training_help
def sarsa(
    source: Source,
    *,
    epsilon: Schedule = EPSILON,
    n: int = 1,
    lam: float = 0.0,
    traces: str = "replacing",
    **options: Unpack[Training],
) -> Solution:
    """Learn the action values of the ε-greedy policy that is being followed.

    `n` steps of rewards come before the estimate; or `lam` is λ, with `traces` as in `td_prediction`.

    >>> import gymnasium as gym
    >>> int(sarsa(gym.make("DPGrid-v0"), episodes=500, seed=0).policy[1])  # Left, into the corner.
    3
    """
    new_traces = traces_from(lam, traces)
    if (n := checked_n(n, lam)) > 1:
        rule = Rule(_n_step_sarsa, partial(new_window, n), forgetting=forgetting_for(1 / n))
    else:
        rule = Rule(_sarsa_lambda, new_traces, forgetting=forgetting_for(1 - lam)) if lam else Rule(_sarsa)
    return control(sarsa, rule, source, epsilon, options)
