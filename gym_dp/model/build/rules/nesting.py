"""The arrays inside tuples, named tuples and dicts, which may hold one another."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any


def leaves(nest: Any, path: tuple[Hashable, ...] = ()) -> Iterator[tuple[tuple[Hashable, ...], Any]]:
    """Each with the keys, fields or positions that lead to it."""
    if isinstance(nest, Mapping):
        for key in sorted(nest, key=str):
            yield from leaves(nest[key], (*path, key))
    elif isinstance(nest, tuple):
        for key, part in zip(getattr(nest, "_fields", range(len(nest))), nest, strict=True):
            yield from leaves(part, (*path, key))
    else:
        yield path, nest


def refilled(nest: Any, parts: Iterator[Any]) -> Any:
    """The same form around other leaves, which come in the order of `leaves`."""
    if isinstance(nest, Mapping):
        return dict.fromkeys(nest) | {key: refilled(nest[key], parts) for key in sorted(nest, key=str)}
    if isinstance(nest, tuple):
        return getattr(nest, "_make", tuple)([refilled(part, parts) for part in nest])
    return next(parts)
