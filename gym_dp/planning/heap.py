"""A priority queue of states for kernels, in which a state's priority can change."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.model.jit import helper
from gym_dp.model.rows import Floats, Indices, Integers


class Heap(NamedTuple):
    """A binary heap, largest first. `priority` has one entry more than `state`, so it is never empty."""

    state: Indices
    priority: Floats
    position: Integers
    """By state; -1 for those that are not in the queue."""


def heap_of(states: Indices, priorities: Floats, n_states: int) -> Heap:
    order = np.argsort(-priorities, kind="stable")
    position = np.full(n_states, -1, np.int64)
    position[states[order]] = np.arange(len(states))
    return Heap(states[order], np.append(priorities[order], 0.0), position)


@helper
def reprioritise(heap: Heap, state: int, priority: float) -> None:
    at = heap.position[state]
    while at > 0 and heap.priority[(at - 1) >> 1] < priority:
        at = _move(heap, (at - 1) >> 1, at)
    while 2 * at + 1 < len(heap.state):
        child = 2 * at + 1
        child += heap.priority[child + 1] > heap.priority[child]
        if heap.priority[child] <= priority:
            break
        at = _move(heap, child, at)
    heap.state[at], heap.priority[at], heap.position[state] = state, priority, at


@helper
def _move(heap: Heap, source: int, target: int) -> int:
    state = heap.state[source]
    heap.state[target], heap.priority[target], heap.position[state] = state, heap.priority[source], target
    return source
