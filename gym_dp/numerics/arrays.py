"""The types of arrays, and runs: consecutive items that belong together, given by where each run begins."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.uint32]  # Unsigned, which spares Numba its checks for negative indices.
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

ROUNDING = 2.0**-53


def frozen(array: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous read-only view, copied only if the type or the order requires it."""
    view = np.ascontiguousarray(array, dtype)
    if view.flags.writeable:
        (view := view.view()).setflags(write=False)
    return view


def some(array: NDArray[Any]) -> bool:
    """`any`, in a quarter of the time on a short array."""
    return bool(np.count_nonzero(array))


def every(array: NDArray[Any]) -> bool:
    return bool(np.count_nonzero(array) == array.size)


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """`np.unique`, by sorting, which for integers is several times faster than its hashing."""
    numbers = np.sort(numbers)
    return np.append(numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]])


def offsets(counts: ArrayLike) -> Indices:
    """Where each run begins, and the last one ends, given the lengths of the runs."""
    counts = np.asarray(counts)
    first = np.zeros(len(counts) + 1, np.uint32)
    np.add.accumulate(counts, out=first[1:], dtype=np.uint32)
    return first


def lengths(first: Indices) -> Indices:
    return first[1:] - first[:-1]


def owners(first: Indices) -> Indices:
    """The run that each item belongs to: the state of each pair, or the pair of each outcome."""
    return np.arange(len(first) - 1, dtype=np.uint32).repeat(lengths(first))


def items_of(first: Indices, runs: NDArray[np.integer[Any]]) -> tuple[Indices, Integers]:
    """The given runs laid end to end: their new offsets, and the old position of each item."""
    counts = first[runs + 1] - first[runs]
    new_first = offsets(counts)
    shift = first[runs].astype(np.int64) - new_first[:-1]
    return new_first, np.arange(new_first[-1], dtype=np.int64) + np.repeat(shift, counts)


def run_sums(first: Indices, items: NDArray[Any]) -> Floats:
    """The sum of each run; 0 for an empty one."""
    filled = first[1:] > first[:-1]
    if len(filled) and every(filled):
        return np.add.reduceat(items, first[:-1], dtype=np.float64)
    sums = np.zeros(len(filled))
    if len(items):
        sums[filled] = np.add.reduceat(items, first[:-1][filled], dtype=np.float64)
    return sums
