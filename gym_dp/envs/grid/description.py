"""Everything that defines a gridworld."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from gym_dp.envs import arguments
from gym_dp.envs.grid.dynamics import MOVES, grid_mdp
from gym_dp.envs.map_source import Map, map_document
from gym_dp.formats.maps.cells import USUAL_REWARDS, Legend, read_legend
from gym_dp.formats.maps.grid_text import SETTINGS, read_grid, write_grid
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import checked_gamma
from gym_dp.numerics.arrays import Floats, frozen

BRUSHES = {
    "floor": Cell.FLOOR,
    "wall": Cell.WALL,
    "penalty": Cell.PENALTY,
    "goal": Cell.TERMINAL,
    "start": Cell.START,
}


@dataclass(frozen=True, eq=False)
class Grid:
    """A map with its rules. It is immutable: the `with_` methods return changed copies.

    >>> grid = Grid.read(["S..", "..T"]).with_cell(0, 1, "wall").with_slip(0.2)
    >>> print(grid.to_text())
    slip: 0.2
    S#.
    ..T
    >>> grid.to_mdp().P[4][1]
    [(0.8, 5, -1.0, True), (0.2, 4, -1.0, False)]
    """

    cells: NDArray[np.uint8]
    """(height, width) of `Cell`."""
    rewards: Floats | None = None
    """(height, width): a cell's own reward, NaN where it has none."""
    jumps: tuple[tuple[int, int], ...] = ()
    """(from state, to state)."""
    slip: float = 0.0
    step_reward: float = -1.0
    bump_reward: float | None = None
    """What a blocked move pays, if not the step's reward."""
    moves: int = 4
    wind: tuple[int, ...] = ()
    """How many rows upwards each column pushes."""
    gamma: float = 1.0
    gusts: float = 0.0
    """The probability that a wind pushes one row more or less."""
    diagonal: float = math.sqrt(2)
    """How many steps a diagonal move pays for."""

    def __post_init__(self) -> None:
        height, width = self.cells.shape
        if self.moves not in (4, 8):
            arguments.refuse("moves", self.moves, "4 or 8")
        if not isinstance(self.wind, tuple | list | np.ndarray) or len(self.wind) not in (0, width):
            arguments.refuse("wind", self.wind, f"one whole number for each of the {width} columns")
        bump = self.bump_reward
        self.__dict__.update(
            cells=frozen(self.cells, np.uint8),
            rewards=None if self.rewards is None else frozen(self.rewards, np.float64),
            slip=arguments.probability("slip", self.slip),
            step_reward=arguments.number("step_reward", self.step_reward),
            bump_reward=None if bump is None else arguments.number("bump_reward", bump),
            moves=int(self.moves),
            wind=tuple(arguments.whole("a wind", push, -height, height) for push in self.wind),
            gamma=checked_gamma(self.gamma),
            gusts=arguments.probability("gusts", self.gusts),
            diagonal=arguments.number("diagonal", self.diagonal, 0, 1e6),
        )
        if self.gusts and not any(self.wind):
            raise ModelError('gusts vary the wind, but there is none; give wind=, or take layout="windy"')

    def __reduce__(self) -> tuple[object, ...]:
        # Through the constructor, because pickle would bring the arrays back writable.
        return Grid, tuple(getattr(self, field.name) for field in fields(self))

    @staticmethod
    def read(map: Map, legend: Legend | None = None) -> Grid:
        """From a file, from text, or from a list of rows."""
        meanings = read_legend(legend)
        document = map_document(map, "map", meanings)
        given = read_grid(document, meanings)
        try:
            return Grid(**given)
        except ModelError as error:
            raise ModelError(f"{document.name}: {error}") from None

    @property
    def layout(self) -> GridLayout:
        return GridLayout(
            self.cells, tuple(MOVES.values())[: self.moves], self.rewards, self.wind, self.jumps
        )

    def with_cell(self, row: int, column: int, kind: Cell | str) -> Grid:
        """A copy in which one cell is "floor", "wall", "penalty", "goal" or "start" (or that `Cell`).

        A new start replaces the old ones. A jump that would land in a new wall becomes floor. A goal pays
        enough to attract, and a penalty costs enough to repel.
        """
        brush = next((name for name, cell in BRUSHES.items() if cell == kind), kind)
        kind = BRUSHES[arguments.one_of("kind", brush, BRUSHES)]
        height, width = self.cells.shape
        state = arguments.whole("the row", row, 0, height - 1) * width
        state += arguments.whole("the column", column, 0, width - 1)
        cells = self.cells.copy()
        if kind == Cell.START:
            cells[cells == Cell.START] = Cell.FLOOR
        lost = [source for source, target in self.jumps if target == state and kind == Cell.WALL]
        cells.flat[lost], cells.flat[state] = Cell.FLOOR, kind
        rewards = self.rewards
        reward = np.nan
        if kind == Cell.TERMINAL:
            reward = self._goal_reward()
        elif kind == Cell.PENALTY:
            reward = self._penalty()
        if rewards is not None or not np.isnan(reward):
            rewards = np.full(cells.shape, np.nan) if rewards is None else rewards.copy()
            rewards.flat[lost], rewards.flat[state] = np.nan, reward
        jumps = tuple(jump for jump in self.jumps if cells.flat[jump[0]] == Cell.JUMP)
        return replace(self, cells=cells, rewards=rewards, jumps=jumps)

    @property
    def _longest_move(self) -> float:
        return max(self.diagonal, 1) if self.moves == 8 else 1

    def _goal_reward(self) -> float:
        """As much as anything else on the map can earn. NaN where it is enough that the costs stop."""
        own = np.zeros(self.cells.shape) if self.rewards is None else np.nan_to_num(self.rewards)
        ends = (self.cells == Cell.TERMINAL) | (self.cells == Cell.EXIT)
        move = max(self.step_reward, -np.inf if self.bump_reward is None else self.bump_reward)
        # Staying for ever earns this at most. A map with no discount of its own is taken to get 0.99.
        steps = 1 / (1 - self.gamma) if self.gamma < 1 else 100
        recurring = max(move * self._longest_move, own.max(initial=0, where=~ends))
        best = max(own.max(initial=0, where=ends), float(f"{recurring * (steps + 1):.6g}"))
        return float(best) or (1.0 if move == 0 else np.nan)

    def _penalty(self) -> float:
        """The usual one, unless a move can cost as much."""
        usual = USUAL_REWARDS[Cell.PENALTY]
        move = self.step_reward * self._longest_move
        return usual if usual < move else -usual * self.step_reward

    def with_slip(self, slip: float) -> Grid:
        return replace(self, slip=slip)

    def with_gamma(self, gamma: float) -> Grid:
        return replace(self, gamma=gamma)

    def to_mdp(self) -> MDP:
        """The model. It is refused if there is no cell to start in, or cliffs but not exactly one `S`."""
        return grid_mdp(self)

    def to_text(self) -> str:
        """The map and every rule that is not the default, as `map=` and `dp.load` read them."""
        defaults = {field.name: field.default for field in fields(self)}
        changed = {key: getattr(self, key) for key in SETTINGS if getattr(self, key) != defaults[key]}
        return write_grid(self.layout, changed)
