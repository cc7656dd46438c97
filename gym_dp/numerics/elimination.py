"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman), for chains that hardly ever end.

An ordinary solver finds the chance of leaving a state as 1 less the chance of coming back, and so loses as
many digits as the episode's length has. Adding up the ways of leaving loses none.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gym_dp.numerics.arrays import ROUNDING, Flags, Floats, Indices, Integers
from gym_dp.numerics.jit import kernel

MOST_ENTRIES = 60_000_000
MOST_OPERATIONS = 2e10
OPERATIONS_PER_CALL = 20_000_000
SMALLEST_SAFE = 1e-290
"""A product below this may have lost digits to underflow."""


class _Factors(NamedTuple):
    """Row k lists its moves to earlier states as they were eliminated, then its moves to later ones."""

    first: Integers
    first_later: Integers
    column: Indices
    weight: Floats
    pivot: Floats
    """The chance of going on to a later state, or of ending. The later moves are divided by it."""
    ending: Floats


@kernel
def _eliminate(
    first: Integers, column: Integers, chance: Floats, out: _Factors, row: int, work: Floats, later: Indices
) -> tuple[int, int, float]:
    """Go on from `row` while there is room. Returns the next row, the operations and the least product."""
    size, operations, least = len(out.pivot), 0, 1.0
    while row < size and operations < OPERATIONS_PER_CALL and out.first[row] + size <= len(out.column):
        at, earliest, count, ending = out.first[row], row, 0, out.ending[row]
        for entry in range(first[row], first[row + 1]):
            work[column[entry]], earliest = chance[entry], min(earliest, column[entry])
            if column[entry] > row:
                later[count] = column[entry]
                count += 1
        for state in range(earliest, row):
            if work[state] > 0:
                # A move to an eliminated state becomes moves to where that state leads.
                via, work[state] = work[state], 0.0
                out.column[at], out.weight[at] = state, via
                at += 1
                if out.ending[state] > 0:
                    ending, least = ending + via * out.ending[state], min(least, via * out.ending[state])
                for entry in range(out.first_later[state], out.first[state + 1]):
                    target, product = out.column[entry], via * out.weight[entry]
                    if target > row and work[target] == 0 and product > 0:
                        later[count] = target
                        count += 1
                    work[target], least = work[target] + product, min(least, product)
                operations += out.first[state + 1] - out.first_later[state]
        pivot, work[row] = ending, 0.0
        for position in range(count):
            pivot += work[later[position]]
        out.first_later[row], out.pivot[row], out.ending[row] = at, pivot, ending / pivot
        for position in range(count):
            out.column[at + position], out.weight[at + position] = (
                later[position],
                work[later[position]] / pivot,
            )
            work[later[position]] = 0.0
        operations += row - earliest + count
        row += 1
        out.first[row] = at + count
    return row, operations, least


@kernel
def _solve(factors: _Factors, x: Floats) -> None:
    for row in range(len(x)):
        for entry in range(factors.first[row], factors.first_later[row]):
            x[row] += factors.weight[entry] * x[factors.column[entry]]
        x[row] /= factors.pivot[row]
    for row in range(len(x) - 1, -1, -1):
        for entry in range(factors.first_later[row], factors.first[row + 1]):
            x[row] += factors.weight[entry] * x[factors.column[entry]]


@kernel
def _solve_transposed(factors: _Factors, x: Floats) -> None:
    for row in range(len(x)):
        for entry in range(factors.first_later[row], factors.first[row + 1]):
            x[factors.column[entry]] += factors.weight[entry] * x[row]
    for row in range(len(x) - 1, -1, -1):
        x[row] /= factors.pivot[row]
        for entry in range(factors.first[row], factors.first_later[row]):
            x[factors.column[entry]] += factors.weight[entry] * x[row]


class Elimination:
    """Solves x = b + M x. Where b has one sign, each entry of x is within `relative_error` of the truth."""

    def __init__(self, factors: _Factors, order: Integers, underflowed: bool, roundings: float) -> None:
        self._factors, self._order = factors, order
        # Changing one row by a share ε changes no solution by more than a share 2ε (the Markov chain tree
        # theorem). Each elimination changes the rows that lead to the state, by as many roundings as it sums.
        later = factors.first[1:] - factors.first_later
        rows_changed = np.diff(factors.first) - later
        total = 2 * (int(later.max()) + 4.0) * (rows_changed.sum() + len(order)) + 2 * roundings
        self.relative_error = float(np.expm1(1.01 * ROUNDING * (total + 2 * factors.first[-1])))
        if underflowed:  # What was lost is below SMALLEST_SAFE in each step, but there are many steps.
            steps = float(self.solve(np.ones(len(order))).max())
            self.relative_error += 0.0 if steps < 1e200 else np.inf

    def solve(self, b: Floats, *, transposed: bool = False) -> Floats:
        """Entries too large for float64 come out infinite."""
        ordered, x = b[self._order], np.empty(len(b))
        (_solve_transposed if transposed else _solve)(self._factors, ordered)
        x[self._order] = ordered
        return x


def eliminate(moves: Any, ending: Floats, roundings: float) -> Elimination | None:
    """None if that would take too long or too much memory.

    `moves` is a sparse M with nothing on its diagonal, and `ending` what each row lacks of 1. They have
    been through so many `roundings`, counted over all rows.
    """
    from scipy.sparse.csgraph import dijkstra

    order, plain = banded_order(moves)
    first = _factorise(moves, ending, order, roundings)
    if first is None or first.relative_error < np.inf:
        return first
    # A state that is eliminated before its way to the end keeps that move, so its pivot cannot underflow.
    distance = dijkstra(moves.T, indices=np.flatnonzero(ending), unweighted=True, min_only=True)
    farthest_first = order[np.lexsort((-distance[order], ~plain[order]))]
    return _factorise(moves, ending, farthest_first, roundings) or first


def banded_order(moves: Any) -> tuple[Integers, Flags]:
    """An order that keeps neighbours close, with the hubs last; and the states that are not hubs."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    graph = (abs(moves) + abs(moves).T).tocsr()
    plain = np.diff(graph.indptr) <= 10 * np.sqrt(graph.shape[0])
    order = np.flatnonzero(plain)
    if len(order):
        order = order[reverse_cuthill_mckee(graph[plain][:, plain], symmetric_mode=True)]
    return np.append(order, np.flatnonzero(~plain)), plain


def _factorise(moves: Any, ending: Floats, order: Integers, roundings: float) -> Elimination | None:
    ordered, size = moves[order][:, order].tocsr(), len(order)
    ordered.eliminate_zeros()
    given = ordered.indptr.astype(np.int64), ordered.indices.astype(np.int64), ordered.data
    firsts = np.zeros(size + 1, np.int64), np.zeros(size, np.int64)
    factors = _Factors(*firsts, np.empty(0, np.uint32), np.empty(0), np.empty(size), ending[order])
    scratch = np.zeros(size), np.empty(size, np.uint32)
    row, operations, underflowed = 0, 0, False
    while row < size:
        if (needed := int(factors.first[row]) + size) > len(factors.column):
            room = needed + needed // 2
            factors = factors._replace(
                column=np.resize(factors.column, room), weight=np.resize(factors.weight, room)
            )
        row, done, least = _eliminate(*given, factors, row, *scratch)
        operations, underflowed = operations + done, underflowed or least < SMALLEST_SAFE
        if operations > MOST_OPERATIONS or factors.first[row] > MOST_ENTRIES:
            return None
    return Elimination(factors, order, underflowed, roundings)
