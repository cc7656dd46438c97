"""The chain on which taking a maximum misleads."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.envs.arguments import check_size, number, whole
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names

A, B, END = range(3)
LEFT, RIGHT = range(2)
COINS = 16


class MaximizationBiasEnv(TabularEnv):
    """`MaximizationBias-v0`: a choice that only looks good (Sutton and Barto, example 6.7).

    It starts in state 0, "A", where action 0 goes left to "B" and action 1 goes right and ends; both pay 0.
    Each of B's `actions` ends too, and pays a reward with this `mean` and standard deviation `spread`. The
    reward is binomial, with 17 values, so that the problem has a `P`; the book's is normal.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> dp.solve(gym.make("MaximizationBias-v0")).q_values[0, :2].round(6).tolist()
    [-0.1, 0.0]
    """

    def __init__(
        self,
        *,
        actions: int = 10,
        mean: float = -0.1,
        spread: float = 1.0,
        gamma: float = 1.0,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        actions, heads = whole("actions", actions, 2), np.arange(COINS + 1)
        check_size(actions * len(heads), f"actions={actions}")
        chances = np.array([math.comb(COINS, count) for count in range(COINS + 1)]) / 2**COINS
        rewards = number("mean", mean) + number("spread", spread, 0) * (2 * heads - COINS) / math.sqrt(COINS)
        mdp = from_outcomes(
            Names("state", 3, ("A", "B", "end")),
            Names("action", actions),
            np.repeat([A, B], [2, actions * len(heads)]),
            np.append([LEFT, RIGHT], np.arange(actions).repeat(len(heads))),
            np.repeat([B, END], [1, 1 + actions * len(heads)]),
            np.append([1, 1], np.tile(chances, actions)),
            np.append([0, 0], np.tile(rewards, actions)),
            gamma=gamma,
            start=A,
        )
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)
