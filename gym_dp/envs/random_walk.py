"""The random walk."""

from __future__ import annotations

from string import ascii_uppercase

import numpy as np

from gym_dp.envs.arguments import check_size, number, probability, whole
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.model.layout import LineLayout


class RandomWalkEnv(TabularEnv):
    """`RandomWalk-v0`: a chain with nothing to choose, for prediction (Sutton and Barto, example 6.2).

    States 1 to `length` lie in a row, lettered from A if there are at most 26; 0 and `length + 1` are
    terminal. The walk starts in the middle. The only action, 0, goes right with probability `right`, and
    otherwise left, by 1 to `jump` places with equal chances. Leaving pays `left_reward` or `right_reward`.

    Example 7.1 is `length=19, left_reward=-1`; example 9.1 is `length=1000, jump=100, left_reward=-1`.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> gym.make("RandomWalk-v0").P[5][0]
    [(0.5, 4, 0.0, False), (0.5, 6, 1.0, True)]
    """

    def __init__(
        self,
        *,
        length: int = 5,
        jump: int = 1,
        right: float = 0.5,
        left_reward: float = 0.0,
        right_reward: float = 1.0,
        gamma: float = 1.0,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        length, jump, right = whole("length", length, 1), whole("jump", jump, 1), probability("right", right)
        check_size(2 * length * jump, f"length={length} with jump={jump}")
        state = np.arange(1, length + 1)[:, None]
        next_state = np.clip(state + np.delete(np.arange(-jump, jump + 1), jump), 0, length + 1)
        pays = np.zeros(length + 2)
        pays[[0, -1]] = number("left_reward", left_reward), number("right_reward", right_reward)
        lettered = length <= len(ascii_uppercase)
        mdp = from_outcomes(
            Names("state", length + 2, ("left", *ascii_uppercase[:length], "right") if lettered else None),
            Names("action", 1, ("walk",)),
            state,
            0,
            next_state,
            np.repeat([(1 - right) / jump, right / jump], jump),
            pays[next_state],
            gamma=gamma,
            start=(length + 1) // 2,
            layout=LineLayout("position"),
        )
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)
