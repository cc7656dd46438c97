"""What the two halves of the build share: threads, the progress bar, and the limit on the model's size."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gym_dp.model.build.rules.nesting import leaves
from gym_dp.model.errors import ModelError
from gym_dp.numerics.arrays import Integers
from gym_dp.numerics.progress import ProgressBar
from gym_dp.numerics.threads import ONE_THREAD, Workers

Result = TypeVar("Result")

SAMPLE = 2000
"""How many states or afterstates are tried first, where the model might be over the limit."""
PROBE = 8
"""On so many a rule is called twice, to see whether it uses its arrays again."""


@dataclass(frozen=True)
class Job:
    workers: Workers
    bar: ProgressBar
    limit: int

    def in_blocks(
        self, work: Callable[[Integers, int], Result], begin: int, end: int, block: int, noun: str
    ) -> Iterator[Result]:
        """`work(numbers, lane)` for each block, in order. No two run in the same lane at once."""

        def quietly(lane: int) -> Result:
            first = begin + lane * block
            with np.errstate(all="ignore"):  # Rules work out both sides of an `np.where`.
                return work(np.arange(first, min(first + block, end)), lane)

        while begin < end:
            lanes = range(min(self.workers.threads, -((begin - end) // block)))
            yield from self.workers.map(quietly, lanes)
            begin += len(lanes) * block
            if self.bar.is_due():
                self.bar.move(min(begin / end, 1.0), f"{min(begin, end):,} of {end:,} {noun}")

    def safe_for(self, rule: Callable[[], Any]) -> Job:
        """With one thread if two calls of a rule give the same memory, which threads would overwrite."""
        if self.workers.threads == 1:
            return self
        with np.errstate(all="ignore"):
            first, second = (
                [part for _, part in leaves(rule()) if isinstance(part, np.ndarray)] for _ in range(2)
            )
        return replace(self, workers=ONE_THREAD) if any(map(np.may_share_memory, first, second)) else self

    def check(self, count: float, what: str, *, estimated: bool = False) -> None:
        if count > self.limit * (1.25 if estimated else 1):
            size = f"about {count:,.0f}" if estimated else f"over {self.limit:,}"
            raise ModelError(
                f"these rules make {size} {what}, and max_transitions is {self.limit:,}. Use coarser axes, "
                "or afterstates that more pairs have in common; or raise it, at about 20 bytes for each"
            )


@contextmanager
def on_arrays(rule: str, given: str) -> Iterator[None]:
    """A rule that was written for one state at a time fails in NumPy's words, which do not say why."""
    try:
        yield
    except ModelError:
        raise
    except (TypeError, ValueError) as error:
        raise ModelError(
            f'{rule} raised {type(error).__name__}("{error}"). It is given {given}, many at once in NumPy '
            "arrays: write np.where for if, np.minimum for min, and np.log for math.log. "
            "MDP.from_function takes one state at a time"
        ) from error


def sample_of(count: int, size: int = SAMPLE) -> Integers:
    return np.sort(np.random.default_rng(0).choice(count, min(count, size), replace=False))


class Column:
    """An array that grows in place, since a large one has no room for a second copy."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._array, self.size = np.empty(0, dtype), 0

    def reserve(self, size: int) -> None:
        """Memory that is never written costs nothing, so a guess that is too high does no harm."""
        if not self.size:
            self._array = np.empty(size, self._array.dtype)

    def extend(self, items: NDArray[Any]) -> None:
        end = self.size + len(items)
        if end > len(self._array):
            self._array.resize(end + end // 4, refcheck=False)
        self._array[self.size : end], self.size = items, end

    def finished(self) -> NDArray[Any]:
        self._array.resize(self.size, refcheck=False)
        return self._array
