"""Cutting an array of sets into few boxes, each with a member that all its cells share.

A set is the bits of a Python integer. `ANY` stands where anything will do.
"""

from __future__ import annotations

from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ANY = -1
MOST_AXES_PERMUTED = 3


class Box(NamedTuple):
    spans: tuple[range, ...]
    shared: int


def few_boxes(sets: NDArray[Any], most: int) -> list[Box] | None:
    """Boxes that do not overlap, and hold every cell that is not `ANY`; None if it finds more than `most`."""
    axes, best = list(range(sets.ndim)), None
    rotations = [axes[at:] + axes[:at] for at in axes]
    for order in map(list, permutations(axes)) if sets.ndim <= MOST_AXES_PERMUTED else rotations:
        if (boxes := _cut(sets.transpose(order), most)) is not None:
            best = [Box(tuple(spans[order.index(axis)] for axis in axes), shared) for spans, shared in boxes]
            most = len(best) - 1
    return None if best is None else [_trimmed(box, sets) for box in best]


def _cut(sets: NDArray[Any], most: int) -> list[Box] | None:
    """Along the first axis, a slab takes in the next slice whenever that saves a box."""
    if sets.ndim == 1:
        return _runs(sets.tolist(), most)
    done: list[Box] = []
    begin, slab, inner = 0, np.full(sets.shape[1:], ANY, object), list[Box]()
    for at, layer in enumerate(sets):
        if np.array_equal(joined := slab & layer, slab):
            continue
        if (alone := _cut(layer, most)) is None:
            return None
        together = _cut(joined, len(inner) + len(alone) - 1) if inner and joined.all() else None
        if together is not None:
            slab, inner = joined, together
        else:
            done += [Box((range(begin, at), *spans), shared) for spans, shared in inner]
            begin, slab, inner = at, layer, alone
        if len(done) + len(inner) > most:
            return None
    return done + [Box((range(begin, len(sets)), *spans), shared) for spans, shared in inner]


def _runs(sets: list[int], most: int) -> list[Box] | None:
    """Each run goes on for as long as it can, which makes them the fewest possible."""
    runs, begin, shared = [], 0, ANY
    for at, members in enumerate(sets):
        if not shared & members:
            runs.append(Box((range(begin, at),), shared))
            if len(runs) >= most:
                return None
            begin, shared = at, ANY
        shared &= members
    runs += [Box((range(begin, len(sets)),), shared)] * (shared != ANY)
    return runs if len(runs) <= most else None


def _trimmed(box: Box, sets: NDArray[Any]) -> Box:
    cells = np.nonzero(sets[tuple(slice(span.start, span.stop) for span in box.spans)] != ANY)
    spans = (span[int(at.min()) : int(at.max()) + 1] for span, at in zip(box.spans, cells, strict=True))
    return Box(tuple(spans), box.shared)
