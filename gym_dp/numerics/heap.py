"""A priority queue of numbered items for kernels, in which an item's priority can change."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.numerics.arrays import Floats, Indices, Integers
from gym_dp.numerics.jit import helper


class Heap(NamedTuple):
    """A binary heap, largest first. `priority` has one entry more than `item`, so it is never empty."""

    item: Indices
    priority: Floats
    position: Integers
    """By item; -1 for those that are not in the queue."""


def heap_of(items: Indices, priorities: Floats, n_items: int) -> Heap:
    order = np.argsort(-priorities, kind="stable")
    position = np.full(n_items, -1, np.int64)
    position[items[order]] = np.arange(len(items))
    return Heap(items[order], np.append(priorities[order], 0.0), position)


@helper
def reprioritise(heap: Heap, item: int, priority: float) -> None:
    at = heap.position[item]
    while at > 0 and heap.priority[(at - 1) >> 1] < priority:
        at = _move(heap, (at - 1) >> 1, at)
    while 2 * at + 1 < len(heap.item):
        child = 2 * at + 1
        child += heap.priority[child + 1] > heap.priority[child]
        if heap.priority[child] <= priority:
            break
        at = _move(heap, child, at)
    heap.item[at], heap.priority[at], heap.position[item] = item, priority, at


@helper
def _move(heap: Heap, source: int, target: int) -> int:
    item = heap.item[source]
    heap.item[target], heap.priority[target], heap.position[item] = item, heap.priority[source], target
    return source
