"""What RTDP remembers, and the labels for states that are done (Bonet and Geffner's LRTDP).

It runs on *nodes*: the states, and the ends of episodes. A node's transitions are a row of `Rows`, so that
a model that is still being explored can number its rows in the order in which it meets them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.bellman import backup
from gym_dp.model.rows import Rows, outcomes_of
from gym_dp.numerics.arrays import Flags, Floats, Indices, Integers
from gym_dp.numerics.draws import Draws, draw
from gym_dp.numerics.jit import helper
from gym_dp.numerics.stack import Stack, empty_stack, push

UNEXPLORED = -1
OPEN, EXAMINED, SOLVED = 0, 1, 2
LONGEST_TRIAL = 4096
FEWEST_SURPRISES = 16


class Search(NamedTuple):
    """The first six are by node. The counters have one entry, in an array so that a kernel can change it."""

    values: Floats
    row: Integers
    label: np.ndarray
    choice: Indices
    counts: Integers
    examined: Indices
    wanted: Stack
    """Unexplored nodes that the search is waiting for."""
    starts: Stack
    """Those that are not known to be solved."""
    path: Stack
    """The present trial."""
    trials: Integers
    backups: Integers
    work: Integers
    """Those, and the backups that only test a label."""
    surprises: Integers
    """How many backups of the present trial changed a value by more than the threshold."""
    rounding_up: Floats
    """(relative, absolute, largest value): how far backups are raised, to keep them above the optimum."""


def new_search(values: Floats, row: Integers, solved: Flags, starts: Indices) -> Search:
    nodes = len(values)
    by_node = (
        solved * np.uint8(SOLVED),
        np.zeros(nodes, np.uint32),
        np.zeros(nodes, np.int64),
        np.empty(nodes, np.uint32),
    )
    stacks = empty_stack(nodes), Stack(starts.copy(), np.array([len(starts)])), empty_stack(LONGEST_TRIAL + 1)
    trials, backups, work, surprises = np.zeros((4, 1), np.int64)
    return Search(values, row, *by_node, *stacks, trials, backups, work, surprises, np.zeros(3))


@helper
def is_solved(search: Search, node: int) -> bool:
    return bool(search.label[node] == SOLVED)


@helper
def update(rows: Rows, gamma: float, search: Search, node: int) -> float:
    """Back up a node. Returns the size of the change."""
    value, search.choice[node] = backup(rows, gamma, search.row[node], search.values)
    if search.rounding_up[0]:
        search.rounding_up[2] = max(search.rounding_up[2], abs(value))
        value += search.rounding_up[0] * search.rounding_up[2] + search.rounding_up[1]
    change, search.values[node] = abs(value - search.values[node]), value
    search.counts[node] += 1
    search.backups[0] += 1
    search.work[0] += 1
    return float(change)


@helper
def begin_trial(search: Search, draws: Draws) -> bool:
    """Put a random start that is not solved on the path. Returns False if there is none."""
    starts, share = search.starts, draw(draws)
    while starts.size[0]:
        at, last = int(share * starts.size[0]), starts.size[0] - 1
        if not is_solved(search, starts.items[at]):
            push(search.path, starts.items[at])
            return True
        starts.items[at], starts.items[last] = starts.items[last], starts.items[at]
        starts.size[0] = last
    return False


@helper
def can_go_on(search: Search, draws: Draws, node: int, until: int) -> bool:
    """Not if the node has yet to be explored, the work has reached `until`, or random numbers run short."""
    if search.row[node] == UNEXPLORED:
        push(search.wanted, node)
        return False
    return bool(search.work[0] < until and draws.used[0] + 2 <= len(draws.numbers))


@helper
def is_lost(search: Search, node: int, surprised: bool) -> bool:
    """A trial that meets one wrong value after another would only wander further off."""
    search.surprises[0] += surprised
    too_many = search.surprises[0] > FEWEST_SURPRISES + np.sqrt(search.trials[0])
    return bool(too_many or search.path.size[0] == LONGEST_TRIAL or search.values[node] == -np.inf)


@helper
def end_trial(rows: Rows, gamma: float, search: Search, threshold: float) -> None:
    """Label the path from its end for as long as that works, and carry what was learned back to the start."""
    path, depth = search.path.items, search.path.size[0]
    while depth and _try_to_label(rows, gamma, search, threshold, path[depth - 1]):
        depth -= 1
    for earlier in range(depth - 2, -1, -1):
        if not is_solved(search, path[earlier]):
            update(rows, gamma, search, path[earlier])
    search.path.size[0] = search.surprises[0] = 0
    search.trials[0] += 1


@helper
def _try_to_label(rows: Rows, gamma: float, search: Search, threshold: float, root: int) -> bool:
    """Label a node solved if no backup would change anything that its greedy policy can reach."""
    if is_solved(search, root):
        return True
    search.examined[0], search.label[root] = root, EXAMINED
    position, size, settled = 0, 1, True
    while position < size:
        node = search.examined[position]
        position += 1
        if search.row[node] == UNEXPLORED:
            push(search.wanted, node)
            settled = False
            continue
        value, pair = backup(rows, gamma, search.row[node], search.values)
        search.choice[node] = pair
        search.work[0] += 1
        if abs(value - search.values[node]) > threshold:
            settled = False
        elif value > -np.inf:
            start, stop = outcomes_of(rows, pair)
            for outcome in range(start, stop):
                successor = rows.successor[outcome]
                if search.label[successor] == OPEN:
                    search.examined[size], search.label[successor] = successor, EXAMINED
                    size += 1
    for position in range(size - 1, -1, -1):
        node = search.examined[position]
        search.label[node] = SOLVED if settled else OPEN
        if not settled and search.row[node] != UNEXPLORED:
            update(rows, gamma, search, node)
    return settled
