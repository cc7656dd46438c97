"""Dyna-Q (Sutton and Barto, section 8.2), with a model that also suits random transitions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.dyna_model import Model, make_room, new_model, recall, remember
from gym_dp.learning.loop.episodes import Env, Transition, goes_on, observe, take
from gym_dp.learning.loop.learner import Learner, best_value, choose_action, default_step, update
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, Training, control
from gym_dp.model.limits import checked_count
from gym_dp.numerics.jit import helper, kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOST_PLANNING_STEPS = 100_000
"""Ctrl-C waits for one step's planning."""


@kernel
def _dyna_q(learner: Learner, env: Env, model: Model) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        step = take(learner, env, choose_action(learner, state))
        _q_update(learner, step, 1.0)
        remember(model, step)
        for _ in range(model.planning_steps):
            step = recall(model, learner.draws)
            # Replaying a few lucky outcomes would undo the caution of the default step size.
            trust = min(model.times[step.state, step.action] * learner.evidence.largest_step[0], 1.0)
            _q_update(learner, step, trust * trust)


@helper
def _q_update(learner: Learner, step: Transition, share: float) -> None:
    future = 0.0 if step.terminated else best_value(learner, step.next_state)
    default = share * default_step(learner, step.state, step.action)
    update(learner, step.state, step.action, step.reward + learner.gamma * future, default)


def dyna_q(
    source: Source, *, planning_steps: int = 10, epsilon: Schedule = EPSILON, **options: Unpack[Training]
) -> Solution:
    """Q-learning, with `planning_steps` more updates after each step, on pairs that it has tried before.

    >>> import gymnasium as gym
    >>> round(dyna_q(gym.make("CliffWalking-v1"), episodes=200, seed=0).start_value)
    -13
    """
    planning_steps = checked_count("planning_steps", planning_steps, least=0)
    if planning_steps > MOST_PLANNING_STEPS:
        raise ValueError(f"planning_steps is {planning_steps:,}, but the most is {MOST_PLANNING_STEPS:,}")
    # Planning adds updates but no news, so the step size must shrink that much more slowly.
    forgetting = Rule.forgetting * (1 + planning_steps)
    rule = Rule(_dyna_q, partial(new_model, planning_steps), make_room, forgetting, draws=2 * planning_steps)
    return control(dyna_q, rule, source, epsilon, options)
