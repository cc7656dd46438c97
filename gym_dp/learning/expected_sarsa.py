"""Expected SARSA (Sutton and Barto, sections 6.6 and 7.2)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, goes_on, observe, take
from gym_dp.learning.loop.learner import Learner, choose_action, expected_value, move_towards
from gym_dp.learning.loop.n_steps import Window, checked_n, learn_from_n_steps, new_window
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.rule import Rule, forgetting_for
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, control
from gym_dp.numerics.jit import kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack


@kernel
def _expected_sarsa(learner: Learner, env: Env, _: object) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        action = choose_action(learner, state)
        step = take(learner, env, action)
        # Q(S, A) ← Q(S, A) + α [R + γ Σ π(a | S') Q(S', a) - Q(S, A)]
        future = 0.0 if step.terminated else expected_value(learner, step.next_state)
        move_towards(learner, state, action, step.reward + learner.gamma * future)


@kernel
def _n_step_expected_sarsa(learner: Learner, env: Env, window: Window) -> None:
    while goes_on(learner):
        action = choose_action(learner, observe(learner, env))
        step = take(learner, env, action)
        # Q(S[τ], A[τ]) moves towards R[τ + 1] + ... + γⁿ Σ π(a | S[τ + n]) Q(S[τ + n], a)
        future = 0.0 if step.terminated else expected_value(learner, step.next_state)
        learn_from_n_steps(learner, window, step, action, future)


@with_training_help
def expected_sarsa(
    source: Source, *, epsilon: Schedule = EPSILON, n: int = 1, **options: Unpack[Training]
) -> Solution:
    """SARSA with the mean over the next action in place of a sample of it, after `n` steps of rewards.

    >>> import gymnasium as gym
    >>> int(expected_sarsa(gym.make("DPGrid-v0"), episodes=500, seed=0).policy[4])  # Up, into the corner.
    0
    """
    rule = Rule(_expected_sarsa)
    if (n := checked_n(n)) > 1:
        rule = Rule(_n_step_expected_sarsa, partial(new_window, n), forgetting=forgetting_for(1 / n))
    return control(expected_sarsa, rule, source, epsilon, options)
