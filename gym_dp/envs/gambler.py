"""The gambler's problem."""

from __future__ import annotations

import numpy as np

from gym_dp.envs.arguments import check_size, flag, probability, whole
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.model.layout import LineLayout
from gym_dp.model.start import Start


class GamblerEnv(TabularEnv):
    """`Gambler-v0`: betting on a coin until rich or ruined (Sutton and Barto, example 4.3).

    The state is the capital, from 0 to `goal`; both ends are terminal. The action is the stake, from 1 (or
    from 0, with `zero_stake=True`) up to what the gambler has and still needs. It is won with probability
    `heads`. Reaching the goal pays 1, so a value is the chance of winning. `start` is the first capital,
    or the probability of each; by default all between the ends are equally likely.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> gym.make("Gambler-v0").P[75][25]
    [(0.4, 100, 1.0, True), (0.6, 50, 0.0, False)]
    """

    def __init__(
        self,
        *,
        heads: float = 0.4,
        goal: int = 100,
        zero_stake: bool = False,
        start: Start | None = None,
        gamma: float = 1.0,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        heads, goal = probability("heads", heads), whole("goal", goal, 2)
        check_size(goal**2 // 2, f"goal={goal}")
        capitals, stakes = np.arange(goal + 1), np.arange(goal // 2 + 1)
        largest = np.minimum(capitals, goal - capitals)[:, None]
        smallest = 0 if flag("zero_stake", zero_stake) else 1
        capital, stake = np.nonzero((largest > 0) & (smallest <= stakes) & (stakes <= largest))
        after = np.column_stack([capital + stake, capital - stake])
        mdp = from_outcomes(
            Names("state", len(capitals)),
            Names("action", len(stakes)),
            capital[:, None],
            stake[:, None],
            after,
            [heads, 1 - heads],
            after == goal,
            gamma=gamma,
            start=start,
            layout=LineLayout("capital", "stake", tuple(map(float, stakes))),
        )
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)
