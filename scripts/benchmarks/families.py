"""Families of models as plain arrays, made without gym_dp.

Each is a function of `size` (roughly the number of states), `gamma` and `seed`. The result goes straight
into `dp.MDP.from_arrays(model.T, model.R, gamma=model.gamma)`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

Array = NDArray[Any]
MOVES = (-1, 0), (0, 1), (1, 0), (0, -1)


class Model(NamedTuple):
    """A terminal state is one whose every action stays there for reward 0."""

    T: Any
    """Sparse (S·A, S), with row `s*A + a`."""
    R: Array
    """(S, A), with `-inf` for an illegal action."""
    gamma: float

    def terminal(self) -> Array:
        n_states, n_actions = self.R.shape
        pairs = np.arange(n_states * n_actions)
        stays = (self.T[pairs, pairs // n_actions] > 1 - 1e-12).reshape(self.R.shape)
        return np.asarray(((stays & (self.R == 0)) | np.isneginf(self.R)).all(axis=1))


Family = Callable[[int, float, int], Model]


def from_successors(successors: Array, chances: Array, rewards: Array, gamma: float) -> Model:
    """From (S, A, k) next states, and probabilities that broadcast to that shape."""
    n_states, n_actions, width = successors.shape
    first = np.arange(0, successors.size + 1, width, dtype=np.int32)
    data = np.array(np.broadcast_to(chances, successors.shape), dtype=np.float64, order="C").ravel()
    T = sparse.csr_array(
        (data, successors.astype(np.int32).ravel(), first), shape=(n_states * n_actions, n_states)
    )
    T.sum_duplicates()
    T.eliminate_zeros()
    return Model(T, np.array(np.broadcast_to(rewards, (n_states, n_actions)), np.float64, order="C"), gamma)


def random_floor(cells: float, blocked: float, seed: int) -> Array:
    """Which cells of a square are free. The first and last corners are."""
    side = max(4, round(math.sqrt(cells)))
    free: Array = np.random.default_rng(seed).random((side, side)) >= blocked
    free[:2, :2] = free[-2:, -2:] = True
    return free


def neighbours(free: Array) -> Array:
    """(free cells, 4): where each move leads, with the free cells numbered in reading order."""
    number = np.pad(np.where(free, np.cumsum(free).reshape(free.shape) - 1, -1), 1, constant_values=-1)
    row, column = np.nonzero(number >= 0)
    targets = np.stack([number[row + down, column + right] for down, right in MOVES], axis=1)
    return np.where(targets >= 0, targets, number[row, column][:, None]).astype(np.int32)


def largest_region(free: Array) -> Array:
    """The free cells without the walled-off pockets, whose value at γ = 1 is `-inf`."""
    region = ndimage.label(free)[0]
    return np.asarray(region == np.bincount(region[free]).argmax())


def maze_floor(size: int, seed: int) -> Array:
    return largest_region(random_floor(size / 0.85, 0.15, seed))


def lake_ice(size: int, seed: int) -> Array:
    return random_floor(size, 0.05, seed)


def slipping(targets: Array, ends: Array, slip: float, gamma: float) -> Model:
    """Moves that cost 1 and turn by a right angle with probability `slip`, until one of `ends`."""
    successors = targets[:, [[action, (action + 1) % 4, (action - 1) % 4] for action in range(4)]]
    successors[ends] = ends[:, None, None]
    rewards = np.full((len(targets), 1), -1.0)
    rewards[ends] = 0
    return from_successors(successors, np.array([1 - slip, slip / 2, slip / 2]), rewards, gamma)


def maze(size: int, gamma: float, seed: int, *, slip: float = 0.2, goals: int = 1) -> Model:
    """15% walls. One goal is in the last corner, and any others are anywhere."""
    targets = neighbours(maze_floor(size, seed))
    others = np.random.default_rng(seed).integers(len(targets), size=goals - 1)
    return slipping(targets, np.append(others, len(targets) - 1), slip, gamma)


def garnet(size: int, gamma: float, seed: int, *, actions: int = 10, successors: int = 10) -> Model:
    """Random successors, probabilities and rewards."""
    rng = np.random.default_rng(seed)
    shape = size, actions
    chances = rng.dirichlet(np.ones(successors), shape)
    return from_successors(rng.integers(size, size=chances.shape), chances, rng.random(shape), gamma)


def forest(size: int, gamma: float, seed: int) -> Model:
    """Wait or cut a forest that ages by a state a year. The seed sets the risk of fire, near 0.1."""
    fire = np.random.default_rng(seed).uniform(0.09, 0.11)
    successors = np.zeros((size, 2, 2), np.int32)
    successors[:, 0, 1] = np.minimum(np.arange(size) + 1, size - 1)
    rewards = np.tile([0.0, 1.0], (size, 1))
    rewards[0], rewards[-1] = (0, 0), (4, 2)
    return from_successors(successors, np.array([[fire, 1 - fire], [1, 0]]), rewards, gamma)


def queues(size: int, gamma: float, seed: int) -> Model:
    """Two queues in series. Each server is slow or, at a price, fast; waiting customers cost too."""
    rng = np.random.default_rng(seed)
    side = max(2, round(math.sqrt(size)))
    state = np.arange(side * side)
    first, second = np.divmod(state, side)
    arrives = np.where(first < side - 1, state + side, state)
    moves_on = np.where((first > 0) & (second < side - 1), state - side + 1, state)
    leaves = np.where(second > 0, state - 1, state)
    successors = np.stack([arrives, moves_on, leaves, state], axis=1)[:, None, :].repeat(4, axis=1)
    fast = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    rates = np.column_stack([np.full(4, rng.uniform(0.24, 0.26)), 0.2 + 0.15 * fast])
    holding = (first + 1.5 * second) / side
    rewards = -holding[:, None] - fast @ rng.uniform(0.2, 0.4, 2)
    return from_successors(successors, np.column_stack([rates, 1 - rates.sum(axis=1)]), rewards, gamma)


def inventory(size: int, gamma: float, seed: int) -> Model:
    """Order 0 to 79 items, then meet a demand of 0 to 49. Unmet demand is lost."""
    demand = np.arange(50)
    chances = np.random.default_rng(seed).dirichlet(1 + 20 * np.exp(-(((demand - 25) / 10) ** 2)))
    order = np.arange(80)
    stocked = np.minimum(np.arange(size)[:, None] + order, size - 1)
    left = np.maximum(stocked[:, :, None] - demand, 0)
    sold = stocked - left @ chances
    return from_successors(left, chances, 2 * sold - order - 10 * (order > 0) - 0.02 * stocked, gamma)


def shuffled_maze(size: int, gamma: float, seed: int) -> Model:
    """`maze`, with its states in a random order."""
    T, R, _ = maze(size, gamma, seed)
    order = np.random.default_rng(seed).permutation(len(R))
    shuffled = T[np.arange(R.size).reshape(R.shape)[order].ravel()][:, order]
    shuffled.sort_indices()
    return Model(shuffled, R[order], gamma)


def several_goals(size: int, gamma: float, seed: int) -> Model:
    return maze(size, gamma, seed, goals=10)


def deterministic_maze(size: int, gamma: float, seed: int) -> Model:
    return maze(size, gamma, seed, slip=0)


def lake(size: int, gamma: float, seed: int) -> Model:
    """FrozenLake's rules: 5% holes, two moves in three slip, and only reaching the goal pays."""
    ice = lake_ice(size, seed)
    goal = ice.size - 1
    T, R, _ = slipping(neighbours(np.ones_like(ice)), np.append(np.flatnonzero(~ice), goal), 2 / 3, gamma)
    rewards = T[:, [goal]].toarray().reshape(R.shape)
    rewards[goal] = 0
    return Model(T, rewards, gamma)


def acyclic(size: int, gamma: float, seed: int) -> Model:
    """Each of 4 actions leads to 5 of the next 100 states, and the last state ends the episode."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(5), (size, 4))
    successors = np.minimum(np.arange(size)[:, None, None] + rng.integers(1, 101, chances.shape), size - 1)
    rewards = rng.normal(size=(size, 4))
    rewards[-1] = 0
    return from_successors(successors, chances, rewards, gamma)


def dense(size: int, gamma: float, seed: int) -> Model:
    """Each of 5 actions can lead to every state."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(size), (size, 5))
    return from_successors(
        np.broadcast_to(np.arange(size), chances.shape), chances, rng.random((size, 5)), gamma
    )


def tiny_models(count: int) -> tuple[Array, Array]:
    """So many dense transition arrays (S, A, S) and reward tables, for 10 states and 3 actions."""
    random = np.random.default_rng(0)
    return random.dirichlet(np.ones(10), (count, 10, 3)), random.random((count, 10, 3))
