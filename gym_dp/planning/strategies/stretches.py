"""Compact rows for the moving window, copied a stretch at a time."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gym_dp.engine.compact import Compactor
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Indices
from gym_dp.numerics.threads import Workers

SHORTEST_STRETCH = 8_000


class Stretches:
    """The compact rows of one stretch of an order at a time, so that they stay in the cache.

    While one stretch is in use, another thread copies the one that will probably come next.
    """

    def __init__(self, problem: Problem, order: Indices, workers: Workers, block: int) -> None:
        self._workers, self._block, self._size = workers, block, len(order)
        self._compactor = Compactor(problem, order)
        self._spare = self._compactor.twin()
        self.rows, self.offset = self._compactor.rows(0, 0), 0
        self._coming: tuple[int, int, Callable[[], Rows]] | None = None

    def cover(self, back: int, front: int) -> None:
        """Make `rows` hold the states from `back` to `front`, and some way beyond."""
        rows, ahead = None, max(front - back, SHORTEST_STRETCH)
        if self._coming is not None:
            (begin, end, result), self._coming = self._coming, None
            rows = result()
            self._compactor, self._spare = self._spare, self._compactor
        if rows is None or back < begin or front > end:
            begin, end = self._whole_blocks(back, front + ahead)
            rows = self._compactor.rows(begin, end)
        self.rows, self.offset = rows, begin
        if end < self._size and self._workers.threads > 1:
            begin, end = self._whole_blocks(end - 3 * (front - back) // 2, end + ahead)
            self._coming = begin, end, self._workers.start(partial(self._spare.rows, begin, end))

    def _whole_blocks(self, begin: int, end: int) -> tuple[int, int]:
        return max(begin, 0) // self._block * self._block, (end // self._block + 1) * self._block
