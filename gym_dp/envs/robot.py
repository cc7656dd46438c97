"""The recycling robot."""

from __future__ import annotations

from gym_dp.envs.arguments import number, probability
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.model.layout import BatteryLayout

HIGH, LOW = range(2)
SEARCH, WAIT, RECHARGE = range(3)


class RecyclingRobotEnv(TabularEnv):
    """`RecyclingRobot-v0`: a robot collects cans on a battery (Sutton and Barto, example 3.3).

    States: 0 high, 1 low; it starts high. Actions: 0 search, 1 wait, 2 recharge, which only low allows.
    Searching keeps a high battery high with probability `alpha`, and a low one low with `beta`. Otherwise
    a high one drops to low, and a low one runs flat: the robot is rescued and recharged. It never ends.
    Searching pays `search_reward`, or `rescue_reward` if the battery runs flat. Waiting pays `wait_reward`,
    and recharging nothing.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> gym.make("RecyclingRobot-v0").P[LOW][SEARCH]
    [(0.6, 1, 2.0, False), (0.4, 0, -3.0, False)]
    """

    def __init__(
        self,
        *,
        alpha: float = 0.9,
        beta: float = 0.6,
        search_reward: float = 2.0,
        wait_reward: float = 1.0,
        rescue_reward: float = -3.0,
        gamma: float = 0.9,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        alpha, beta = probability("alpha", alpha), probability("beta", beta)
        search, wait = number("search_reward", search_reward), number("wait_reward", wait_reward)
        outcomes = [
            (HIGH, SEARCH, HIGH, alpha, search),
            (HIGH, SEARCH, LOW, 1 - alpha, search),
            (HIGH, WAIT, HIGH, 1.0, wait),
            (LOW, SEARCH, LOW, beta, search),
            (LOW, SEARCH, HIGH, 1 - beta, number("rescue_reward", rescue_reward)),
            (LOW, WAIT, LOW, 1.0, wait),
            (LOW, RECHARGE, HIGH, 1.0, 0.0),
        ]
        mdp = from_outcomes(
            Names("state", 2, ("high", "low")),
            Names("action", 3, ("search", "wait", "recharge")),
            *zip(*outcomes, strict=True),
            gamma=gamma,
            start="high",
            layout=BatteryLayout((1.0, 0.3)),
        )
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)
