"""Random maps of any size, from the top left corner to the bottom right."""

from __future__ import annotations

from typing import Any

import numpy as np

from gym_dp.envs import arguments
from gym_dp.envs.grid.description import Grid
from gym_dp.formats.maps.lines import MAX_CELLS
from gym_dp.model.layout import Cell
from gym_dp.numerics.arrays import Flags, Integers

RANDOM_LAYOUTS = ("maze", "random")


def random_grid(layout: str, size: Any = 21, seed: int = 0, walls: float | None = None) -> Grid:
    """A "maze" of corridors, or a "random" field in which each cell is a wall with probability `walls`."""
    sides = (size, size) if np.isscalar(size) else arguments.pair("size", size, "a side or (height, width)")
    height, width = (arguments.whole("size", side, 1, MAX_CELLS) for side in sides)
    if not 2 <= height * width <= MAX_CELLS:
        arguments.refuse("size", size, f"such that there are 2 to {MAX_CELLS:,} cells")
    generator = np.random.default_rng(arguments.whole("seed", seed, 0, 2**64 - 1))
    if layout == "random":
        density = 0.15 if walls is None else arguments.probability("walls", walls)
        blocked = _scattered(height, width, density, generator)
    elif walls is None:
        blocked = _corridors(height, width, generator)
    else:
        arguments.refuse("walls", walls, 'left out, except with layout="random"')
    cells = np.where(blocked, np.uint8(Cell.WALL), np.uint8(Cell.FLOOR))
    cells[0, 0], cells[-1, -1] = Cell.START, Cell.TERMINAL
    return Grid(cells)


def _scattered(height: int, width: int, density: float, generator: np.random.Generator) -> Flags:
    blocked = generator.random((height, width), np.float32) < density
    # One random staircase is cleared, so that the goal can always be reached.
    down = generator.permutation(height + width - 2) < height - 1
    blocked[np.cumsum(down), np.cumsum(~down)] = False
    return blocked


def _corridors(height: int, width: int, generator: np.random.Generator) -> Flags:
    """Rooms lie at even coordinates, and a random spanning tree says which doors between them are open."""
    rooms = np.arange((height + 1) // 2 * ((width + 1) // 2)).reshape((height + 1) // 2, -1)
    one_side = np.concatenate([rooms[:, :-1].ravel(), rooms[:-1].ravel()])
    other_side = np.concatenate([rooms[:, 1:].ravel(), rooms[1:].ravel()])
    is_open = _spanning_tree(rooms.size, one_side, other_side, generator)
    blocked = np.ones((2 * rooms.shape[0] - 1, 2 * rooms.shape[1] - 1), bool)
    blocked[::2, ::2] = False
    across, down = blocked[::2, 1::2], blocked[1::2, ::2]
    across.flat[:], down.flat[:] = ~is_open[: across.size], ~is_open[across.size :]
    # On an even side, the last corridor is twice as wide.
    return np.pad(blocked, ((0, 1 - height % 2), (0, 1 - width % 2)), mode="edge")


def _spanning_tree(n_nodes: int, one: Integers, other: Integers, generator: np.random.Generator) -> Flags:
    """Borůvka's method on edges in random order: in each round, every component takes its first edge."""
    chosen = np.zeros(len(one), bool)
    edge = generator.permutation(len(one))
    one, other = one[edge], other[edge]
    while n_nodes > 1:
        node, first = np.arange(n_nodes), np.full(n_nodes, len(edge))
        for end in one, other:
            np.minimum.at(first, end, np.arange(len(edge)))
        chosen[edge[first]] = True
        parent = one[first] + other[first] - node
        is_root = (parent[parent] == node) & (node < parent)
        parent[is_root] = node[is_root]
        while not is_root[parent].all():
            parent = parent[parent]
        component = (np.cumsum(is_root) - 1)[parent]
        one, other, n_nodes = component[one], component[other], int(is_root.sum())
        apart = one != other
        edge, one, other = edge[apart], one[apart], other[apart]
    return chosen
