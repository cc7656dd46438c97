"""The second half of the rules: a row of outcomes for each afterstate."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.build.assemble import wrong_sum
from gym_dp.model.build.rules.afterstates import Afterstates
from gym_dp.model.build.rules.grid import OFF_THE_AXES, Grid
from gym_dp.model.build.rules.job import PROBE, Column, Job, on_arrays, sample_of
from gym_dp.model.errors import ModelError
from gym_dp.model.start import ROUNDING_SLACK, SUM_TOLERANCE
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, Integers, offsets
from gym_dp.numerics.interning import RunTable, empty_table, number_runs, number_tail, tail, with_room
from gym_dp.numerics.jit import kernel

FIRST_BLOCK = 200
ITEMS_PER_BLOCK = 2_500_000
LARGEST_BLOCK = 25_000
MOST_ITEMS = 1_000_000
"""That `chance` may yield in one call."""
ITEMS_PROBED = 1000
CASE = 3
"""A pattern's case is this many numbers: the slot, the probability and the reward."""


class Chances(NamedTuple):
    first_outcome: Indices
    successor: Indices
    probability: Floats
    pattern: Indices
    patterns: RunTable


class _Items(NamedTuple):
    """What `chance` yielded, as (items, afterstates)."""

    successor: Indices
    probability: Floats
    reward: Floats


class _Merged(NamedTuple):
    counts: Indices
    successor: Indices
    probability: Floats
    pattern: Indices
    total: Floats
    """The sum of each row's probabilities as they were given."""


@kernel
def _merge(items: _Items, out: _Merged, patterns: RunTable, place: Integers, filled: int) -> int:
    """Give each afterstate one outcome for each successor, and the pattern of its rewards. Returns how many.

    `place` is where a successor last lay, counting the `filled` outcomes of earlier calls.
    """
    size = 0
    for row in range(len(out.counts)):
        begin, total, first_case = size, 0.0, tail(patterns)
        case = first_case
        for item in range(items.successor.shape[0]):
            chance, successor = items.probability[item, row], items.successor[item, row]
            if chance > 0:
                at = place[successor] - filled
                if at < begin:
                    at, place[successor] = size, filled + size
                    out.successor[at], out.probability[at] = successor, 0.0
                    size += 1
                out.probability[at] += chance
                total += chance
                patterns.numbers[case], patterns.numbers[case + 1] = at - begin, chance
                patterns.numbers[case + 2] = items.reward[item, row] + 0.0
                case += CASE
        # Sums that are 1 to within rounding keep their numbers; the error bounds allow for that.
        if abs(total - 1) > (size - begin) * ROUNDING:
            for at in range(begin, size):
                out.probability[at] /= total
            for at in range(first_case + 1, case, CASE):
                patterns.numbers[at] /= total
        out.counts[row], out.total[row], out.pattern[row] = size - begin, total, number_tail(patterns, case)
    return size


class _Lane:
    """One thread's buffers, which it uses again for each block: fresh memory is slow to touch."""

    def __init__(self, n_states: int) -> None:
        self.buffers = _Items(np.empty(0, np.uint32), np.empty(0), np.empty(0))
        self.successor, self.probability = np.empty(0, np.uint32), np.empty(0)
        self.patterns, self.place, self.filled = empty_table(), np.full(2 * n_states, -1, np.int64), 0
        self.items = 0

    def room_for(self, items: int, count: int) -> _Items:
        if items * count > len(self.buffers.successor):
            self.buffers = _Items._make(np.resize(buffer, 2 * items * count) for buffer in self.buffers)
        return _Items._make(buffer[: items * count].reshape(items, count) for buffer in self.buffers)

    def merged(self, items: _Items) -> tuple[_Merged, RunTable]:
        self.items, count = items.successor.shape
        if items.successor.size > len(self.successor):
            self.successor, self.probability = (
                np.empty(items.successor.size, np.uint32),
                np.empty(items.successor.size),
            )
        self.patterns.size[0] = self.patterns.buckets[:] = 0
        self.patterns = with_room(self.patterns, count, CASE * items.successor.size)
        out = _Merged(
            np.empty(count, np.uint32),
            self.successor,
            self.probability,
            np.empty(count, np.uint32),
            np.empty(count),
        )
        size = _merge(items, out, self.patterns, self.place, self.filled)
        self.filled += size
        return out._replace(
            successor=self.successor[:size], probability=self.probability[:size]
        ), self.patterns


