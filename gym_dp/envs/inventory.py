"""Inventory control."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gym_dp.envs.arguments import check_size, number, probability, refuse, whole
from gym_dp.envs.demand import LARGEST_MEAN, capped, poisson
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.mdp import MDP
from gym_dp.model.start import SUM_TOLERANCE
from gym_dp.numerics.arrays import Floats


class InventoryEnv(TabularEnv):
    """`Inventory-v0`: how much a shop should order, when every order has a fixed cost.

    The state is the stock, from 0, where it starts, to `capacity`. The action is the number of units to
    order, which arrive at once and must fit. `demand` is a Poisson mean, or lists the probabilities of 0, 1,
    2, ... customers; those who find nothing are lost. The reward is `price` for each sale, less `order_cost`
    for any order, `unit_cost` for each unit ordered and `holding_cost` for each unit held before the sales.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> gym.make("Inventory-v0", capacity=3, demand=[0.25, 0.5, 0.25]).P[0][1]
    [(0.25, 1, -7.0, False), (0.75, 0, 1.0, False)]
    """

    def __init__(
        self,
        *,
        capacity: int = 20,
        demand: float | Sequence[float] = 4.0,
        price: float = 8.0,
        order_cost: float = 4.0,
        unit_cost: float = 2.0,
        holding_cost: float = 1.0,
        gamma: float = 0.9,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        levels, chances = range(whole("capacity", capacity, 1) + 1), _demand(demand)
        price, order_cost = number("price", price), number("order_cost", order_cost)
        unit_cost, holding_cost = number("unit_cost", unit_cost), number("holding_cost", holding_cost)
        check_size(len(levels) ** 2, f"capacity={capacity}")
        sales = capped(chances, levels[-1])

        def decide(state: Any, action: Any) -> Any:
            """The afterstate is what is on the shelf when the shop opens."""
            order, shelf = action.order, state.stock + action.order
            cost = order_cost * (order > 0) + unit_cost * order + holding_cost * shelf
            return shelf, np.where(shelf <= levels[-1], -cost, -np.inf)

        def chance(shelf: Any) -> Iterator[Any]:
            for sold in levels[: len(chances)]:
                yield sales[shelf, sold], shelf - sold, price * sold, False

        states, actions = {"stock": levels}, {"order": levels}
        mdp = MDP.from_rules(states, actions, decide, chance, gamma=gamma, start=0, progress=False)
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)


def _demand(demand: float | Sequence[float]) -> Floats:
    if not isinstance(demand, list | tuple | np.ndarray):
        return poisson(number("demand", demand, 0, LARGEST_MEAN))
    chances = np.array([probability(f"demand[{count}]", chance) for count, chance in enumerate(demand)])
    if abs(chances.sum() - 1) > SUM_TOLERANCE:
        refuse("demand", demand, f"a mean, or probabilities that sum to 1, not to {chances.sum():.9g}")
    return chances
