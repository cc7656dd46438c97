"""A stack of indices for kernels, in room that the caller provides."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.numerics.arrays import Indices, Integers
from gym_dp.numerics.jit import helper


class Stack(NamedTuple):
    items: Indices
    size: Integers
    """One entry, in an array so that a kernel can change it."""


def empty_stack(room: int) -> Stack:
    return Stack(np.empty(room, np.uint32), np.zeros(1, np.int64))


@helper
def push(stack: Stack, item: int) -> None:
    stack.items[stack.size[0]] = item
    stack.size[0] += 1


@helper
def top(stack: Stack) -> int:
    return int(stack.items[stack.size[0] - 1])
