"""Q-learning (Sutton and Barto, section 6.5)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.learning.learner import UNDECIDED, Learner, Transition, best_value, move_towards
from gym_dp.learning.rule import Rule
from gym_dp.learning.schedules import Schedule
from gym_dp.learning.training import EPSILON, Training, control
from gym_dp.model.from_env import Source
from gym_dp.model.jit import helper
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack


@helper
def q_update(
    learner: Learner, state: int, action: int, reward: float, next_state: int, terminated: bool
) -> None:
    future = 0.0 if terminated else best_value(learner, next_state)
    move_towards(learner, state, action, reward + learner.gamma * future)


@helper
def _q_learning(learner: Learner, _: object, step: Transition) -> int:
    q_update(learner, step.state, step.action, step.reward, step.next_state, step.terminated)
    return UNDECIDED


def q_learning(source: Source, *, epsilon: Schedule = EPSILON, **options: Unpack[Training]) -> Solution:
    """Learn the optimal action values while acting ε-greedily.

    >>> import gymnasium as gym
    >>> round(q_learning(gym.make("CliffWalking-v1"), episodes=500, seed=0).start_value)
    -13
    """
    return control(q_learning, Rule(_q_learning), source, epsilon, options)
