"""Jack's car rental."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from gym_dp.envs.arguments import check_size, number, pair, whole
from gym_dp.envs.demand import LARGEST_MEAN, capped, poisson
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats


class JacksCarRentalEnv(TabularEnv):
    """`JacksCarRental-v0`: cars are moved overnight between two sites (Sutton and Barto, example 4.2).

    State = first × (`max_cars` + 1) + second, for the cars at the two sites in the evening; its label is
    (first, second). Action `a` moves `a - max_move` cars from the first site to the second, which is its
    label. A site cannot send more than it has, nor more than `max_move`, and cars beyond `max_cars` vanish.

    `requests` and `returns` are the Poisson means at the two sites; a returned car can be rented the next
    day. The reward is the day's expected rentals × `rent`, less `move_cost` for each car moved.

    Exercise 4.7 is `free_moves=1, parking_cost=4`: that many cars ride free to the second site, and a site
    pays `parking_cost` for holding more than `free_parking` cars after the move.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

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
        rent, move_cost = number("rent", rent), number("move_cost", move_cost)
        free_moves, free_parking = whole("free_moves", free_moves, 0), whole("free_parking", free_parking, 0)
        parking_cost = number("parking_cost", parking_cost)
        cars, moves = range(max_cars + 1), range(-max_move, max_move + 1)
        check_size(len(cars) ** 4, f"max_cars={max_cars}")
        sites = zip(_means("requests", requests), _means("returns", returns), strict=True)
        evenings, rentals = zip(*(_day(max_cars, *site) for site in sites), strict=True)

        def decide(state: Any, action: Any) -> Any:
            """The afterstate is the cars at the two sites in the morning."""
            moved = action.move
            morning = np.array([state.cars_at_first_site - moved, state.cars_at_second_site + moved])
            first, second = np.clip(morning, 0, max_cars)
            reward = (
                rent * (rentals[0][first] + rentals[1][second])
                - move_cost * (np.abs(moved) - np.clip(moved, 0, free_moves))
                - parking_cost * np.sum([first > free_parking, second > free_parking], axis=0)
            )
            return (first, second), np.where(morning.min(axis=0) >= 0, reward, -np.inf)

        def chance(morning: Any) -> Iterator[Any]:
            at_first, at_second = evenings[0][morning[0]].T, evenings[1][morning[1]].T
            for first, second in product(cars, cars):
                yield at_first[first] * at_second[second], (first, second), 0.0, False

        states = {"cars_at_first_site": cars, "cars_at_second_site": cars}
        mdp = MDP.from_rules(states, {"move": moves}, decide, chance, gamma=gamma, progress=False)
        super().__init__(mdp, max_steps=max_steps, render_mode=render_mode)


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
