"""SARSA (Sutton and Barto, section 6.4)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, goes_on, is_first_step, observe, take
from gym_dp.learning.loop.learner import Learner, choose_action, move_towards
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, Training, control
from gym_dp.numerics.arrays import Integers
from gym_dp.numerics.jit import kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack


@kernel
def _sarsa(learner: Learner, env: Env, next_action: Integers) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        action = choose_action(learner, state) if is_first_step(learner) else int(next_action[0])
        step = take(learner, env, action)
        # Q(S, A) ← Q(S, A) + α [R + γ Q(S', A') - Q(S, A)]
        future = 0.0
        if not step.terminated:
            next_action[0] = choose_action(learner, step.next_state)
            future = learner.table[step.next_state, next_action[0]]
        move_towards(learner, state, action, step.reward + learner.gamma * future)


def sarsa(source: Source, *, epsilon: Schedule = EPSILON, **options: Unpack[Training]) -> Solution:
    """Learn the action values of the ε-greedy policy that is being followed.

    >>> import gymnasium as gym
    >>> int(sarsa(gym.make("DPGrid-v0"), episodes=500, seed=0).policy[1])  # Left, into the corner.
    3
    """
    return control(sarsa, Rule(_sarsa, lambda _: np.zeros(1, np.int64)), source, epsilon, options)
