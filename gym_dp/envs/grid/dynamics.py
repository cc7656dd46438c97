"""From a grid to its model. It writes the sparse store directly, so that no copy of it is ever made."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.layout import Cell
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import expected_rewards, make_rows
from gym_dp.numerics.arrays import Flags, Floats, Indices, Integers, offsets

if TYPE_CHECKING:
    from gym_dp.envs.grid.description import Grid

# Clockwise within each four, so that the next action is a right angle away.
MOVES = {
    "up": (-1, 0),
    "right": (0, 1),
    "down": (1, 0),
    "left": (0, -1),
    "up-right": (-1, 1),
    "down-right": (1, 1),
    "down-left": (1, -1),
    "up-left": (-1, -1),
}
STATES_PER_BLOCK = 2**15
DEVIATIONS = (0, -1, 1)
"""Of a slip in right angles, or of a gust in rows."""


def grid_mdp(grid: Grid) -> MDP:
    """Every cell that the agent can stand on has every action, and every action as many outcomes."""
    cells, n_states = grid.cells.ravel(), grid.cells.size
    terminal = _among(grid, Cell.WALL, Cell.TERMINAL, Cell.CLIFF)
    if grid.rewards is not None:
        terminal |= (cells == Cell.EXIT) & (grid.rewards.ravel() == 0)
    start = _start(grid)
    turns, chances = _turns(grid)
    movement = _Movement(grid, terminal)
    standing = np.flatnonzero(~terminal)

    successor = np.empty((len(standing), turns.size), np.uint32)
    reward = np.empty((len(standing), grid.moves))
    outcome_reward, reward_error = np.empty(0), 0.0
    for begin in range(0, len(standing), STATES_PER_BLOCK):
        block = slice(begin, begin + STATES_PER_BLOCK)
        reached, paid = movement.results(standing[block])
        reached.take(turns.ravel(), axis=1, out=successor[block], mode="clip")
        reward[block] = paid[:, turns[:, 0]]
        by_outcome = paid[:, turns]
        varies = (by_outcome != by_outcome[..., :1]).any(axis=2)
        if mixed := np.count_nonzero(varies):
            if not outcome_reward.size:
                outcome_reward = np.empty((len(standing), *turns.shape))
                outcome_reward[:begin] = reward[:begin, :, None]
            first = offsets(np.full(mixed, len(chances)))
            mean, error = expected_rewards(first, np.tile(chances, mixed), by_outcome[varies].ravel())
            reward[block][varies], reward_error = mean, max(reward_error, error)
        if outcome_reward.size:
            outcome_reward[block] = by_outcome

    rows = make_rows(
        offsets(~terminal) * np.uint32(grid.moves),
        np.arange(0, successor.size + 1, len(chances), dtype=np.uint32),
        successor.ravel(),
        np.tile(np.tile(chances, grid.moves), len(standing)),
        reward.ravel(),
    )
    return MDP(
        rows=rows,
        pair_action=np.tile(np.arange(grid.moves, dtype=np.uint32), len(standing)),
        outcome_reward=outcome_reward.ravel(),
        terminal=terminal,
        start=start,
        state_names=Names("state", n_states),
        action_names=Names("action", grid.moves, list(MOVES)[: grid.moves]),
        gamma=grid.gamma,
        layout=grid.layout,
        reward_error=reward_error,
    )


def _among(grid: Grid, *kinds: Cell) -> Flags:
    return np.array([kind in kinds for kind in Cell]).take(grid.cells.ravel())


def _start(grid: Grid) -> Floats:
    starts = _among(grid, Cell.START)
    if np.count_nonzero(starts) != 1 and (grid.cells == Cell.CLIFF).any():
        raise ModelError(f"a cliff needs one S to send the agent back to, but the map has {starts.sum()}")
    if not starts.any():
        starts = _among(grid, Cell.FLOOR, Cell.PENALTY, Cell.JUMP)
    if not starts.any():
        raise ModelError(
            'the map has no cell to start in: write "." for floor, or explain its symbols with legend='
        )
    return np.divide(starts, np.count_nonzero(starts), dtype=np.float64)


def _turns(grid: Grid) -> tuple[Integers, Floats]:
    """(actions, outcomes): which of the `results` each outcome really has; and the chance of each outcome."""
    slips, gusts = (np.array([1 - chance, chance / 2, chance / 2]) for chance in (grid.slip, grid.gusts))
    action = np.arange(grid.moves)[:, None]
    turns = action // 4 * 4 + (action + np.array(DEVIATIONS)) % 4
    turns = np.hstack([turns + gust * grid.moves for gust in range(len(DEVIATIONS))])
    chances = np.outer(gusts, slips).ravel()
    return turns[:, chances > 0], chances[chances > 0]


class _Movement:
    """Where moves lead and what they pay, before any slip."""

    def __init__(self, grid: Grid, terminal: Flags) -> None:
        self.grid = grid
        self.cells = grid.cells.ravel()
        self.width = grid.cells.shape[1]
        self.moves = np.array(list(MOVES.values())[: grid.moves])
        self.free = self._free_moves()
        self.step_rewards = np.array(
            [[grid.step_reward * (grid.diagonal if move.all() else 1) for move in self.moves]]
        )
        self.jumps = np.array(sorted(grid.jumps), np.int64).reshape(-1, 2)
        self.successor = np.arange(len(terminal), dtype=np.uint32) + terminal * np.uint32(len(terminal))
        self.successor[self.cells == Cell.CLIFF] = np.argmax(self.cells == Cell.START)
        self.wind = np.array(grid.wind, np.int64)
        self.reach = self._reach() if self.wind.any() else None
        self.arrival_rewards = None
        if grid.rewards is not None:
            # Exits and jumps pay when they are left.
            self.arrival_rewards = np.where(_among(grid, Cell.EXIT, Cell.JUMP), np.nan, grid.rewards.ravel())

    def _free_moves(self) -> Flags:
        """(cells, moves): whether nothing is in the way. A diagonal also needs both cells beside it."""
        height, width = self.grid.cells.shape
        room = np.zeros((height + 2, width + 2), bool)
        room[1:-1, 1:-1] = self.grid.cells != Cell.WALL

        def shifted(down: int, right: int) -> Flags:
            return room[1 + down : 1 + down + height, 1 + right : 1 + right + width]

        free = [shifted(down, right) & shifted(down, 0) & shifted(0, right) for down, right in self.moves]
        return np.stack(free, axis=-1).reshape(height * width, -1)

    def _reach(self) -> tuple[Integers, Integers]:
        """For each cell, the highest and the lowest row to which the wind can carry the agent."""
        height = len(self.grid.cells)
        row, wall = np.arange(height)[:, None], self.grid.cells == Cell.WALL
        top = np.maximum.accumulate(np.where(wall, row + 1, 0))
        bottom = np.minimum.accumulate(np.where(wall, row - 1, height - 1)[::-1])[::-1]
        return top.ravel(), bottom.ravel()

    def results(self, states: Integers) -> tuple[Indices, Floats]:
        """The successors and rewards of each move: in the usual wind, then in any weaker and stronger."""
        if not self.grid.gusts:
            return self._results_in(self.wind, states)
        each = [self._results_in(self.wind + gust * np.sign(self.wind), states) for gust in DEVIATIONS]
        return np.hstack([reached for reached, _ in each]), np.hstack([paid for _, paid in each])

    def _results_in(self, wind: Integers, states: Integers) -> tuple[Indices, Floats]:
        """(states, moves): the successors, and the rewards, in a single row if all states agree on them."""
        here, free = states[:, None], self.free.take(states, axis=0)
        landing = here + free * (self.moves @ (self.width, 1))
        if self.reach is not None:
            # The move and the wind of the column that is left add up, even at the edge.
            row = here // self.width + self.moves[:, 0] * (free | (self.moves[:, 1] == 0))
            row = np.clip(row - wind[here % self.width], *(end[landing] for end in self.reach))
            landing = row * self.width + landing % self.width
        paid = self.step_rewards
        if self.grid.bump_reward is not None:
            paid = np.where(free, paid, self.grid.bump_reward)
        if self.arrival_rewards is not None:
            paid = _unless_nan(self.arrival_rewards[landing], paid)
        reached = self.successor.take(landing)

        kind = self.cells[states]
        exits, jumps = kind == Cell.EXIT, kind == Cell.JUMP
        if (leaving := exits | jumps).any():
            reached[exits] = here[exits] + len(self.cells)
            reached[jumps] = self.successor[self.jumps[np.searchsorted(self.jumps[:, 0], here[jumps]), 1]]
            own = np.nan if self.grid.rewards is None else self.grid.rewards.ravel()[here]
            paid = np.where(leaving[:, None], _unless_nan(own, self.grid.step_reward), paid)
        return reached, paid


def _unless_nan(rewards: Floats | float, otherwise: Floats | float) -> Floats:
    return np.where(np.isnan(rewards), otherwise, rewards)
