"""Access control to a queue of servers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from gym_dp.envs.arguments import check_size, number, probability, refuse, whole
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.axes import Axis
from gym_dp.model.build.assemble import from_outcomes
from gym_dp.model.labels import Names
from gym_dp.model.layout import AxesLayout

MOST_SERVERS = 1000  # Beyond this a binomial coefficient is too large for a float.


class AccessControlEnv(TabularEnv):
    """`AccessControl-v0`: which customers to give a server (Sutton and Barto, example 10.2).

    A state's label is (free servers, the waiting customer's priority). Action 0 rejects; action 1 accepts,
    which needs a free server and pays the priority. Then each busy server, the new one too, becomes free
    with probability `release`, and a customer of any of the `priorities` arrives. All the `servers` start
    free, and the task never ends.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> import gym_dp as dp
    >>> dp.solve(gym.make("AccessControl-v0")).action_of((1, 1))
    'reject'
    """

    def __init__(
        self,
        *,
        servers: int = 10,
        priorities: Sequence[float] = (1, 2, 4, 8),
        release: float = 0.06,
        gamma: float = 0.9,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        servers, release = whole("servers", servers, 1, MOST_SERVERS), probability("release", release)
        listed = np.ravel(priorities).tolist()
        pays, kinds = np.array([number("a priority", priority) for priority in listed]), len(listed)
        if not 0 < len(set(listed)) == kinds:
            refuse("priorities", priorities, "some different numbers")
        check_size(2 * ((servers + 1) * kinds) ** 2, f"servers={servers} with {kinds} priorities")

        def chance(busy: int, freed: int) -> float:
            return math.comb(busy, freed) * release**freed * (1 - release) ** (busy - freed)

        cases = [
            (free, accept, free - accept + freed, chance(servers - free + accept, freed) / kinds)
            for free in range(servers + 1)
            for accept in range(2 if free else 1)
            for freed in range(servers - free + accept + 1)
        ]
        free, accept, next_free, chances = (
            np.array(column)[:, None, None] for column in zip(*cases, strict=True)
        )
        kind, states = np.arange(kinds), np.arange((servers + 1) * kinds).reshape(-1, kinds)
        mdp = from_outcomes(
            Names("state", states.size, list(product(range(servers + 1), listed))),
            Names("action", 2, ("reject", "accept")),
            free * kinds + kind[:, None],
            accept,
            next_free * kinds + kind,
            chances,
            accept * pays[:, None],
            gamma=gamma,
            start=np.isin(states, states[-1]).ravel() / kinds,
            layout=AxesLayout(
                (Axis("free servers", tuple(range(servers + 1))), Axis("priority", tuple(listed)))
            ),
        )
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)
