"""Which states lead to which: predecessors, distances to the end, and policies that make progress."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows, check_unshared_size, outcomes_of
from gym_dp.numerics.arrays import Flags, Indices
from gym_dp.numerics.jit import kernel

UNREACHED = 2**32 - 1
EVERY_PAIR = np.empty(0, bool)
"""In place of a mask: every pair that is not forbidden."""


class Predecessors(NamedTuple):
    """A linked list for each state, and at index `n_states` one for the end of the episode."""

    head: Indices
    """The first link of each list. Link 0 closes a list."""
    source: Indices
    following: Indices
    pair: Indices
    """With a link for each outcome, this and `outcome` say which. Otherwise they are empty."""
    outcome: Indices


@kernel
def _link(rows: Rows, states: Indices, allowed: Flags, lists: Predecessors) -> None:
    end, links, by_outcome = np.uint32(len(lists.head) - 1), np.uint32(0), len(lists.pair) > 0
    for state in states:
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            if not (allowed[pair] if len(allowed) else rows.reward[pair] > -np.inf):
                continue
            start, stop = outcomes_of(rows, pair)
            for outcome in range(start, stop):
                target = min(rows.successor[outcome], end)
                first = lists.head[target]
                if by_outcome or (lists.source[first] != state and target != state):
                    links = np.uint32(links + 1)
                    lists.source[links], lists.following[links], lists.head[target] = state, first, links
                    if by_outcome:
                        lists.pair[links], lists.outcome[links] = pair, outcome


def predecessors(problem: Problem, allowed: Flags = EVERY_PAIR, *, by_outcome: bool = False) -> Predecessors:
    """A link for each other state that leads there, or for each outcome that does."""
    # Room for the worst case; the system lends only the pages that are written.
    room = problem.n_transitions + 1
    if problem.rows.row is not None:
        check_unshared_size(room)
    sizes = room, room, room * by_outcome, room * by_outcome
    lists = Predecessors(
        np.zeros(problem.n_states + 1, np.uint32), *(np.empty(size, np.uint32) for size in sizes)
    )
    lists.source[0] = UNREACHED
    _link(problem.rows, problem.states, allowed, lists)
    return lists


@kernel
def _search(lists: Predecessors, queue: Indices, size: int, distance: Indices) -> int:
    position = 0
    while position < size:
        state = queue[position]
        position += 1
        link = lists.head[state]
        while link:
            source = lists.source[link]
            if distance[source] == UNREACHED:
                distance[source] = distance[state] + 1
                queue[size] = source
                size += 1
            link = lists.following[link]
    return size


class Distances(NamedTuple):
    """The result of a breadth-first search backwards."""

    order: Indices
    """The targets, then the states that can reach them, nearest first."""
    steps: Indices
    """By state, with the end of the episode at index `n_states`; `UNREACHED` where there is no way."""


def distances_to(lists: Predecessors, targets: np.ndarray | list[int]) -> Distances:
    steps = np.full(len(lists.head), UNREACHED, np.uint32)
    queue = np.empty(len(lists.head), np.uint32)
    steps[targets], queue[: len(targets)] = 0, targets
    return Distances(queue[: _search(lists, queue, len(targets), steps)], steps)


def never_ending(problem: Problem, allowed: Flags = EVERY_PAIR) -> Indices:
    """The states from which no run of allowed pairs ends the episode."""
    steps = distances_to(predecessors(problem, allowed), [problem.n_states]).steps
    return np.asarray(problem.states[steps[problem.states] == UNREACHED])


@kernel
def _choose_nearer(rows: Rows, states: Indices, allowed: Flags, steps: Indices, choice: Indices) -> None:
    end = np.uint32(len(steps) - 1)
    for state in states:
        here, best = steps[state], np.inf
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            if not allowed[pair]:
                continue
            nearer, expected = False, 0.0
            start, stop = outcomes_of(rows, pair)
            for outcome in range(start, stop):
                there = steps[min(rows.successor[outcome], end)]
                nearer |= there < here
                expected += rows.probability[outcome] * there
            if nearer and expected < best:
                best, choice[state] = expected, pair


def steer(
    problem: Problem, choice: Indices, states: Indices, allowed: Flags, targets: np.ndarray | list[int]
) -> Indices:
    """Give these states allowed pairs that lead to the targets. Returns those that have no such way."""
    steps = distances_to(predecessors(problem, allowed), targets).steps
    _choose_nearer(problem.rows, states, allowed, steps, choice)
    return np.asarray(states[steps[states] == UNREACHED])


def make_progress(problem: Problem, choice: Indices, allowed: Flags | None = None) -> Indices:
    """Redirect the states from which a choice never ends. Returns those that no allowed pair helps."""
    stuck = never_ending(problem, problem.taken(choice))
    if not len(stuck):
        return stuck
    return steer(
        problem, choice, stuck, problem.permitted if allowed is None else allowed, [problem.n_states]
    )
