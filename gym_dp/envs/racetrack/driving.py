"""Where cars get to on a track. A car is (x, y, vx, vy), packed into one number so that it can be sorted."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.envs.arguments import check_size
from gym_dp.model.layout import Cell
from gym_dp.numerics.arrays import Integers

STRONGEST_PUSH = 2


class Road:
    """A track's cells, with a wall around them."""

    def __init__(self, cells: NDArray[np.uint8]) -> None:
        height, width = cells.shape
        self.cells = np.pad(
            np.where(cells == Cell.START, np.uint8(Cell.FLOOR), cells), 1, constant_values=Cell.WALL
        )
        # No car that is still on the track has moved further than the track is long.
        self.lowest = np.array([0, 0, -width - STRONGEST_PUSH, -height - STRONGEST_PUSH])
        self.shape = (width, height, *(1 - 2 * self.lowest[2:]).tolist())
        self.starts = self.pack(np.pad(np.argwhere(cells.T == Cell.START), ((0, 0), (0, 2))))

    def pack(self, cars: Integers) -> Integers:
        return np.asarray(np.ravel_multi_index(tuple((cars - self.lowest).T), self.shape))

    def unpack(self, packed: Integers) -> Integers:
        return np.asarray(np.column_stack(np.unravel_index(packed, self.shape)) + self.lowest)

    def accelerated(self, packed: Integers, pushes: Integers) -> Integers:
        """(cars, pushes): each car with each (ax, ay) added to its velocity."""
        return np.asarray(packed[:, None] + pushes @ (self.shape[3], 1))

    def first_obstacle(self, cars: Integers) -> NDArray[np.uint8]:
        """The wall or finish that each car meets first as it moves by its velocity, or else floor."""
        met = np.full(len(cars), Cell.FLOOR, np.uint8)
        moving = np.flatnonzero(cars[:, 2:].any(axis=1))
        across, down = np.zeros((2, len(moving)), np.int64)
        while len(moving):
            x, y, vx, vy = cars[moving].T
            # The segment leaves a cell by the side that it reaches first; through a corner, by both.
            lead = (2 * across + 1) * abs(vy) - (2 * down + 1) * abs(vx)
            across, down = across + (lead <= 0), down + (lead >= 0)
            met[moving] = self.cells[1 + y + down * np.sign(vy), 1 + x + across * np.sign(vx)]
            onward = (met[moving] == Cell.FLOOR) & ((across < abs(vx)) | (down < abs(vy)))
            moving, across, down = moving[onward], across[onward], down[onward]
        return met


class Moves(NamedTuple):
    """Every move that can happen, sorted by `before`."""

    before: Integers
    """The car in its old place, with its new velocity."""
    obstacle: NDArray[np.uint8]
    after: Integers
    """The car in its new place, or -1 if it met an obstacle."""


def explore(road: Road, pushes: Integers, transitions_per_car: int) -> Moves:
    """Breadth first from the start cells, following each move once."""
    rounds, seen, n_cars = [], set(road.starts.tolist()), 0
    before = road.starts
    while len(before):
        cars = road.unpack(before)
        obstacle = road.first_obstacle(cars)
        clear = obstacle == Cell.FLOOR
        n_cars += int(clear.sum())
        check_size(n_cars * transitions_per_car, "this track")
        cars[:, :2] += cars[:, 2:]
        after = np.full(len(before), -1)
        after[clear] = road.pack(cars[clear])
        rounds.append((before, obstacle, after))
        fresh = set(distinct(road.accelerated(after[clear], pushes)).tolist()) - seen
        seen |= fresh
        before = np.fromiter(fresh, np.int64, len(fresh))
    columns = [np.concatenate(column) for column in zip(*rounds, strict=True)]
    order = np.argsort(columns[0])
    return Moves(*(column[order] for column in columns))


def distinct(packed: Integers) -> Integers:
    """The sorted values, once each and without -1. Recent NumPy's `unique` hashes, which is slower here."""
    ordered = np.sort(packed, axis=None)
    return ordered[np.diff(ordered, prepend=-1) > 0]
