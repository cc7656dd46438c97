"""Expected SARSA (Sutton and Barto, section 6.6)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, goes_on, observe, take
from gym_dp.learning.loop.learner import Learner, choose_action, expected_value, move_towards
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, Training, control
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


def expected_sarsa(source: Source, *, epsilon: Schedule = EPSILON, **options: Unpack[Training]) -> Solution:
    """SARSA with the mean over the next action in place of a sample of it.

    >>> import gymnasium as gym
    >>> int(expected_sarsa(gym.make("DPGrid-v0"), episodes=500, seed=0).policy[4])  # Up, into the corner.
    0
    """
    return control(expected_sarsa, Rule(_expected_sarsa), source, epsilon, options)
