"""Solving a sparse linear system by whatever is cheapest and cannot exhaust memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gym_dp.numerics.aggregation import correction_by_clusters
from gym_dp.numerics.arrays import Floats, Indices, owners
from gym_dp.numerics.elimination import banded_order
from gym_dp.numerics.jit import helper, kernel
from gym_dp.numerics.krylov import Krylov
from gym_dp.numerics.threads import ENTRIES_PER_PIECE, ThreadOwned, interruptibly

LARGEST_DENSE_AT_ONCE = 99
"""From 100 up, OpenBLAS starts threads, which cost far more than they save when the cores are busy."""
DIAGONAL = 1 + 2.0**-47
"""A hair above 1, so that a chain too slow for float64 cannot flip a pivot's sign. Refinement undoes it."""
COMPENSATION = 0.8
"""How much of the fill-in that the preconditioner drops goes to its diagonal. All would be unstable."""
PASSES_BEFORE_FACTORISING = 200
PASSES_BEFORE_AGGREGATING = 500
SWEEPS_PER_CORRECTION = 15
MOST_FACTOR_ENTRIES = 150_000_000
"""About 2 GB. A factorisation that needs more is cut short, and the iterations go on instead."""
MOST_PASSES = 200_000
"""An iteration that has not halved its residual in this many passes has met the limits of float64."""


class Matrix(NamedTuple):
    """Compressed rows. The column `columns` may occur too, and stands for a zero at the end of a vector."""

    first: Indices
    column: Indices
    weight: Floats
    columns: int


def is_small(size: int) -> bool:
    """Whether a system of this size is solved densely, and so to the last digit."""
    return size <= LARGEST_DENSE_AT_ONCE


@kernel
def relax(matrix: Matrix, b: Floats, old: Floats, new: Floats) -> float:
    """new = b + M old, in place if they are one. Returns the largest change."""
    change = 0.0
    for row in range(np.uint64(len(b))):
        value = b[row]
        for entry in range(matrix.first[row], matrix.first[row + 1]):
            value += matrix.weight[entry] * old[matrix.column[entry]]
        change = max(change, abs(value - old[row]))
        new[row] = value
    return change


@helper
def solve_in_place(system: Floats) -> None:
    """Gaussian elimination for a dominant diagonal. The last column holds b, and in the end x."""
    size = len(system)
    for pivot in range(size):
        end = size
        while end > pivot + 1 and system[pivot, end - 1] == 0:
            end -= 1
        for row in range(pivot + 1, size):
            if system[row, pivot] != 0:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(np.uint64(pivot + 1), np.uint64(end)):
                    system[row, column] -= factor * system[pivot, column]
                system[row, size] -= factor * system[pivot, size]
    for row in range(size - 1, -1, -1):
        system[row, size] /= system[row, row]
        for earlier in range(row):
            system[earlier, size] -= system[earlier, row] * system[row, size]


def dense(matrix: Matrix) -> Floats:
    """With the extra column."""
    shape = len(matrix.first) - 1, matrix.columns + 1
    cells = owners(matrix.first).astype(np.int64) * shape[1] + matrix.column
    return (
        np.bincount(cells, matrix.weight, shape[0] * shape[1]).reshape(shape).astype(np.float64, copy=False)
    )


def sparse(matrix: Matrix) -> Any:
    """As SciPy's, without the extra column."""
    from scipy.sparse import csr_array

    parts = matrix.weight.copy(), matrix.column.astype(np.int32), matrix.first.astype(np.int32)
    converted = csr_array(parts, shape=(len(matrix.first) - 1, matrix.columns + 1))
    converted.sum_duplicates()
    return converted[:, :-1]


