"""Forest management."""

from __future__ import annotations

import numpy as np

from gym_dp.envs.arguments import check_size, number, probability, whole
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.model.layout import LineLayout

WAIT, CUT = range(2)


class ForestEnv(TabularEnv):
    """`Forest-v0`: when to cut a forest that may burn (the example of the MDP toolboxes).

    The state is the forest's age, from 0, where it starts, to `ages - 1`. Action 0 waits: the forest grows
    older, or with probability `fire` burns back to age 0. It pays `wait_reward` at the oldest age. Action 1
    cuts back to age 0, and pays `cut_reward` at the oldest age, nothing at age 0 and 1 in between.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> gym.make("Forest-v0").P[2]
    {0: [(0.9, 2, 4.0, False), (0.1, 0, 4.0, False)], 1: [(1.0, 0, 2.0, False)]}
    """

    def __init__(
        self,
        *,
        ages: int = 3,
        fire: float = 0.1,
        wait_reward: float = 4.0,
        cut_reward: float = 2.0,
        gamma: float = 0.9,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        ages, fire = whole("ages", ages, 2), probability("fire", fire)
        check_size(3 * ages, f"ages={ages}")
        # Three outcomes for each age: waiting and growing, waiting and burning, and cutting.
        age = np.arange(ages)[:, None]
        reward = np.zeros((ages, 3))
        reward[1:, 2] = 1
        reward[-1, :2], reward[-1, 2] = number("wait_reward", wait_reward), number("cut_reward", cut_reward)
        mdp = from_outcomes(
            Names("state", ages),
            Names("action", 2, ("wait", "cut")),
            age,
            [WAIT, WAIT, CUT],
            np.minimum(age + 1, ages - 1) * [1, 0, 0],
            [1 - fire, fire, 1],
            reward,
            gamma=gamma,
            start=0,
            layout=LineLayout("age"),
        )
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)
