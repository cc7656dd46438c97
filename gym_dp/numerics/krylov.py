"""BiCGSTAB for x = b + M x, preconditioned by a diagonal incomplete factorisation.

SciPy's own version breaks down on the sparse right-hand sides that a single goal gives, and its BLAS calls
crawl when the cores are busy. With M = L + U, the factors are (D - L) D⁻¹ (D - U). Eisenstat's identity
applies them and the matrix together for the price of one pass over M.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.jit import helper, kernel


class _Split(NamedTuple):
    """L and U, each row divided by its entry of D."""

    first_lower: Indices
    first_upper: Indices
    lower_column: Indices
    upper_column: Indices
    lower: Floats
    upper: Floats
    inverse: Floats
    """1 / D"""


@kernel
def _split(
    first: Indices, columns: Indices, weights: Floats, compensation: float, split: _Split, upper_sum: Floats
) -> None:
    size, lower, upper = len(split.inverse), 0, 0
    for row in range(size):
        begin, end = first[row], first[row + 1]
        diagonal = 1.0
        for entry in range(begin, end):
            if columns[entry] < row:
                diagonal -= compensation * weights[entry] * upper_sum[columns[entry]]
        split.inverse[row], upper_sum[row] = 1.0 / diagonal, 0.0
        for entry in range(begin, end):
            column, weight = columns[entry], weights[entry] / diagonal
            if column < row:
                split.lower_column[lower], split.lower[lower] = column, weight
                lower += 1
            elif row < column < size:
                split.upper_column[upper], split.upper[upper] = column, weight
                upper_sum[row] += weight
                upper += 1
        split.first_lower[row + 1], split.first_upper[row + 1] = lower, upper


@helper
def _row_sum(first: Indices, column: Indices, weight: Floats, row: int, x: Floats, total: float) -> float:
    for entry in range(first[row], first[row + 1]):
        total += weight[entry] * x[column[entry]]
    return total


@helper
def _backward(split: _Split, v: Floats, out: Floats) -> None:
    """out = (D - U)⁻¹ D v"""
    for row in range(len(v) - 1, -1, -1):
        out[row] = _row_sum(split.first_upper, split.upper_column, split.upper, row, out, v[row])


@helper
def _apply(split: _Split, v: Floats, out: Floats, scratch: Floats, against: Floats) -> tuple[float, float]:
    """out = (D - L)⁻¹ (I - M) (D - U)⁻¹ D v. Returns out · against and out · out."""
    _backward(split, v, out)
    mixed = square = 0.0
    for row in range(len(v)):
        source = v[row] + (split.inverse[row] - 2.0) * out[row]
        scratch[row] = _row_sum(split.first_lower, split.lower_column, split.lower, row, scratch, source)
        out[row] += scratch[row]
        mixed += out[row] * against[row]
        square += out[row] * out[row]
    return mixed, square


@kernel
def _iterate(
    split: _Split, vectors: Floats, precision: float, iterations: int, starting: bool
) -> tuple[int, float]:
    """Returns the iterations done, and the size of the residual; NaN after a breakdown."""
    x, y, r, p, v, t, scratch, shadow = (
        vectors[0],
        vectors[1],
        vectors[2],
        vectors[3],
        vectors[4],
        vectors[5],
        vectors[6],
        vectors[7],
    )
    rho = size = 0.0
    for row in range(len(r)):
        if starting:
            r[row] = _row_sum(
                split.first_lower, split.lower_column, split.lower, row, r, r[row] * split.inverse[row]
            )
            p[row], y[row] = r[row], 0.0
        rho += r[row] * shadow[row]
        size = max(size, abs(r[row]))
    done = 0
    while done < iterations and size > precision:
        done += 1
        alpha = rho / _apply(split, p, v, scratch, shadow)[0]
        for row in range(len(r)):
            r[row] -= alpha * v[row]
        mixed, square = _apply(split, r, t, scratch, r)
        omega = mixed / square if square > 0 else 0.0
        previous, rho, size = rho, 0.0, 0.0
        for row in range(len(r)):
            y[row] += alpha * p[row] + omega * r[row]
            r[row] -= omega * t[row]
            rho += r[row] * shadow[row]
            size = max(size, abs(r[row]))
        if not abs(rho) < np.inf:
            return done, np.nan
        beta = rho / previous * alpha / omega
        for row in range(len(r)):
            p[row] = r[row] + beta * (p[row] - omega * v[row])
    _backward(split, y, x)
    return done, size


class Krylov:
    """`start` on a right-hand side, then `advance` as long as it seems worthwhile; the answer is `x`."""

    def __init__(self, first: Indices, columns: Indices, weights: Floats, compensation: float) -> None:
        size, entries = len(first) - 1, len(columns)
        firsts = np.zeros((2, size + 1), np.uint32)
        column, weight = np.empty((2, entries), np.uint32), np.empty((2, entries))
        self._split = _Split(firsts[0], firsts[1], column[0], column[1], weight[0], weight[1], np.empty(size))
        self._vectors = np.empty((8, size))
        _split(first, columns, weights, compensation, self._split, self._vectors[0])
        # Any vector serves as the shadow, as long as it is not orthogonal to what the iteration produces.
        self._vectors[7] = 0.5 + np.arange(size) * 0.6180339887 % 1
        self._starting = True
        self.x = self._vectors[0]

    def start(self, b: Floats) -> None:
        self._vectors[2], self._starting = b, True

    def advance(self, precision: float, iterations: int) -> tuple[int, float]:
        starting, self._starting = self._starting, False
        return _iterate(self._split, self._vectors, precision, iterations, starting)
