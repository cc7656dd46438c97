"""Q-learning (Sutton and Barto, section 6.5)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, goes_on, observe, take
from gym_dp.learning.loop.learner import Learner, best_value, choose_action, move_towards
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, control
from gym_dp.numerics.jit import kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack


@kernel
def _q_learning(learner: Learner, env: Env, _: object) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        action = choose_action(learner, state)
        step = take(learner, env, action)
        # Q(S, A) ← Q(S, A) + α [R + γ max Q(S', ·) - Q(S, A)]
        future = 0.0 if step.terminated else best_value(learner, step.next_state)
        move_towards(learner, state, action, step.reward + learner.gamma * future)


@with_training_help
def q_learning(source: Source, *, epsilon: Schedule = EPSILON, **options: Unpack[Training]) -> Solution:
    """Learn the optimal action values while acting ε-greedily.

    >>> import gymnasium as gym
    >>> round(q_learning(gym.make("CliffWalking-v1"), episodes=500, seed=0).start_value)
    -13
    """
    return control(q_learning, Rule(_q_learning), source, epsilon, options)
