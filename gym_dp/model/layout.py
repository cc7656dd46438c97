"""Where a model's states lie in a picture. Layouts are plain data: arrays, numbers, text and tuples."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.axes import Axis
from gym_dp.numerics.arrays import Floats, Integers


class Cell(IntEnum):
    """What a cell of a map is."""

    FLOOR = 0
    WALL = 1
    START = 2
    TERMINAL = 3
    """Entering it ends the episode: a goal, or a racetrack's finish line."""
    PENALTY = 4
    """A move that ends here pays the cell's own reward."""
    EXIT = 5
    """Its only move pays the cell's reward and ends the episode."""
    CLIFF = 6
    """Entering it pays the cell's reward and sends the agent back to the start."""
    HOLE = 7
    """Entering it ends the episode in failure, as on FrozenLake."""
    JUMP = 8
    OPENING = 9
    """A wall at first, and floor once the maze has changed."""
    CLOSING = 10
    """Floor at first, and a wall once the maze has changed."""


@dataclass(frozen=True, eq=False)
class GridLayout:
    """State = row × width + column."""

    cells: NDArray[np.uint8]
    """(height, width) of `Cell`."""
    moves: tuple[tuple[int, int], ...]
    """The (row, column) step that each action aims for."""
    rewards: Floats | None = None
    """(height, width): a cell's own reward, NaN where it has none."""
    wind: tuple[int, ...] = ()
    """How many rows upwards each column pushes."""
    jumps: tuple[tuple[int, int], ...] = ()
    """(from state, to state)."""

    def holding(self, n_states: int) -> GridLayout:
        """With rows below the map for the states that were added to its model. Walls fill the last row."""
        if n_states <= self.cells.size:
            return self
        added = (0, -((self.cells.size - n_states) // self.cells.shape[1])), (0, 0)
        cells = np.pad(self.cells, added, constant_values=Cell.FLOOR)
        cells.flat[n_states:] = Cell.WALL
        rewards = None if self.rewards is None else np.pad(self.rewards, added, constant_values=np.nan)
        return replace(self, cells=cells, rewards=rewards)


@dataclass(frozen=True, eq=False)
class AxesLayout:
    """Names for the parts of tuple labels, and the values of each that a picture shows, in order."""

    axes: tuple[Axis, ...]
    texts: tuple[tuple[str, ...], ...] = ()
    """For each axis, how to write those values; empty to write them as they are."""


@dataclass(frozen=True, eq=False)
class TaxiLayout:
    """State = ((row × width + column) × (stands + 1) + passenger) × stands + destination."""

    walls: NDArray[np.bool_]
    """(height, width): whether a wall runs along the cell's right side."""
    stands: tuple[tuple[str, int, int], ...]
    """The letter, row and column of each place where a passenger may wait."""


@dataclass(frozen=True, eq=False)
class TableLayout:
    """States placed by hand in the rows and columns of one or more panels."""

    states: Integers
    """(panels, rows, columns) of state numbers, -1 where there is none."""
    row_name: str
    row_labels: tuple[str, ...]
    column_name: str
    column_labels: tuple[str, ...]
    panel_names: tuple[str, ...] = ("",)
    action_amounts: tuple[float, ...] = ()
    """The quantity that each action stands for, if actions are amounts."""


@dataclass(frozen=True, eq=False)
class LineLayout:
    """States along one axis, in order: the gambler's capital, the stock in a shop."""

    state_name: str
    action_name: str = "action"
    action_amounts: tuple[float, ...] = ()
    """The quantity that each action stands for, if actions are amounts."""


@dataclass(frozen=True, eq=False)
class TrackLayout:
    """Cars with a position and a velocity on a map."""

    cells: NDArray[np.uint8]
    """(height, width) of `Cell`."""
    cars: Integers
    """(n_states, 4): x, y, vx, vy. A state that is not on the track has x = -1."""


@dataclass(frozen=True, eq=False)
class BatteryLayout:
    """A state graph whose states are the levels of a battery."""

    charge: tuple[float, ...]
    """From 0 to 1, for each state."""


Layout: TypeAlias = (
    GridLayout | AxesLayout | TaxiLayout | TableLayout | LineLayout | TrackLayout | BatteryLayout
)