class LinearSystem:
    """x = b + M x, where M has no negative entry and its powers vanish.

    Small systems are solved densely. Otherwise it sweeps while that converges fast, goes on with
    BiCGSTAB, tries aggregation, and factorises once the iterations have cost as much as factorising would.
    """

    def __init__(self, matrix: Matrix, acyclic: bool, *, transposed: bool = False) -> None:
        # Compensating is safe only where no row sums to more than 1.
        self._compensation = 0.0 if transposed else COMPENSATION
        self._krylov: Krylov | None = None
        self._matrix, self._acyclic, self._size = matrix, acyclic, matrix.columns
        self._factor: Callable[[Floats], Floats] | None = None
        self._factorised = False
        self._may_aggregate = not transposed
        self.has_clusters = False
        """Whether aggregation has worked on this system or a similar one, and so is tried at once."""
        self._passes = 0

    def solve(self, b: Floats, precision: float) -> Floats:
        """x with a residual of about `precision`; NaN if the system is singular in float64."""
        if is_small(self._size):
            try:
                return np.asarray(
                    np.linalg.solve(DIAGONAL * np.eye(self._size) - dense(self._matrix)[:, :-1], b),
                    np.float64,
                )
            except np.linalg.LinAlgError:
                return np.full(self._size, np.nan)
        if self._factor is not None:
            return self._factor(b)
        size = float(np.abs(b).max()) or 1.0
        with np.errstate(all="ignore"):
            return size * self._iterate(b / size, max(precision / size, 1e-13))

    def _pass(self, b: Floats, x: Floats) -> float:
        self._passes += 1
        return relax(self._matrix, b, x, x)

    def _iterate(self, b: Floats, precision: float) -> Floats:
        x = np.zeros(self._size + 1)
        changes = [self._pass(b, x)]
        if self._acyclic:
            return x[:-1]
        while changes[-1] > precision and (len(changes) < 4 or changes[-1] < 0.3 * changes[-3]):
            changes.append(self._pass(b, x))
        change, budget, checkpoint = changes[-1], 100, (changes[-1], self._passes)
        while change > max(precision, 1e-14 * (size := np.abs(x).max())):
            if self._may_aggregate and (self.has_clusters or self._passes > PASSES_BEFORE_AGGREGATING):
                x, change = self._by_clusters(b, x, change, precision)
                continue
            if self._is_time_to_factorise():
                factor, self._factorised = self._factorise(), True
                direct = np.append(factor(b), 0.0)
                if not self._pass(b, direct.copy()) > 1e-12 * np.abs(direct).max():  # Else it was cut short.
                    self._factor = factor
                    return direct[:-1]
            candidate = self._by_krylov(b, x, max(precision, 1e-14 * size) / 2, budget)
            if np.isfinite(candidate).all() and (smaller := self._pass(b, candidate)) < change:
                x, change = candidate, smaller
            else:  # BiCGSTAB can wander off; sweeps cannot.
                self._krylov, self._compensation = None, 0.0
                for _ in range(budget):
                    change = self._pass(b, x)
            budget += budget // 2
            if change < checkpoint[0] / 2:
                checkpoint = change, self._passes
            elif change < 1e-11 * size or self._passes - checkpoint[1] > MOST_PASSES:
                break
        return x[:-1]

    def _by_clusters(self, b: Floats, x: Floats, change: float, precision: float) -> tuple[Floats, float]:
        """One round of sweeps and a correction after another, for as long as they are the quicker way."""
        correct, trial, image = self._correction, x.copy(), np.zeros(len(x))
        misses = 0
        while correct is not None and misses < 3 and change > max(precision, 1e-14 * np.abs(x).max()):
            relax(self._matrix, b, trial, image)
            trial[:-1] += correct((image - trial)[:-1])
            for _ in range(SWEEPS_PER_CORRECTION):
                latest = self._pass(b, trial)
            misses = 0 if latest < change / 2 else misses + 1
            if latest < change and np.isfinite(trial).all():
                x, change = trial.copy(), latest
        self._may_aggregate = self.has_clusters = correct is not None and misses < 3
        return x, change

    @cached_property
    def _correction(self) -> Callable[[Floats], Floats] | None:
        return correction_by_clusters(sparse(self._matrix))

    def _is_time_to_factorise(self) -> bool:
        if self._factorised or self._passes <= PASSES_BEFORE_FACTORISING:
            return False
        if self._passes * self._pass_cost <= min(self._size**3 / 50, 400 * self._pass_cost):
            return False  # Whatever the shape, which takes some time to find.
        return self._passes * self._pass_cost > self._factor_cost

    def _by_krylov(self, b: Floats, x: Floats, precision: float, budget: int) -> Floats:
        """`x`, corrected by at most `budget` iterations."""
        corrected = np.zeros(self._size + 1)
        relax(self._matrix, b, x, corrected)
        self._krylov = self._krylov or Krylov(*self._matrix[:3], self._compensation)
        self._krylov.start((corrected - x)[:-1])
        size = np.inf
        while budget > 0 and size > precision:
            at_once = 1 + min(self._passes // 2, int(ENTRIES_PER_PIECE / self._pass_cost))
            done, size = self._krylov.advance(precision, min(budget, at_once))
            budget -= done
            self._passes += 3 * done
        corrected[:-1] = x[:-1] + self._krylov.x
        return corrected

    @cached_property
    def _sparse(self) -> Any:
        from scipy.sparse import eye_array

        return (DIAGONAL * eye_array(self._size, format="csr") - sparse(self._matrix)).tocsr()

    @property
    def _pass_cost(self) -> float:
        return len(self._matrix.column) + 4.0 * self._size

    @cached_property
    def _shape(self) -> tuple[float, int]:
        """The size of a typical cut through the graph, from its bandwidth; and how many hubs it includes."""
        order, plain = banded_order(self._sparse)
        if (hubs := self._size - int(plain.sum())) > self._size / 2:
            return float(self._size), hubs
        graph, position = (abs(self._sparse) + abs(self._sparse).T).tocsr(), np.argsort(order)
        band = position - np.minimum.reduceat(position[graph.indices], graph.indptr[:-1])
        return hubs + float(band[plain].mean()), hubs

    @property
    def _width(self) -> float:
        return self._shape[0]

    @property
    def _nearly_dense(self) -> bool:
        return self._width > self._size / 8 and self._size**2 <= MOST_FACTOR_ENTRIES

    @property
    def _factor_cost(self) -> float:
        """In the same unit as `_pass_cost`: entries swept."""
        if self._nearly_dense:
            return self._size**3 / 50
        return 400 * self._pass_cost + 20 * self._width**3

    def _factorise(self) -> Callable[[Floats], Floats]:
        if self._nearly_dense:
            from scipy.linalg.lapack import dgetrf, dgetrs

            factors, pivots, _ = interruptibly(lambda: dgetrf(self._sparse.toarray("F"), overwrite_a=True))
            return lambda b: np.asarray(dgetrs(factors, pivots, b)[0])
        from scipy.sparse.linalg import spilu

        # With nothing dropped this is a complete LU, but unlike `splu` it takes a limit on its size.
        limit = max(1.0, min(MOST_FACTOR_ENTRIES / self._sparse.nnz, 200.0))
        # Minimum degree gives the smaller factors, but takes quadratic time over a hub.
        ordering = "COLAMD" if self._shape[1] else "MMD_AT_PLUS_A"
        settings = {"diag_pivot_thresh": 0.0, "options": {"SymmetricMode": ordering != "COLAMD"}}
        matrix, size = self._sparse.tocsc(), self._size
        try:
            # SciPy never frees factors that are dropped by another thread than made them.
            lu = ThreadOwned(lambda: spilu(matrix, 0.0, limit, "basic,area", ordering, **settings))
        except (RuntimeError, MemoryError):
            return lambda b: np.full(size, np.nan)
        return lambda b: np.asarray(lu.value.solve(b))
