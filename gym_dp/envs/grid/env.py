"""The gridworld as an environment."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gym_dp.envs.arguments import given, one_of, pair
from gym_dp.envs.grid.description import Grid
from gym_dp.envs.grid.layouts import LAYOUTS
from gym_dp.envs.grid.mazes import RANDOM_LAYOUTS, random_grid
from gym_dp.envs.map_source import Map
from gym_dp.envs.tabular import MaxSteps, TabularEnv
from gym_dp.formats.maps.cells import Legend
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell


class GridEnv(TabularEnv):
    """`DPGrid-v0`: a gridworld. By default it is the 4×4 grid of Sutton and Barto's figure 4.1.

    State = row × width + column, walls included; `value_of` and the like also take (row, column). Actions:
    0 up, 1 right, 2 down, 3 left. `moves=8` adds the diagonals, clockwise from up-right, which pay
    `diagonal` (√2) steps and cut no corners. A blocked move stays.

    `layout` names a built-in map: "textbook", "penalty", "jumps", "4x3", "4x3-cs188", "bridge", "discount",
    "cliff", "windy", "dyna-maze" or "four-rooms". Or it is "maze" or "random", which take `seed` (0) and
    `size` (21), a side or (height, width). In "random", a cell is a wall with probability `walls` (0.15).

    `map` is a path, text, a list of rows or a `Grid`: `.` floor, `#` wall, `S` start, `T` terminal, `P`
    penalty (-10), `C` cliff (-100, and back to the start). Between spaces, a cell may also be an exit (`+1`),
    name its reward (`P-3`, `T+5`), or jump to a row and column (`J4:1+10`). `legend` gives such cells symbols
    of their own.
    `start` and `goal` mark a (row, column) of floor. The goal pays as much as the map's best reward.

    With probability `slip` a move turns by a right angle, half of the time each way. A move pays
    `step_reward` (-1), or `bump_reward` if it is blocked. `wind` lists how far each column pushes upwards;
    with probability `gusts`, a column that has wind pushes one row more or less. A rule that is left out
    keeps the map's own value. `env.grid` is the resulting `Grid`.

    `gamma` is the discount. `max_steps` and `render_mode` are as in `TabularEnv`.

    >>> import gymnasium as gym
    >>> gym.make("DPGrid-v0", map=["S.", "#T"], slip=0.2).P[1][2]
    [(0.8, 3, -1.0, True), (0.1, 1, -1.0, False), (0.1, 0, -1.0, False)]
    """

    def __init__(
        self,
        *,
        layout: str | None = None,
        map: Map | Grid | None = None,
        legend: Legend | None = None,
        size: int | Sequence[int] | None = None,
        seed: int | None = None,
        walls: float | None = None,
        start: Sequence[int] | None = None,
        goal: Sequence[int] | None = None,
        slip: float | None = None,
        step_reward: float | None = None,
        bump_reward: float | None = None,
        moves: int | None = None,
        diagonal: float | None = None,
        wind: Sequence[int] | None = None,
        gusts: float | None = None,
        gamma: float | None = None,
        max_steps: MaxSteps = "auto",
        render_mode: str | None = None,
    ) -> None:
        grid = _chosen_grid(layout, map, legend, given(size=size, seed=seed, walls=walls))
        rewards = given(step_reward=step_reward, bump_reward=bump_reward)
        grid = replace(
            grid, **rewards, **given(slip=slip, moves=moves, diagonal=diagonal, wind=wind, gusts=gusts)
        )
        for name, place in given(start=start, goal=goal).items():
            grid = _marked(grid, name, place)
        # The discount comes last, so that a goal pays the same if a planner is given it instead.
        self.grid = replace(grid, **given(gamma=gamma))
        super().__init__(self.grid.to_mdp(), max_steps=max_steps, render_mode=render_mode)
        has_a_goal = grid.rewards is not None or grid.jumps or Cell.TERMINAL in grid.cells
        if self.grid.gamma == 1 and not has_a_goal:
            warnings.warn(
                "the map has no goal, so no episode ends; mark one with goal=(row, column)", stacklevel=2
            )


def _chosen_grid(
    layout: str | None, map: Map | Grid | None, legend: Legend | None, random_options: dict[str, Any]
) -> Grid:
    if layout is not None and map is not None:
        raise ModelError("give layout= or map=, not both")
    layout = one_of("layout", "textbook" if layout is None else layout, [*LAYOUTS, *RANDOM_LAYOUTS])
    if legend is not None and (layout in RANDOM_LAYOUTS or isinstance(map, Grid)):
        raise ModelError("legend= explains the text of a map, but this grid has none")
    if layout in RANDOM_LAYOUTS:
        return random_grid(layout, **random_options)
    if random_options:
        raise ModelError(f'{next(iter(random_options))}= belongs to layout="maze" and layout="random"')
    return map if isinstance(map, Grid) else Grid.read(LAYOUTS[layout] if map is None else map, legend)


def _marked(grid: Grid, name: str, place: Sequence[int]) -> Grid:
    row, column = pair(name, place, "(row, column)")
    try:
        marked = grid.with_cell(row, column, name)
    except ModelError as error:
        raise ModelError(f"{name}: {error}") from None
    kind = Cell(grid.cells[row, column])
    if kind == Cell.TERMINAL and name == "goal":
        return grid
    if kind not in (Cell.FLOOR, marked.cells[row, column]):
        raise ModelError(f"{name}: row {row}, column {column} must be floor, but is {kind.name.lower()}")
    return marked
