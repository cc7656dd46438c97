"""SARSA (Sutton and Barto, section 6.4)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gym_dp.learning.learner import UNDECIDED, Learner, Transition, choose_action, move_towards
from gym_dp.learning.rule import Rule
from gym_dp.learning.schedules import Schedule
from gym_dp.learning.training import EPSILON, Training, control
from gym_dp.model.from_env import Source
from gym_dp.model.jit import helper
from gym_dp.planning.solution import Solution

if TYPE_CHECKING:
    from typing_extensions import Unpack


@helper
def _sarsa(learner: Learner, _: object, step: Transition) -> int:
    next_action, future = UNDECIDED, 0.0
    if not step.terminated:
        next_action = choose_action(learner, step.next_state)
        future = learner.table[step.next_state, next_action]
    move_towards(learner, step.state, step.action, step.reward + learner.gamma * future)
    return next_action


def sarsa(source: Source, *, epsilon: Schedule = EPSILON, **options: Unpack[Training]) -> Solution:
    """Learn the action values of the ε-greedy policy that is being followed.

    >>> import gymnasium as gym
    >>> int(sarsa(gym.make("DPGrid-v0"), episodes=500, seed=0).policy[1])  # Left, into the corner.
    3
    """
    return control(sarsa, Rule(_sarsa), source, epsilon, options)
