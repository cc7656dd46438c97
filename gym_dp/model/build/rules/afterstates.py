"""The distinct afterstates, each made of whatever the user's arrays hold."""

from __future__ import annotations

import math
from collections.abc import Hashable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.build.rules.nesting import leaves, refilled
from gym_dp.model.errors import ModelError
from gym_dp.numerics.arrays import Floats, Indices, Integers
from gym_dp.numerics.interning import empty_table, number_runs


class Batch(NamedTuple):
    """The afterstates of some legal pairs."""

    form: Any
    """The tuples and dicts that the parts came in, with None for each."""
    parts: list[NDArray[Any]]


def batch_of(after: Any, count: int, legal: Integers) -> Batch:
    """From what `decide` returned for `count` pairs."""
    parts = []
    for path, leaf in leaves(after):
        part = np.asarray(leaf)
        if part.ndim and len(part) != count:
            raise ModelError(
                f"part {'.'.join(map(str, path)) or 0} of the afterstate has shape {part.shape}, but decide "
                f"was given {count:,} pairs, so it must have one entry for each, or be a single value"
            )
        parts.append(part.take(legal, axis=0) if part.ndim else np.broadcast_to(part, len(legal)))
    return Batch(refilled(after, repeat(None)), parts)


class Afterstates:
    """They are kept as runs of floats. Text and other objects stand there as codes."""

    def __init__(self) -> None:
        self._table = empty_table()
        self._form: Any = None
        self._shapes: list[tuple[int, ...]] | None = None
        self._types: list[np.dtype[Any]] = []
        self._codes: dict[Hashable, int] = {}

    @property
    def count(self) -> int:
        return int(self._table.size[0])

    @property
    def numbers_held(self) -> int:
        return len(self._table.filled[1])

    def number(self, batch: Batch, count: int) -> Indices:
        """The number of each afterstate, in the order in which they first came."""
        shapes = [part.shape[1:] for part in batch.parts]
        if self._shapes is None:
            self._form, self._shapes, self._types = batch.form, shapes, [part.dtype for part in batch.parts]
        if shapes != self._shapes or list(leaves(batch.form)) != list(leaves(self._form)):
            raise ModelError("decide must give afterstates of the same form in every call")
        width = sum(map(math.prod, shapes))
        runs, column = np.empty((count, width)), 0
        for at, part in enumerate(batch.parts):
            self._types[at] = np.result_type(self._types[at], part.dtype)
            size = math.prod(shapes[at])
            runs[:, column : column + size] = self._encoded(part).reshape(count, size)
            column += size
        self._table, numbers = number_runs(self._table, np.arange(count + 1) * width, runs.ravel())
        return numbers

    def _encoded(self, part: NDArray[Any]) -> NDArray[Any]:
        if _fits_a_float(part.dtype) and (part.dtype.kind == "f" or np.abs(part).max(initial=0) < 2**53):
            return part
        if part.dtype.kind in "iu":
            raise ModelError("an afterstate holds a whole number above 2**53; split it into two parts")
        return np.array([self._codes.setdefault(item, len(self._codes)) for item in part.ravel().tolist()])

    def take(self, numbers: Integers) -> Any:
        """These afterstates, in the form in which `decide` gave them."""
        runs: Floats = self._table.filled[1].reshape(self.count, -1)[numbers]
        parts, column = [], 0
        for shape, kind in zip(self._shapes or (), self._types, strict=True):
            part = runs[:, column : column + math.prod(shape)].reshape(len(numbers), *shape)
            column += math.prod(shape)
            if not _fits_a_float(kind):
                part = np.fromiter(self._codes, object, len(self._codes))[part.astype(np.int64)]
            parts.append(part.astype(kind, order="C"))
        return refilled(self._form, iter(parts))


def _fits_a_float(kind: np.dtype[Any]) -> bool:
    """Whether a float can stand for such a value."""
    return kind.kind in "biuf"
