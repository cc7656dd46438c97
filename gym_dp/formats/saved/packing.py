"""A model or a solution as JSON and arrays, and back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.formats.saved.migrations import upgraded
from gym_dp.formats.saved.schema import RECORDS
from gym_dp.model.errors import ModelError

_PLAIN = frozenset({type(None), bool, int, float, str})
_SAVED_AS = {record.kind: name for name, record in RECORDS.items()}


class Packer:
    """Turns a value into JSON that refers to `stacks`.

    Arrays of one field, shape and type go into one stack, or a long history would need a file per step.
    """

    def __init__(self) -> None:
        self.stacks: dict[str, list[NDArray[Any]]] = {}
        self._names: dict[tuple[str, tuple[int, ...], str], str] = {}

    def pack(self, value: Any, place: str) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is tuple:
            return (
                value if _PLAIN.issuperset(map(type, value)) else [self.pack(item, place) for item in value]
            )
        if kind is list:
            return {"list": [self.pack(item, place) for item in value]}
        if kind is dict:
            return {"dict": [[name, self.pack(item, place)] for name, item in value.items()]}
        if isinstance(value, np.integer | np.floating | np.bool_ | np.str_):
            return value.item()
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._stacked(value, place)
        if kind in _SAVED_AS:
            attributes = RECORDS[_SAVED_AS[kind]].attributes.items()
            fields = {name: self.pack(getattr(value, own), f"{place}.{name}") for name, own in attributes}
            return {"class": _SAVED_AS[kind], "fields": fields}
        raise ModelError(
            f"{place} holds {value!r:.80}, a {kind.__name__}, which would not come back as it is. "
            "A saved label is a number, text, True, False, None, or a plain tuple of those"
        )

    def _stacked(self, array: NDArray[Any], place: str) -> dict[str, Any]:
        fresh = f"{place}.{len(self.stacks)}" if place in self.stacks else place
        name = self._names.setdefault((place, array.shape, array.dtype.str), fresh)
        self.stacks.setdefault(name, []).append(array)
        return {"array": name, "index": len(self.stacks[name]) - 1}


def unpack(packed: Any, stacks: Mapping[str, NDArray[Any]], version: int) -> Any:
    """The value that `Packer.pack` was given. A field that the file lacks takes its default."""
    if isinstance(packed, list):
        plain = _PLAIN.issuperset(map(type, packed))
        return tuple(packed if plain else [unpack(item, stacks, version) for item in packed])
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return stacks[packed["array"]][packed["index"]]
    if "dict" in packed:
        return dict(unpack(packed["dict"], stacks, version))
    if "list" in packed:
        return list(unpack(packed["list"], stacks, version))
    fields = {name: unpack(value, stacks, version) for name, value in packed["fields"].items()}
    name, fields = upgraded(packed["class"], fields, version)
    if name not in RECORDS or not fields.keys() <= RECORDS[name].attributes.keys():
        raise ValueError(f"it holds a {name!r:.40} of an unknown form; try a newer gym_dp")
    return RECORDS[name].kind(**{RECORDS[name].attributes[field]: value for field, value in fields.items()})
