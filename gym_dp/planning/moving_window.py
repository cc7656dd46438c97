"""A strategy of `solve` for goal-directed models: settle the values outwards from the goal.

Values start low, so each state looks towards the neighbours that are already settled. Only a window of
states is swept, from the first that still changes to a little way ahead. The work per state then does not
grow with the model.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.jit import helper, kernel
from gym_dp.model.rows import ROUNDING, Floats, Indices, Integers, Rows
from gym_dp.planning.bellman import backup, q_value
from gym_dp.planning.compact import Compactor
from gym_dp.planning.goal_order import Levels
from gym_dp.planning.run import Run

BLOCK = 32
FIRST_DEPTH = 32
POLICY_SWEEPS = 4
MOST_BACKUPS_PER_STATE = 600
MOST_PASSES = 8
STRETCH = 3
SHORTEST_STRETCH = 16_000
# The entries of `Window.at`: three distances from the goal, and the backups so far.
BACK, FRONT, DEPTH, BACKUPS = range(4)


class Window(NamedTuple):
    """The sweep's memory, in the numbering of the compact rows."""

    values: Floats
    choice: Indices
    first: Integers
    """The first state at each distance."""
    changing: np.ndarray
    """By block of states: whether its last sweep changed it."""
    counts: Integers
    """By block."""
    at: Integers


@kernel
def _slide(
    rows: Rows, offset: int, window: Window, threshold: float, until: int, block_size: int, policy_sweeps: int
) -> bool:
    """`rows` begin at the state `offset`. Returns whether the window has moved off them."""
    at, first, last = window.at, window.first, len(window.first) - 1
    while at[BACK] < last and at[BACKUPS] < until:
        at[FRONT] = min(last, max(at[FRONT], at[BACK] + at[DEPTH]))
        begin, end = first[at[BACK]] // block_size, (first[at[FRONT]] + block_size - 1) // block_size
        if begin * block_size < offset or first[at[FRONT]] >= offset + len(rows.first_pair):
            return True
        earliest = _sweep_blocks(rows, offset, window, begin, end, block_size, threshold, True)
        if earliest == end:
            at[BACK] = at[FRONT]
            continue
        for _ in range(policy_sweeps):
            _sweep_blocks(rows, offset, window, earliest, end, block_size, threshold, False)
        # Keep two distances behind the first change, since a change reaches back to those who slip forwards.
        back = at[BACK]
        while first[back + 1] <= earliest * block_size:
            back += 1
        while first[back] > earliest * block_size:
            back -= 1
        at[BACK] = max(back - 2, 0)
        at[DEPTH] = max(at[DEPTH], at[FRONT] - at[BACK])
    return False


@helper
def _sweep_blocks(
    rows: Rows,
    offset: int,
    window: Window,
    begin: int,
    end: int,
    block_size: int,
    threshold: float,
    greedy: bool,
) -> int:
    """Sweep in place. Returns the first block that changed by more than the threshold, or `end`."""
    values, choice, earliest = window.values, window.choice, end
    for block in range(begin, end):
        if not (greedy or window.changing[block]):
            continue
        change, start, stop = 0.0, block * block_size, min((block + 1) * block_size, len(choice))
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


def sweep_from_goals(run: Run, levels: Levels) -> None:
    """Go on until the run is finished, or until the values turn out not to settle in this order."""
    problem, order, size = run.problem, levels.order, len(levels.order)
    compactor = Compactor(problem, order)
    rows, offset = compactor.rows(0, 0), 0
    blocks = -(-size // BLOCK)
    values, scale = _starting_values(run, levels)
    first = levels.first.astype(np.int64)
    window = Window(
        values,
        np.empty(size, np.uint32),
        first,
        np.empty(blocks, bool),
        np.zeros(blocks, np.int64),
        np.zeros(4, np.int64),
    )
    backups_before, sweeps_before = run.backups, run.sweeps

    def report() -> None:
        run.values[order] = values[:-1]
        run.backup_counts[order] += np.repeat(window.counts, BLOCK)[:size]
        window.counts[:] = 0
        run.backups, run.proof = backups_before + int(window.at[BACKUPS]), None
        run.sweeps = sweeps_before + -(-int(window.at[BACKUPS]) // size)

    residual = np.inf
    for _ in range(MOST_PASSES):
        threshold = max(run.wanted_residual(scale) / 2, 4 * ROUNDING * scale)
        window.at[[BACK, FRONT, DEPTH]] = 0, 0, max(FIRST_DEPTH, window.at[DEPTH])
        spent = int(window.at[BACKUPS])
        while window.at[BACK] < levels.depth:
            done = int(window.at[BACKUPS])
            if _slide(
                rows, offset, window, threshold, done + min(done + 5000, 5_000_000), BLOCK, POLICY_SWEEPS
            ):
                # Only a stretch of rows is copied at a time, so that it stays in the cache.
                back, front = first[max(window.at[BACK] - 4, 0)], first[window.at[FRONT]]
                offset = int(back) // BLOCK * BLOCK
                ahead = max(STRETCH * int(front - back), SHORTEST_STRETCH)
                rows = compactor.rows(offset, (int(front) + ahead + BLOCK) // BLOCK * BLOCK)
                continue
            if run.audience.present:
                report()
            run.step("sweep", threshold)
            slow = window.at[BACKUPS] - spent > MOST_BACKUPS_PER_STATE * first[window.at[FRONT]]
            if slow or not run.unfinished():
                return report()
        report()
        if run.check():
            return None
        assert run.proof is not None
        if not run.proof.residual < residual / 30:
            return None
        residual, scale = run.proof.residual, float(np.abs(values).max())
    return None


def _starting_values(run: Run, levels: Levels) -> tuple[Floats, float]:
    """The values to start from, and a guess at the size of the final ones."""
    problem, floor = run.problem, run.problem.floor_reward
    steps = min(2.0 * levels.depth, 1 / (1 - problem.gamma) if problem.gamma < 1 else np.inf)
    values = np.zeros(len(levels.order) + 1)
    if not run.starts_from_zero:
        values[:-1] = run.values[levels.order]
    elif problem.gamma < 1:
        values[:-1] = floor / (1 - problem.gamma)
        np.maximum(values[: levels.reaching], 50 * floor * steps, out=values[: levels.reaching])
    else:
        values[:-1] = 50 * floor * steps  # Only a guess: a wrong one costs time, not correctness.
    return values, -floor * steps + max(problem.reward_range[1], 0.0)
