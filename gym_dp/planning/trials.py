"""The search behind `rtdp`: trials, and labels for states that are done (Bonet and Geffner's LRTDP).

It runs on *nodes*: the states, and the ends of episodes. A node's transitions are a row of `Rows`, so that
a model that is still being explored can number its rows in the order in which it meets them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.jit import helper, kernel
from gym_dp.model.rows import Flags, Floats, Indices, Integers, Rows
from gym_dp.model.sampling import sample_outcome
from gym_dp.planning.bellman import backup

UNEXPLORED = -1
OPEN, EXAMINED, SOLVED = 0, 1, 2
# The entries of `Search.counters`.
BACKUPS, WORK, TRIALS, DEPTH, NODE, UNSOLVED_STARTS, DRAWS, WANTED, SURPRISES = range(9)
LONGEST_TRIAL = 4096
FEWEST_SURPRISES = 16
PATIENCE = 10_000


class Search(NamedTuple):
    """Everything that the search remembers, so that it can pause anywhere. The first five are by node."""

    values: Floats
    row: Integers
    label: np.ndarray
    choice: Indices
    counts: Integers
    examined: Indices
    wanted: Indices
    """Unexplored nodes that the search is waiting for."""
    starts: Indices
    path: Indices
    draws: Floats
    counters: Integers
    lift: Floats
    """(relative, absolute, largest value): how far backups are rounded up, to keep them above the optimum."""


def new_search(values: Floats, row: Integers, solved: Flags, starts: Indices) -> Search:
    nodes = len(values)
    choice, examined, wanted = (np.zeros(nodes, np.uint32) for _ in range(3))
    counters = np.zeros(9, np.int64)
    counters[NODE], counters[UNSOLVED_STARTS] = -1, len(starts)
    label, counts = solved * np.uint8(SOLVED), np.zeros(nodes, np.int64)
    path, draws = np.empty(LONGEST_TRIAL, np.uint32), np.empty(4096)
    return Search(
        values,
        row,
        label,
        choice,
        counts,
        examined,
        wanted,
        starts.copy(),
        path,
        draws,
        counters,
        np.zeros(3),
    )


@kernel
def run_trials(rows: Rows, gamma: float, search: Search, threshold: float, work: int, trials: int) -> None:
    """Go on until all starts are solved, a limit is reached, or more nodes or random numbers are needed."""
    counters = search.counters
    while counters[UNSOLVED_STARTS] and counters[DRAWS] > 1 and not counters[WANTED]:
        if counters[WORK] >= work or counters[TRIALS] >= trials:
            return
        node = counters[NODE]
        if node < 0:
            _begin_trial(search)
        elif search.label[node] == SOLVED or counters[DEPTH] == len(search.path):
            _end_trial(rows, gamma, search, threshold)
        elif search.row[node] == UNEXPLORED:
            _want(search, node)
        else:
            search.path[counters[DEPTH]] = node
            counters[DEPTH] += 1
            before = search.values[node]
            _update(rows, gamma, search, node)
            counters[SURPRISES] += abs(search.values[node] - before) > threshold
            counters[NODE] = rows.successor[sample_outcome(rows, search.choice[node], _draw(search))]
            # A trial that meets one wrong value after another is lost, and would only wander further off.
            lost = counters[SURPRISES] > FEWEST_SURPRISES + np.sqrt(counters[TRIALS])
            # Discounting is the same as ending with probability 1 - γ.
            if _draw(search) >= gamma or lost or search.values[node] == -np.inf:
                _end_trial(rows, gamma, search, threshold)


@helper
def _begin_trial(search: Search) -> None:
    unsolved = search.counters[UNSOLVED_STARTS]
    at = int(_draw(search) * unsolved)
    start = search.starts[at]
    if search.label[start] == SOLVED:
        search.starts[at], search.starts[unsolved - 1] = search.starts[unsolved - 1], start
        search.counters[UNSOLVED_STARTS] -= 1
    else:
        search.counters[NODE] = start


@helper
def _end_trial(rows: Rows, gamma: float, search: Search, threshold: float) -> None:
    counters = search.counters
    depth = counters[DEPTH]
    while depth and _try_to_label(rows, gamma, search, threshold, search.path[depth - 1]):
        depth -= 1
    for earlier in range(depth - 2, -1, -1):  # Carry what was learned back towards the start.
        if search.label[search.path[earlier]] != SOLVED:
            _update(rows, gamma, search, search.path[earlier])
    counters[DEPTH], counters[NODE], counters[SURPRISES] = 0, -1, 0
    counters[TRIALS] += 1


@helper
def _try_to_label(rows: Rows, gamma: float, search: Search, threshold: float, root: int) -> bool:
    """Label a node solved if no backup would change anything that its greedy policy can reach."""
    if search.label[root] == SOLVED:
        return True
    search.examined[0], search.label[root] = root, EXAMINED
    position, size, settled = 0, 1, True
    while position < size:
        node = search.examined[position]
        position += 1
        if search.row[node] == UNEXPLORED:
            _want(search, node)
            settled = False
            continue
        value, pair = backup(rows, gamma, search.row[node], search.values)
        search.choice[node] = pair
        search.counters[WORK] += 1
        if abs(value - search.values[node]) > threshold:
            settled = False
        elif value > -np.inf:
            for outcome in range(rows.first_outcome[pair], rows.first_outcome[pair + 1]):
                successor = rows.successor[outcome]
                if search.label[successor] == OPEN:
                    search.examined[size], search.label[successor] = successor, EXAMINED
                    size += 1
    for position in range(size - 1, -1, -1):
        node = search.examined[position]
        search.label[node] = SOLVED if settled else OPEN
        if not settled and search.row[node] != UNEXPLORED:
            _update(rows, gamma, search, node)
    return settled


@helper
def _update(rows: Rows, gamma: float, search: Search, node: int) -> None:
    value, search.choice[node] = backup(rows, gamma, search.row[node], search.values)
    if search.lift[0]:
        search.lift[2] = max(search.lift[2], abs(value))
        value += search.lift[0] * search.lift[2] + search.lift[1]
    search.values[node] = value
    search.counts[node] += 1
    search.counters[BACKUPS] += 1
    search.counters[WORK] += 1


@helper
def _draw(search: Search) -> float:
    search.counters[DRAWS] -= 1
    draw: float = search.draws[search.counters[DRAWS]]
    return draw


@helper
def _want(search: Search, node: int) -> None:
    search.wanted[search.counters[WANTED]] = node
    search.counters[WANTED] += 1


class Trials:
    """Drives `run_trials` in short calls, which grow as the search does."""

    def __init__(self, search: Search, seed: int) -> None:
        self.search = search
        self._generator = np.random.default_rng(seed)
        self._milestone = 256

    def count(self, counter: int) -> int:
        return int(self.search.counters[counter])

    def advance(
        self, rows: Rows, gamma: float, threshold: float, pause: str | None, most: int | None
    ) -> bool:
        """Search on, at most to the next "backup" or "trial" if `pause` says so, and to `most` trials.

        Returns whether a milestone was passed. Those do not depend on the pauses, so decisions wait for one.
        """
        search = self.search
        if search.counters[DRAWS] <= 1:
            self._generator.random(out=search.draws)
            search.counters[DRAWS] = len(search.draws)
        work = self.count(WORK) + 1 if pause == "backup" else self._milestone
        trials = self.count(TRIALS) + 1 if pause else 2**62
        run_trials(rows, gamma, search, threshold, work, trials if most is None else min(trials, most))
        if self.count(WORK) < self._milestone:
            return False
        self._milestone = self.count(WORK) + min(self.count(WORK), 500_000)
        return True

    def is_crawling(self) -> bool:
        """Whether the same states have been backed up far more often than their number explains."""
        return self.count(BACKUPS) > PATIENCE * (500 + int(np.count_nonzero(self.search.counts)))

    def unlabel(self, settled: Flags) -> None:
        """Start again from the present values, with only these nodes solved."""
        self.search.label[:] = settled * np.uint8(SOLVED)
        self.search.counters[[UNSOLVED_STARTS, DEPTH, NODE]] = len(self.search.starts), 0, -1
