"""Differential SARSA, for the average reward of a task that never ends (Sutton and Barto, section 10.3)."""

from __future__ import annotations

from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, choose_next_action, chosen_action, goes_on, observe, take
from gym_dp.learning.loop.learner import Learner, default_step, shift, step_size
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, control
from gym_dp.numerics.arrays import Floats
from gym_dp.numerics.jit import kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Average(NamedTuple):
    reward: Floats
    """The estimate R̄."""
    beta: float
    beta_per_alpha: float
    """R̄ has the step size `beta + beta_per_alpha * α`, of which one part is 0."""


@kernel
def _differential_sarsa(learner: Learner, env: Env, average: Average) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        action = chosen_action(learner, state)
        step = take(learner, env, action)
        if step.terminated:
            return
        # δ = R - R̄ + Q(S', A') - Q(S, A)
        future = learner.table[step.next_state, choose_next_action(learner, step)]
        target = step.reward - average.reward[0] + future
        # R̄ ← R̄ + β δ, and Q(S, A) ← Q(S, A) + α δ
        alpha = step_size(learner, state, action, default_step(learner, state, action))
        beta = average.beta + average.beta_per_alpha * alpha
        average.reward[0] += beta * (target - learner.table[state, action])
        shift(learner, state, action, alpha, target)


def _new_average(beta: float | None, learner: Learner) -> Average:
    if beta is not None:
        return Average(np.zeros(1), float(beta), 0.0)
    # R̄ is updated at every step, and an entry of the table only at its own. This lets both learn as fast.
    return Average(np.zeros(1), 0.0, 1 / np.count_nonzero(learner.legal))


@with_training_help
def differential_sarsa(
    source: Source, *, epsilon: Schedule = EPSILON, beta: float | None = None, **options: Unpack[Training]
) -> Solution:
    """Learn to earn the most per step in the long run. `beta` is the step size of the average reward.

    Every entry of `values` is the estimate of that average, and `q_values` holds the differential values.
    It takes no `gamma` and no `errors`.

    >>> import gymnasium as gym
    >>> round(differential_sarsa(gym.make("RecyclingRobot-v0"), steps=200_000, seed=0).start_value, 1)
    1.8
    """
    if beta is not None and not (isinstance(beta, Real) and 0 <= beta <= 1):
        raise ValueError(f"beta is {beta!r}, but must be a number from 0 to 1")
    if options.get("gamma") not in (None, 1):
        raise TypeError("gamma means nothing to differential_sarsa, which does not discount; dp.sarsa does")
    if options.get("errors") is not None:
        raise TypeError("errors means nothing to differential_sarsa, whose values are one average reward")
    options["gamma"] = 1.0
    rule = Rule(
        _differential_sarsa, partial(_new_average, beta), average_reward=lambda memory: memory.reward[0]
    )
    return control(differential_sarsa, rule, source, epsilon, options)
