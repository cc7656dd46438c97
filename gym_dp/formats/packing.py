"""A model or a solution as JSON and arrays, and back. It follows the fields of their dataclasses."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.errors import ModelError
from gym_dp.model.estimated import EstimatedMDP
from gym_dp.model.labels import Names
from gym_dp.model.layout import Layout
from gym_dp.model.mdp import MDP
from gym_dp.model.numbering import Numbering
from gym_dp.model.rows import Rows
from gym_dp.planning.solution import Solution
from gym_dp.planning.steps import Step

# Reading a file can build these and nothing else.
_CLASSES = {
    kind.__name__: kind
    for kind in (MDP, EstimatedMDP, Rows, Names, Numbering, Solution, Step, *get_args(Layout))
}
_PLAIN = frozenset({type(None), bool, int, float, str})


def _field_names(kind: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return ("kind", "count", "labels") if kind is Names else kind._fields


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
        if isinstance(value, np.integer | np.floating | np.bool_ | np.str_):
            return value.item()
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._stacked(value, place)
        if _CLASSES.get(kind.__name__) is kind:
            fields = {name: self.pack(getattr(value, name), f"{place}.{name}") for name in _field_names(kind)}
            return {"class": kind.__name__, "fields": fields}
        raise ModelError(
            f"{place} holds {value!r:.80}, a {kind.__name__}, which would not come back as it is. "
            "A saved label is a number, text, True, False, None, or a plain tuple of those"
        )

    def _stacked(self, array: NDArray[Any], place: str) -> dict[str, Any]:
        fresh = f"{place}.{len(self.stacks)}" if place in self.stacks else place
        name = self._names.setdefault((place, array.shape, array.dtype.str), fresh)
        self.stacks.setdefault(name, []).append(array)
        return {"array": name, "index": len(self.stacks[name]) - 1}


def unpack(packed: Any, stacks: Mapping[str, NDArray[Any]]) -> Any:
    """The value that `Packer.pack` was given. A field that the file lacks takes its default."""
    if isinstance(packed, list):
        plain = _PLAIN.issuperset(map(type, packed))
        return tuple(packed if plain else [unpack(item, stacks) for item in packed])
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return stacks[packed["array"]][packed["index"]]
    if "list" in packed:
        return list(unpack(packed["list"], stacks))
    kind = _CLASSES.get(packed["class"])
    if kind is None or not set(packed["fields"]) <= set(_field_names(kind)):
        raise ValueError(f"it holds a {packed['class']!r:.40} of an unknown form; try a newer gym_dp")
    return kind(**{name: unpack(value, stacks) for name, value in packed["fields"].items()})
