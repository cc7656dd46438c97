"""The last n steps, which wait for their n-step returns (Sutton and Barto, chapter 7)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.learning.loop.episodes import Transition
from gym_dp.learning.loop.learner import EPISODE, Learner, move_towards
from gym_dp.model.limits import checked_count
from gym_dp.numerics.arrays import Floats, Integers
from gym_dp.numerics.jit import helper


class Window(NamedTuple):
    """Step t of an episode is kept at t mod n."""

    states: Integers
    columns: Integers
    rewards: Floats


def checked_n(n: object, lam: float = 0.0) -> int:
    if (steps := checked_count("n", n)) > 1 and lam:
        raise ValueError("n and lam are two ways to look ahead; give only one")
    return steps


def new_window(n: int, learner: Learner) -> Window:
    size = min(n, learner.limit)
    return Window(np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size))


@helper
def learn_from_n_steps(
    learner: Learner, window: Window, step: Transition, column: int, future: float
) -> None:
    """Keep a step, and update whatever now has its return. `future` is the estimate of what follows."""
    n, taken = len(window.states), int(learner.lengths[learner.now[EPISODE]])
    at, is_over = (taken - 1) % n, step.terminated or step.truncated
    window.states[at], window.columns[at], window.rewards[at] = step.state, column, step.reward
    if taken < n and not is_over:
        return
    # G = R[τ + 1] + γ R[τ + 2] + ... + γⁿ future
    oldest, earned = max(taken - n, 0), future
    for time in range(taken - 1, oldest - 1, -1):
        earned = window.rewards[time % n] + learner.gamma * earned
        if is_over:
            window.rewards[time % n] = earned
    # At the end of an episode the later steps have their shorter returns too.
    for time in range(oldest, taken if is_over else oldest + 1):
        at = time % n
        move_towards(
            learner, window.states[at], window.columns[at], window.rewards[at] if is_over else earned
        )
