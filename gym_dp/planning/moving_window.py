"""A strategy of `solve` for goal-directed models: settle the values outwards from the goal.

Values start low, so each state looks towards the neighbours that are already settled. Only a window of
states is swept: its front moves on steadily, and its back follows the first state that still changes. The
work per state then does not grow with the model.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.jit import helper, kernel
from gym_dp.model.rows import ROUNDING, Floats, Indices, Integers, Rows
from gym_dp.planning.bellman import backup, q_value
from gym_dp.planning.compact import Stretches
from gym_dp.planning.goal_order import Levels
from gym_dp.planning.run import Run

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


def sweep_from_goals(run: Run, levels: Levels) -> None:
    """Go on until the run is finished, or until the values turn out not to settle in this order."""
    size = len(levels.order)
    values, scale = _starting_values(run, levels)
    by_block = np.empty(-(-size // BLOCK), bool), np.zeros(-(-size // BLOCK), np.int64)
    first = levels.first.astype(np.int64)
    window = Window(values, np.empty(size, np.uint32), first, *by_block, np.zeros(3, np.int64), BLOCK, STRIDE)
    stretches = Stretches(run.problem, levels.order, run.workers, BLOCK)
    residual = np.inf
    # Where a move can fall far back, as off a cliff, one pass is not enough.
    while _pass(run, levels, window, stretches, max(run.wanted_residual(scale), 4 * ROUNDING * scale)):
        if run.check() or run.proof is None or not run.proof.residual < residual / 30:
            return
        residual, scale = run.proof.residual, float(np.abs(values).max())


def _pass(run: Run, levels: Levels, window: Window, stretches: Stretches, threshold: float) -> bool:
    """Move the window from the goal to the far end. Returns whether it got there."""
    at, first = window.at, window.first
    at[:] = 0, min(STRIDE, levels.depth), 0
    backups, sweeps, until = run.backups, run.sweeps, 0
    while True:
        until = int(at[BACKUPS]) + min(until + 20_000, 10_000_000)
        while _slide(stretches.rows, stretches.offset, window, threshold, until):
            stretches.cover(int(first[max(at[BACK] - 4, 0)]), int(first[at[FRONT]]))
        done = int(at[BACKUPS])
        run.backups, run.sweeps, run.proof = backups + done, sweeps - (-done // len(levels.order)), None
        over = at[BACK] == levels.depth or done > MOST_BACKUPS_PER_STATE * first[at[FRONT]]
        if over or run.audience.present:
            _write_back(window, levels.order, run.values, run.backup_counts)
        run.step("sweep", threshold)
        if over or not run.unfinished():
            return bool(at[BACK] == levels.depth) and run.unfinished()


def _starting_values(run: Run, levels: Levels) -> tuple[Floats, float]:
    """The values to start from, and a guess at the size of the final ones."""
    problem, floor = run.problem, run.problem.floor_reward
    for_ever = 1 / (1 - problem.gamma) if problem.gamma < 1 else np.inf
    steps = min(2.0 * levels.depth, for_ever)
    values = np.zeros(len(levels.order) + 1)
    if not run.starts_from_zero:
        values[:-1] = run.values[levels.order]
    elif floor < 0:
        values[:-1] = floor * min(PESSIMISM * steps, for_ever)  # A wrong guess costs time, not correctness.
        if problem.gamma < 1:
            values[levels.reaching : -1] = floor * for_ever
    return values, -floor * steps + max(problem.reward_range[1], 0.0)
