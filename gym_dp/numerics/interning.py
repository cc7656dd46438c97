"""Numbering runs of floats so that equal runs get the same number: a hash table for kernels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.numerics.arrays import Floats, Indices, Integers
from gym_dp.numerics.jit import helper, kernel


class RunTable(NamedTuple):
    """The distinct runs, in the order in which they came."""

    numbers: Floats
    bits: NDArray[np.uint64]
    """The same memory as `numbers`."""
    first: Integers
    buckets: Indices
    """A run's number plus one, or 0. Their count is a power of two."""
    size: Integers
    """How many runs there are, in an array so that a kernel can change it."""

    @property
    def filled(self) -> tuple[Integers, Floats]:
        first = self.first[: self.size[0] + 1]
        return first, self.numbers[: first[-1]]


def empty_table() -> RunTable:
    numbers = np.empty(0)
    return RunTable(
        numbers, numbers.view(np.uint64), np.zeros(1, np.int64), np.zeros(1, np.uint32), np.zeros(1, np.int64)
    )


def with_room(table: RunTable, runs: int, numbers: int) -> RunTable:
    """The table, or a larger one, that can take so many more runs of so many numbers in all."""
    first, filled = table.filled
    if len(filled) + numbers > len(table.numbers):
        longer = np.empty(2 * len(filled) + numbers)
        longer[: len(filled)] = filled
        table = table._replace(numbers=longer, bits=longer.view(np.uint64))
    if len(first) + runs > len(table.first):
        room = 1 << (len(first) + runs).bit_length()
        table = table._replace(first=np.empty(room, np.int64), buckets=np.zeros(2 * room, np.uint32))
        table.first[: len(first)] = first
        _refill_buckets(table)
    return table


@helper
def mixed(digest: np.uint64, word: np.uint64, position: np.int64) -> np.uint64:
    """One more word in a digest. The terms are independent, so the processor can overlap them."""
    term = (word ^ (word >> np.uint64(32))) * (np.uint64(2 * position + 1) * np.uint64(0x9E3779B97F4A7C15))
    return digest + (term ^ (term >> np.uint64(29)))


@helper
def scattered(digest: np.uint64) -> int:
    """32 bits that each depend on the whole digest."""
    return np.int64((digest * np.uint64(0xD6E8FEB86659FD93)) >> np.uint64(32))  # type: ignore[return-value]


@helper
def _bucket(table: RunTable, begin: int, end: int) -> int:
    """Where the run from `begin` to `end` is listed, or else the free bucket for it."""
    digest = np.uint64(0)
    for at in range(np.uint64(begin), np.uint64(end)):
        digest = mixed(digest, table.bits[at], np.int64(at) - begin)
    mask = len(table.buckets) - 1
    bucket = scattered(digest) & mask
    while table.buckets[bucket]:
        other = table.first[table.buckets[bucket] - 1]
        if table.first[table.buckets[bucket]] - other == end - begin:
            differences = np.uint64(0)
            for at in range(np.uint64(end - begin)):
                differences |= (
                    table.bits[np.uint64(begin) + np.uint64(at)]
                    ^ table.bits[np.uint64(other) + np.uint64(at)]
                )
            if not differences:
                break
        bucket = (bucket + 1) & mask
    return int(bucket)


@helper
def tail(table: RunTable) -> int:
    """Where to write a run into `numbers`, before `number_tail`."""
    return int(table.first[table.size[0]])


@helper
def number_tail(table: RunTable, end: int) -> int:
    """The number of the run that was written up to `end`. It is kept if it is new."""
    bucket = _bucket(table, tail(table), end)
    if not table.buckets[bucket]:
        table.size[0] += 1
        table.first[table.size[0]], table.buckets[bucket] = end, table.size[0]
    return int(table.buckets[bucket]) - 1


@kernel
def _refill_buckets(table: RunTable) -> None:
    for run in range(table.size[0]):
        table.buckets[_bucket(table, table.first[run], table.first[run + 1])] = run + 1


@kernel
def _number_runs(table: RunTable, first: Integers, numbers: Floats, result: Indices) -> None:
    for run in range(len(result)):
        shift = tail(table) - first[run]
        for at in range(first[run], first[run + 1]):
            table.numbers[np.uint64(at + shift)] = numbers[np.uint64(at)] + 0.0  # -0.0 becomes 0.0.
        result[run] = number_tail(table, first[run + 1] + shift)


def number_runs(table: RunTable, first: Integers, numbers: Floats) -> tuple[RunTable, Indices]:
    """The table with these runs in it, and the number of each."""
    table, result = with_room(table, len(first) - 1, len(numbers)), np.empty(len(first) - 1, np.uint32)
    _number_runs(table, first, numbers, result)
    return table, result
