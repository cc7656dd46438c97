"""Two large models as `from_rules` takes them. The peers read its numbers, and have no gym_dp."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

ASSETS, INCOMES = np.linspace(0, 20, 500), np.linspace(0.1, 2.5, 25)
MOST_DEMAND = 100


def income_moves(count: int) -> Any:
    weights = np.exp(-(np.subtract.outer(np.arange(count), np.arange(count)) ** 2) / 8)
    return weights / weights.sum(axis=1, keepdims=True)


def savings(assets: Any = ASSETS, incomes: Any = INCOMES) -> Any:
    """A household that chooses next period's assets, and enjoys the logarithm of what it consumes."""
    import gym_dp as dp

    moves = income_moves(len(incomes))

    def decide(state: Any, saved: Any) -> Any:
        consumed = 1.02 * state.assets + state.income - saved
        return (saved, state.income), np.log(np.maximum(consumed, 0))

    def chance(after: Any) -> Iterator[Any]:
        saved, income = after
        for later, chances in zip(incomes, moves[np.searchsorted(incomes, income)].T, strict=True):
            yield chances, (saved, later), 0.0, False

    return dp.MDP.from_rules({"assets": assets, "income": incomes}, assets, decide, chance, gamma=0.96)


def perishable(ages: int) -> Any:
    """De Moor's perishable stock, first in and first out. The first axis is the freshest."""
    from scipy.special import gammainc

    import gym_dp as dp

    demands = np.diff(gammainc(4, np.arange(MOST_DEMAND) + 0.5), prepend=0, append=1)

    def decide(stock: Any, order: Any) -> Any:
        return (order, *stock), -3.0 * order

    def chance(after: Any) -> Iterator[Any]:
        order, *stock = after
        this_old_or_older = np.cumsum(stock[::-1], axis=0)[::-1]
        for demand, probability in enumerate(demands):
            *kept, expired = (
                np.clip(older - demand, 0, held) for older, held in zip(this_old_or_older, stock, strict=True)
            )
            left = this_old_or_older[0] - demand
            yield (
                probability,
                (order, *kept),
                5 * np.minimum(left, 0) - np.maximum(left, 0) - 6 * expired,
                False,
            )

    axes = {f"age_{age}": range(11) for age in range(ages)}
    return dp.MDP.from_rules(axes, range(11), decide, chance, gamma=0.99, start=(0,) * ages)
