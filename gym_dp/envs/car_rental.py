"""Jack's car rental."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from gym_dp.envs.arguments import check_size, number, pair, whole
from gym_dp.envs.demand import LARGEST_MEAN, capped, poisson
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.build.assemble import Pairs, assemble
from gym_dp.model.labels import Names
from gym_dp.model.layout import TableLayout
from gym_dp.numerics.arrays import Floats, offsets


class JacksCarRentalEnv(TabularEnv):
    """`JacksCarRental-v0`: cars are moved overnight between two sites (Sutton and Barto, example 4.2).

    State = first × (`max_cars` + 1) + second, for the cars at the two sites in the evening; its label is
    (first, second). Action `a` moves `a - max_move` cars from the first site to the second, which is its
    label. A site cannot send more than it has, and cars beyond `max_cars` vanish.

    `requests` and `returns` are the Poisson means at the two sites; a returned car can be rented the next
    day. The reward is the day's expected rentals × `rent`, less `move_cost` for each car moved.

    Exercise 4.7 is `free_moves=1, parking_cost=4`: that many cars ride free to the second site, and a site
    pays for holding more than `free_parking` cars after the move.

    >>> import gymnasium as gym
    >>> mdp = gym.make("JacksCarRental-v0").mdp
    >>> [mdp.action_labels[action] for action in mdp.legal_actions(mdp.state_names.number((2, 1)))]
    [-1, 0, 1, 2]
    """

    def __init__(
        self,
        *,
        max_cars: int = 20,
        max_move: int = 5,
        requests: Sequence[float] = (3, 4),
        returns: Sequence[float] = (3, 2),
        rent: float = 10.0,
        move_cost: float = 2.0,
        free_moves: int = 0,
        parking_cost: float = 0.0,
        free_parking: int = 10,
        gamma: float = 0.9,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        max_cars, max_move = whole("max_cars", max_cars, 1, 1000), whole("max_move", max_move, 0, 1000)
        side, moves = max_cars + 1, np.arange(-max_move, max_move + 1)
        n_states, n_pairs = side**2, side * int(np.maximum(side - abs(moves), 0).sum())
        check_size(n_pairs * n_states, f"max_cars={max_cars} with max_move={max_move}")
        sites = zip(_means("requests", requests), _means("returns", returns), strict=True)
        (first_evening, first_rentals), (second_evening, second_rentals) = (
            _day(max_cars, *at) for at in sites
        )

        first, second = np.divmod(np.arange(n_states), side)
        state, action = np.nonzero((moves <= first[:, None]) & (-moves <= second[:, None]))
        moved = moves[action]
        first, second = np.minimum([first[state] - moved, second[state] + moved], max_cars)
        charged = np.abs(moved) - np.clip(moved, 0, whole("free_moves", free_moves, 0))
        crowded = np.sum(np.array([first, second]) > whole("free_parking", free_parking, 0), axis=0)
        reward = (
            number("rent", rent) * (first_rentals[first] + second_rentals[second])
            - number("move_cost", move_cost) * charged
            - number("parking_cost", parking_cost) * crowded
        )
        pairs = Pairs(
            Names("state", n_states, list(product(range(side), repeat=2))),
            Names("action", len(moves), moves.tolist()),
            state,
            action,
            offsets(np.full(n_pairs, n_states)),
            np.tile(np.arange(n_states, dtype=np.uint32), n_pairs),
            (first_evening[first, :, None] * second_evening[second, None, :]).ravel(),
            reward,
        )
        counts = tuple(map(str, range(side)))
        layout = TableLayout(
            np.arange(n_states).reshape(1, side, side),
            "cars at the first site",
            counts,
            "cars at the second site",
            counts,
            action_amounts=tuple(map(float, moves)),
        )
        super().__init__(
            assemble(pairs, gamma=gamma, layout=layout), max_steps=max_steps, render_mode=render_mode
        )


def _means(name: str, means: Sequence[float]) -> list[float]:
    return [number(name, mean, 0, LARGEST_MEAN) for mean in pair(name, means, "one mean for each site")]


def _day(max_cars: int, requests: float, returns: float) -> tuple[Floats, Floats]:
    """For each number of cars in the morning: the chance of each number in the evening; the mean rentals."""
    rented, returned = capped(poisson(requests), max_cars), capped(poisson(returns), max_cars)
    evening = np.zeros_like(rented)
    for morning in range(max_cars + 1):
        for left in range(morning + 1):
            room = max_cars - left
            evening[morning, left:] += rented[morning, morning - left] * returned[room, : room + 1]
    return evening, rented @ np.arange(max_cars + 1)
