"""Double Q-learning (Sutton and Barto, section 6.7)."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.engine.solution import Solution
from gym_dp.learning.loop.episodes import Env, goes_on, observe, take
from gym_dp.learning.loop.latest import note_update
from gym_dp.learning.loop.learner import Learner, choose_action, greedy_action, harmonic_step, nth_step_size
from gym_dp.learning.loop.options import Training, with_training_help
from gym_dp.learning.loop.rule import Rule
from gym_dp.learning.loop.schedules import Schedule
from gym_dp.learning.loop.training import EPSILON, control
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.draws import draw
from gym_dp.numerics.jit import helper, kernel

if TYPE_CHECKING:
    from typing_extensions import Unpack

FORGETTING = 30.0
"""Less than Q-learning's, since each table sees only half of the steps."""


class Estimate(NamedTuple):
    table: Floats
    updates: Integers


@kernel
def _double_q_learning(learner: Learner, env: Env, estimates: tuple[Estimate, Estimate]) -> None:
    while goes_on(learner):
        state = observe(learner, env)
        action = choose_action(learner, state)
        step = take(learner, env, action)
        coin = 0 if draw(learner.draws) < 0.5 else 1
        one, other = estimates[coin], estimates[1 - coin]
        # Q₁(S, A) ← Q₁(S, A) + α [R + γ Q₂(S', argmax Q₁(S', ·)) - Q₁(S, A)]
        future = 0.0
        if not step.terminated:
            future = other.table[step.next_state, greedy_action(learner, one.table, step.next_state)]
        _move_towards(learner, one, state, action, step.reward + learner.gamma * future)
        learner.table[state, action] = (one.table[state, action] + other.table[state, action]) / 2


@helper
def _move_towards(learner: Learner, one: Estimate, state: int, action: int, target: float) -> None:
    before, earlier = one.table[state, action], one.updates[state, action]
    default = min(harmonic_step(learner.forgetting[0], earlier), learner.evidence.largest_step[0])
    alpha = nth_step_size(learner, earlier + 1, default)
    if len(learner.latest):
        note_update(learner.latest, state, action, before, alpha, target)
    one.table[state, action] += alpha * (target - before)
    one.updates[state, action] += 1
    learner.updates[state, action] += 1


def _new_estimates(learner: Learner) -> tuple[Estimate, ...]:
    return tuple(Estimate(learner.table.copy(), np.zeros_like(learner.updates)) for _ in range(2))


@with_training_help
def double_q_learning(
    source: Source, *, epsilon: Schedule = EPSILON, **options: Unpack[Training]
) -> Solution:
    """Q-learning with two tables: one picks the best action, and the other says what it is worth.

    It acts on their mean, which is also its `q_values`.

    >>> import gymnasium as gym
    >>> round(double_q_learning(gym.make("DPGrid-v0"), episodes=500, seed=0).value_of(3))
    -3
    """
    rule = Rule(_double_q_learning, _new_estimates, forgetting=FORGETTING, draws=2)
    return control(double_q_learning, rule, source, epsilon, options)
