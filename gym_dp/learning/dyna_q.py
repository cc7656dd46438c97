"""Dyna-Q and Dyna-Q+ (Sutton and Barto, sections 8.2 and 8.3)."""

from __future__ import annotations

import math
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING

from gym_dp.adapters.from_env import Source
from gym_dp.engine.options import check_one_of
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.dyna_model import Model, make_room, new_model, recall, remember
from gym_dp.learning.loop.episodes import Env, Transition, goes_on, observe, take
from gym_dp.learning.loop.learner import STEP, Learner, best_value, choose_action, default_step, update
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, control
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
        _q_update(learner, step, 0.0, 1.0)
        remember(learner, model, step)
        for _ in range(model.planning_steps):
            step = recall(model, learner.draws)
            # Dyna-Q+ adds κ √τ to the reward of a pair that was last tried τ steps ago.
            bonus = 0.0
            if model.bonus > 0:
                bonus = model.bonus * math.sqrt(learner.now[STEP] - model.last_tried[step.state, step.action])
            # Replaying a few lucky outcomes would undo the caution of the default step size.
            support = min(
                max(model.times[step.state, step.action], 1) * learner.evidence.largest_step[0], 1.0
            )
            _q_update(learner, step, bonus, support * support)


@helper
def _q_update(learner: Learner, step: Transition, bonus: float, share: float) -> None:
    future = 0.0 if step.terminated else best_value(learner, step.next_state)
    default = share * default_step(learner, step.state, step.action)
    update(learner, step.state, step.action, step.reward + bonus + learner.gamma * future, default)


@with_training_help
def dyna_q(
    source: Source,
    *,
    planning_steps: int = 10,
    bonus: float = 0.0,
    model: str = "counts",
    epsilon: Schedule = EPSILON,
    **options: Unpack[Training],
) -> Solution:
    """Q-learning, with `planning_steps` more updates after each step, on pairs that it has tried before.

    `bonus` is the κ of Dyna-Q+, whose values include the bonuses. The `model` "counts" every outcome of a
    pair, or like the book's keeps only the "latest", which suits a world that changes but has no chance.

    >>> import gymnasium as gym
    >>> round(dyna_q(gym.make("CliffWalking-v1"), episodes=200, seed=0).start_value)
    -13
    """
    planning_steps = checked_count("planning_steps", planning_steps, least=0)
    if planning_steps > MOST_PLANNING_STEPS:
        raise ValueError(f"planning_steps is {planning_steps:,}, but the most is {MOST_PLANNING_STEPS:,}")
    if not isinstance(bonus, Real) or not 0 <= bonus < math.inf:
        raise ValueError(f"bonus is {bonus!r}, but must be a small number, at least 0")
    check_one_of("model", model, ("counts", "latest"))
    memory = partial(new_model, planning_steps, float(bonus), model == "counts")
    # Planning adds updates but no news, so the step size must shrink that much more slowly.
    forgetting = Rule.forgetting * (1 + planning_steps)
    rule = Rule(_dyna_q, memory, make_room, forgetting, draws=2 * planning_steps)
    return control(dyna_q, rule, source, epsilon, options)