class _Asker:
    """Calls `chance` on a block of afterstates, and checks what it yields."""

    def __init__(
        self,
        states: Grid,
        afterstates: Afterstates,
        chance: Callable[[Any], Iterable[Any]],
        name: Callable[[int], str],
        normalize: bool,
    ) -> None:
        self._states, self._afterstates, self._chance = states, afterstates, chance
        self._name, self._normalize = name, normalize
        self.lanes: dict[int, _Lane] = {}

    def __call__(self, rows: Integers, lane_number: int = 0) -> tuple[_Merged, RunTable]:
        lane = self.lanes.get(lane_number) or self.lanes.setdefault(
            lane_number, _Lane(self._states.names.count)
        )
        numbers = np.empty(len(rows), np.int64)
        lane.room_for(lane.items, len(rows))
        items = lane.room_for(0, len(rows))
        for count, item in enumerate(self._yielded(self._afterstates.take(rows)), 1):
            if count > MOST_ITEMS:
                raise ModelError(
                    f"chance yields more than {MOST_ITEMS:,} outcomes; gather its tail in the last one"
                )
            items = lane.room_for(count, len(rows))
            self._store(item, rows, numbers, _Items._make(part[-1] for part in items))
        merged, patterns = lane.merged(items)
        total = merged.total
        wrong = ~(total > 0) | np.isinf(total) if self._normalize else np.abs(total - 1) > SUM_TOLERANCE
        if wrong.any():
            at = int(wrong.argmax())
            raise ModelError(wrong_sum(float(total[at])).replace("{}", self._name(rows[at]), 1))
        return merged, patterns

    def _yielded(self, afterstates: Any) -> Iterator[Any]:
        with on_arrays("chance", "one argument, the afterstates"):
            if not isinstance(items := self._chance(afterstates), Iterable):
                raise ModelError(
                    f"chance gave {items!r:.60}, but must yield (probability, next_state, reward, terminated)"
                )
            yield from items

    def _store(self, item: Any, rows: Integers, numbers: Integers, into: _Items) -> None:
        try:
            probability, next_state, reward, terminated = item
            into.probability[:], into.reward[:], ends = probability, reward, np.asarray(terminated)
            _check_flags(ends, reward)
            self._states.number(parts := self._states.unpacked(next_state), numbers)
            if (some_end := ends.any()) and (outside := (numbers == OFF_THE_AXES) & (ends != 0)).any():
                # Nothing is earned after an ending, so it changes no value where one lands.
                np.copyto(numbers, self._states.nearest(parts), where=outside)
            into.successor[:] = numbers + (ends != 0) * self._states.names.count if some_end else numbers
        except ModelError:
            raise
        except (TypeError, ValueError) as error:
            raise ModelError(
                "chance must yield (probability, next_state, reward, terminated), each a single value or an "
                f"array with one entry for each of the {len(rows):,} afterstates: {error}"
            ) from None
        # Most items pass these three quick tests.
        if (
            np.min(probability) >= 0
            and np.isfinite(np.sum(probability) + np.sum(reward))
            and numbers.min() >= 0
        ):
            return
        if (wrong := ~(into.probability >= -ROUNDING_SLACK) | np.isinf(into.probability)).any():
            at = int(wrong.argmax())
            raise ModelError(
                f"a probability of {self._name(rows[at])} is {into.probability[at]}, but must be from 0 to 1"
            )
        if (wrong := (into.probability > 0) & ~np.isfinite(into.reward)).any():
            at = int(wrong.argmax())
            raise ModelError(
                f"a reward of {self._name(rows[at])} is {into.reward[at]}, but it must be finite"
            )
        if (wrong := (into.probability > 0) & (numbers == OFF_THE_AXES)).any():
            at = int(wrong.argmax())
            place = ", ".join(
                f"{axis.name} {np.broadcast_to(part, len(rows))[at]}"
                for axis, part in zip(self._states.names.axes, parts, strict=True)
            )
            raise ModelError(f"{self._name(rows[at])} leads to {place}, which is not on the axes")


def _check_flags(ends: NDArray[Any], reward: Any) -> None:
    """Whole numbers will do for 0 and 1, unless it is the reward that is true or false."""
    if ends.dtype.kind == "b":
        return
    most = 0 if np.asarray(reward).dtype.kind == "b" else 1
    if ends.dtype.kind not in "iu" or ends.min() < 0 or ends.max() > most:
        raise TypeError("terminated must be true or false, and comes after the reward")


def chances_of(
    states: Grid,
    afterstates: Afterstates,
    chance: Callable[[Any], Iterable[Any]],
    name: Callable[[int], str],
    normalize: bool,
    job: Job,
) -> Chances:
    """`name` writes a pair that has the afterstate with this number."""
    ask, n_rows = _Asker(states, afterstates, chance, name, normalize), afterstates.count
    counts, pattern = Column(np.uint32), Column(np.uint32)
    successor, probability = Column(np.uint32), Column(np.float64)
    patterns = empty_table()

    def keep(merged: _Merged, own: RunTable) -> None:
        nonlocal patterns
        patterns, numbers = number_runs(patterns, *own.filled)
        counts.extend(merged.counts)
        successor.extend(merged.successor)
        probability.extend(merged.probability)
        pattern.extend(numbers[merged.pattern])
        job.check(successor.size + len(patterns.filled[1]) // CASE / 2, "transitions")

    # A short first block tells how many items there are, and so how long the others can be.
    (first,) = job.in_blocks(ask, 0, min(FIRST_BLOCK, n_rows), FIRST_BLOCK, "afterstates")
    items = ask.lanes[0].items
    expected = float(items * n_rows)
    if expected > job.limit / 4 and n_rows > FIRST_BLOCK:
        with np.errstate(all="ignore"):
            expected = n_rows * float(
                ask(sample_of(n_rows, max(ITEMS_PER_BLOCK // 10 // items, 20)), 1)[0].counts.mean()
            )
        job.check(expected, "transitions", estimated=True)
    for column in successor, probability:
        column.reserve(int(1.1 * expected))
    keep(*first)
    block = min(max(ITEMS_PER_BLOCK // items, 1), LARGEST_BLOCK) | 1  # An odd length spreads over the cache.
    if n_rows > FIRST_BLOCK + block:
        job = job.safe_for(
            lambda: tuple(map(tuple, islice(chance(afterstates.take(np.arange(PROBE))), ITEMS_PROBED)))
        )
    for found in job.in_blocks(ask, FIRST_BLOCK, n_rows, block, "afterstates"):
        keep(*found)
    return Chances(
        offsets(counts.finished()), successor.finished(), probability.finished(), pattern.finished(), patterns
    )
