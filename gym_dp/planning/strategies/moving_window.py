"""For goal-directed models: settle the values outwards from the goal.

Values start low, so each state looks towards the neighbours that are already settled. Only a window of
states is swept: its front moves on steadily, and its back follows the first state that still changes. The
work per state then does not grow with the model.
"""

from __future__ import annotations

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from gym_dp.engine import Candidate, Task
from gym_dp.engine.bellman import backup, q_value
from gym_dp.engine.steps import Method, Tally, Update
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, Integers
from gym_dp.numerics.jit import helper, kernel
from gym_dp.planning.strategies import Attempt
from gym_dp.planning.strategies.goal_order import Levels, goals_of, levels_from
from gym_dp.planning.strategies.stretches import Stretches

BLOCK = 32
"""States settle, and are skipped, in blocks of this many."""
STRIDE = 5
"""How many steps from the goal the front advances in a round."""
WIDEST = 48
POLICY_SWEEPS = 3
MOST_BACKUPS_PER_STATE = 600
PESSIMISM = 50
# The entries of `Window.at`: two distances from the goal, and the backups so far.
BACK, FRONT, BACKUPS = range(3)


class Window(NamedTuple):
    """The sweep's memory, in the numbering of the compact rows."""

    values: Floats
    choice: Indices
    first: Integers
    """The first state at each distance."""
    changing: np.ndarray
    """By block: whether its last sweep changed it."""
    counts: Integers
    """By block."""
    at: Integers
    block: int
    stride: int


@kernel
def _slide(rows: Rows, offset: int, window: Window, threshold: float, until: int) -> bool:
    """Go on until `until` backups. `rows` begin at the state `offset`; returns whether others are needed."""
    at, first, last, size = window.at, window.first, len(window.first) - 1, window.block
    while at[BACK] < last and at[BACKUPS] < until:
        begin, end = first[at[BACK]] // size, (first[at[FRONT]] + size - 1) // size
        if begin * size < offset or first[at[FRONT]] >= offset + len(rows.first_pair):
            return True
        earliest = _sweep_blocks(rows, offset, window, begin, end, threshold, True)
        back = at[FRONT]
        if earliest < end:
            for _ in range(POLICY_SWEEPS):
                _sweep_blocks(rows, offset, window, earliest, end, threshold, False)
            while first[back] > earliest * size:
                back -= 1
            back = max(back - 2, 0)  # A change also reaches those who slip forwards into it.
        at[BACK] = back
        if at[FRONT] - back < WIDEST:
            at[FRONT] = min(last, at[FRONT] + window.stride)
    return False


@helper
def _sweep_blocks(
    rows: Rows, offset: int, window: Window, begin: int, end: int, threshold: float, greedy: bool
) -> int:
    """Sweep in place. Returns the first block that changed by more than the threshold, or `end`."""
    values, choice, earliest = window.values, window.choice, end
    for block in range(begin, end):
        if not (greedy or window.changing[block]):
            continue
        change, start, stop = 0.0, block * window.block, min((block + 1) * window.block, len(choice))
        for state in range(np.uint64(start), np.uint64(stop)):
            if greedy:
                value, choice[state] = backup(rows, 1.0, np.uint32(np.int64(state) - offset), values)
            else:
                value = q_value(rows, 1.0, choice[state], values)
            change = max(change, abs(value - values[state]))
            values[state] = value
        window.changing[block] = change > threshold
        window.counts[block] += 1
        window.at[BACKUPS] += stop - start
        if change > threshold:
            earliest = min(earliest, block)
    return earliest


@kernel
def _write_back(window: Window, order: Indices, values: Floats, counts: Integers) -> None:
    for block in range(len(window.counts)):
        for position in range(block * window.block, min((block + 1) * window.block, len(order))):
            values[order[position]] = window.values[position]
            counts[order[position]] += window.counts[block]
        window.counts[block] = 0


def sweep_from_goals(task: Task) -> Attempt:
    """It gives up if the goals are many or near, or if the values turn out not to settle in this order."""
    if not len(goals := goals_of(task.problem)):
        return False
    levels = levels_from(task.problem, task.reduction.take_predecessors(), goals)
    if levels.depth < shallowest(size := len(levels.order)):
        return False
    yield Method("ordered sweeps from the goal")
    values, scale = _starting_values(task, levels)
    by_block = np.empty(-(-size // BLOCK), bool), np.zeros(-(-size // BLOCK), np.int64)
    first = levels.first.astype(np.int64)
    window = Window(values, np.empty(size, np.uint32), first, *by_block, np.zeros(3, np.int64), BLOCK, STRIDE)
    stretches = Stretches(task.problem, levels.order, task.workers, BLOCK)
    tally, residual = Tally(0, np.zeros(task.problem.n_states, np.int64)), np.inf
    while True:  # Where a move can fall far back, as off a cliff, one pass is not enough.
        threshold = max(task.wanted_residual(scale), 4 * ROUNDING * scale)
        tally = yield from _pass(task, levels, window, stretches, threshold, tally)
        if window.at[BACK] < levels.depth:
            return False
        proof = task.bounds.prove(task.values, task.workers)
        yield Candidate(task.values, proof=proof)
        if not proof.residual < residual / 30:
            return False
        residual, scale = proof.residual, float(np.abs(values).max())


def shallowest(n_states: int) -> float:
    """The order pays where goals are much further than the steps that cross a random graph."""
    return math.log2(n_states)


def _pass(
    task: Task, levels: Levels, window: Window, stretches: Stretches, threshold: float, before: Tally
) -> Generator[Update, None, Tally]:
    """Move the window from the goal to the far end, unless that takes too many backups."""
    at, first, sweeps, until = window.at, window.first, 0, 0
    at[:] = 0, min(STRIDE, levels.depth), 0
    while True:
        until = int(at[BACKUPS]) + min(until + 20_000, 10_000_000)
        while _slide(stretches.rows, stretches.offset, window, threshold, until):
            stretches.cover(int(first[max(at[BACK] - 4, 0)]), int(first[at[FRONT]]))
        done = int(at[BACKUPS])
        over = at[BACK] == levels.depth or done > MOST_BACKUPS_PER_STATE * first[at[FRONT]]
        if over or task.is_watched:
            _write_back(window, levels.order, task.values, before.by_state)
        tally, counted, sweeps = (
            Tally(before.backups + done, before.by_state),
            sweeps,
            -(-done // len(levels.order)),
        )
        yield Update(task.values, change=threshold, phase="sweep", sweeps=sweeps - counted, tally=tally)
        if over:
            return tally


def _starting_values(task: Task, levels: Levels) -> tuple[Floats, float]:
    """The values to start from, and a guess at the size of the final ones."""
    problem, floor = task.problem, task.problem.floor_reward
    steps = min(2.0 * levels.depth, problem.most_steps)
    values = np.zeros(len(levels.order) + 1)
    if not task.starts_from_zero:
        values[:-1] = task.values[levels.order]
    elif floor < 0:
        values[:-1] = floor * min(PESSIMISM * steps, problem.most_steps)  # A wrong guess costs only time.
        if problem.most_steps < np.inf:
            values[levels.reaching : -1] = floor * problem.most_steps
    return values, -floor * steps + max(problem.reward_range[1], 0.0)
