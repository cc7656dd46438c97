"""Finding the pairs whose rows of outcomes are the same, so that a sweep works out each such row once."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.rows import Rows, make_rows
from gym_dp.numerics.arrays import Indices, items_of
from gym_dp.numerics.interning import mixed, scattered
from gym_dp.numerics.jit import helper, kernel

FEWEST_OUTCOMES = 50_000
SHORTEST_ROWS = 6
"""Below this mean length, looking a row up costs about as much as working it out."""
LEAST_SAVING = 3
"""By this factor the outcomes must become fewer."""


def with_shared_rows(rows: Rows) -> Rows:
    """The same model with each distinct row kept once, if that pays."""
    n_pairs, n_outcomes = len(rows.reward), len(rows.successor)
    if n_outcomes < max(FEWEST_OUTCOMES, SHORTEST_ROWS * n_pairs):
        return rows
    buckets = np.zeros(2 << n_pairs.bit_length(), np.uint32)
    row, owner = np.empty(n_pairs, np.uint32), np.empty(n_pairs, np.uint32)
    count = _number_rows(
        rows, rows.probability.view(np.uint64), buckets, row, owner, n_outcomes // LEAST_SAVING
    )
    if not count:
        return rows
    first, outcomes = items_of(rows.first_outcome, owner[:count])
    return make_rows(
        rows.first_pair, first, rows.successor[outcomes], rows.probability[outcomes], rows.reward, row
    )


@helper
def _are_equal(rows: Rows, pair: int, other: int) -> bool:
    first = rows.first_outcome
    if first[pair + 1] - first[pair] != first[other + 1] - first[other]:
        return False
    equal = True
    for offset in range(first[pair + 1] - first[pair]):
        one, another = np.uint32(first[pair] + offset), np.uint32(first[other] + offset)
        equal &= (rows.successor[one] == rows.successor[another]) & (
            rows.probability[one] == rows.probability[another]
        )
    return equal


@kernel
def _number_rows(
    rows: Rows, bits: NDArray[np.uint64], buckets: Indices, row: Indices, owner: Indices, most: int
) -> int:
    """Fill in each pair's row and each row's first pair. Returns how many; 0 if they pass `most` outcomes."""
    count, kept, mask = 0, 0, len(buckets) - 1
    for pair in range(len(row)):
        begin, end, digest = rows.first_outcome[pair], rows.first_outcome[pair + 1], np.uint64(0)
        for at in range(begin, end):
            digest = mixed(digest, bits[at] + np.uint64(rows.successor[at]), np.int64(at) - np.int64(begin))
        bucket = scattered(digest) & mask
        while buckets[bucket] and not _are_equal(rows, pair, owner[buckets[bucket] - 1]):
            bucket = (bucket + 1) & mask
        if not buckets[bucket]:
            owner[count], buckets[bucket] = pair, count + 1
            count, kept = count + 1, kept + int(end - begin)
            if kept > most:
                return 0
        row[pair] = buckets[bucket] - 1
    return count
