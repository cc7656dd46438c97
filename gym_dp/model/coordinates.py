"""Where each state lies along the quantities that describe it, however the model came by them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gym_dp.model.axes import Axis, AxisNames
from gym_dp.model.labels import Names, printable, quoted, suggestion
from gym_dp.model.layout import AxesLayout, GridLayout, LineLayout, TableLayout, TaxiLayout, TrackLayout
from gym_dp.model.numbering import Numbering
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats, Integers

STEPS_LEFT = "steps left"
MOST_AXES = 8
MOST_CELLS_PER_STATE = 30

_of_labels: WeakKeyDictionary[Names, Coordinates | None] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Coordinates:
    axes: tuple[Axis, ...]
    places: Integers
    """(S, axes): each state's position among the values of each axis; -1 throughout if it has none."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.values) for axis in self.axes)

    @property
    def is_dense(self) -> bool:
        """Whether enough of the combinations are states for an array of them all to make sense."""
        return math.prod(self.shape) <= MOST_CELLS_PER_STATE * len(self.places)

    def find(self, axis: object) -> int:
        """The position of an axis that is given by name or by position."""
        names = [spaced(known.name) for known in self.axes]
        if isinstance(axis, str) and spaced(axis) in names:
            return names.index(spaced(axis))
        if isinstance(axis, Integral) and -len(names) <= int(axis) < len(names):
            return int(axis) % len(names)
        listed = ", ".join(quoted(known.name) for known in self.axes)
        raise ValueError(
            f"there is no axis {quoted(axis)}{suggestion(axis, names) or f'; the axes are {listed}'}"
        )

    def over_time(self, steps_left: Sequence[int]) -> Coordinates:
        """For every state with each of these numbers of steps left, in turn. Time is the last axis."""
        places = np.tile(self.places, (len(steps_left), 1))
        time = np.where(places[:, 0] < 0, -1, np.arange(len(steps_left)).repeat(len(self.places)))
        return Coordinates((*self.axes, Axis(STEPS_LEFT, tuple(steps_left))), np.column_stack([places, time]))


def coordinates_of(mdp: Outline) -> Coordinates:
    """A model whose states have no parts has the one axis "state"."""
    names, layout, numbering = mdp.state_names, mdp.layout, mdp.observation_numbering
    if isinstance(layout, GridLayout):
        height, width = layout.holding(names.count).cells.shape
        return _row_by_row((_counting("row", height), _counting("column", width)), names.count)
    if isinstance(layout, TaxiLayout):
        return _row_by_row(_taxi_axes(layout), names.count)
    if isinstance(layout, TrackLayout):
        cars = [None if car[0] < 0 else tuple(car) for car in layout.cars.tolist()]
        return _named(_of_tuples(cars, 4), ("x", "y", "vx", "vy"))
    if isinstance(names, AxisNames):
        return _row_by_row(names.axes, names.count)
    unlabelled = numbering and (numbering.form == "bins" or (not names.labels and len(numbering.sizes) > 1))
    if numbering and unlabelled and numbering.count == names.count:
        found: Coordinates | None = _row_by_row(observed_axes(numbering), names.count)
    else:
        found = _of_tuple_labels(names)
    if found is None:
        return one_axis(mdp)
    return _named(found, [axis.name for axis in layout.axes]) if isinstance(layout, AxesLayout) else found


def one_axis(mdp: Outline) -> Coordinates:
    name = mdp.layout.state_name if isinstance(mdp.layout, LineLayout) else "state"
    return _row_by_row((Axis(name, mdp.state_labels or tuple(range(mdp.n_states))),), mdp.n_states)


def line_of(mdp: Outline) -> LineLayout | None:
    """How to draw the states along one axis, if they have an order."""
    names = mdp.state_names
    if isinstance(mdp.layout, LineLayout) or not isinstance(names, AxisNames) or len(names.axes) > 1:
        return mdp.layout if isinstance(mdp.layout, LineLayout) else None
    if numbers_in(names.axes[0].values) is None:
        return None
    noun, amounts = action_axis(mdp)
    return LineLayout(spaced(names.axes[0].name), noun, () if amounts is None else tuple(amounts.tolist()))


def action_noun(mdp: Outline) -> str:
    names = mdp.action_names
    if isinstance(names, AxisNames) and len(names.axes) == 1 and not isinstance(mdp.layout, LineLayout):
        return spaced(names.axes[0].name)
    return getattr(mdp.layout, "action_name", "action")


def action_axis(mdp: Outline) -> tuple[str, Floats | None]:
    """What the actions are called, and the amount that each stands for if they are amounts."""
    names, layout = mdp.action_names, mdp.layout
    if isinstance(layout, LineLayout | TableLayout) and len(layout.action_amounts) == names.count:
        return action_noun(mdp), np.array(layout.action_amounts)
    if isinstance(names, AxisNames) and len(names.axes) == 1:
        return action_noun(mdp), numbers_in(names.axes[0].values)
    return action_noun(mdp), None if names.labels is None else numbers_in(names.labels)


def numbers_in(values: Sequence[Any]) -> Floats | None:
    """The values as distinct numbers, if that is what they all are or spell."""
    if any(isinstance(value, bool | tuple) for value in values):
        return None
    try:
        numbers = np.array([float(value) for value in values])
    except (TypeError, ValueError, OverflowError):
        return None
    return numbers if np.isfinite(numbers).all() and len(np.unique(numbers)) == len(numbers) else None


def written(values: Sequence[Any], digits: int = 4) -> list[str]:
    """Text for each value. Floats get at least these digits, and as many as tell them apart."""
    while True:
        texts = [
            f"{float(f'{value:.{digits}g}') + 0.0:.{max(digits, 9)}g}"
            if isinstance(value, float) and not value.is_integer()
            else printable(int(value) if isinstance(value, float) and abs(value) < 1e15 else value)
            for value in values
        ]
        if digits >= 17 or len(set(texts)) == len(texts) or not any(isinstance(v, float) for v in values):
            return texts
        digits += 1


def spaced(name: str) -> str:
    return name.replace("_", " ")


def _counting(name: str, count: int) -> Axis:
    return Axis(name, tuple(range(count)))


def _row_by_row(axes: tuple[Axis, ...], n_states: int) -> Coordinates:
    """States beyond the last combination have no place."""
    shape = [len(axis.values) for axis in axes]
    places, placed = np.full((n_states, len(axes)), -1, np.int64), min(n_states, math.prod(shape))
    places[:placed] = np.column_stack(np.unravel_index(np.arange(placed), shape))
    return Coordinates(axes, places)


def _taxi_axes(layout: TaxiLayout) -> tuple[Axis, ...]:
    (height, width), stands = layout.walls.shape, tuple(letter for letter, _, _ in layout.stands)
    riders = Axis("passenger", (*stands, "in the taxi")), Axis("destination", stands)
    return _counting("row", height), _counting("column", width), *riders


def observed_axes(numbering: Numbering) -> tuple[Axis, ...]:
    """A bin goes by its centre."""
    axes = []
    for at, size in enumerate(numbering.sizes):
        stride = math.prod(numbering.sizes[at + 1 :])
        values = [np.asarray(numbering.element(place * stride))[at].item() for place in range(size)]
        axes.append(Axis(f"observation[{at}]", tuple(round(value, 12) for value in values)))
    return tuple(axes)


def _of_tuple_labels(names: Names) -> Coordinates | None:
    """Most labels must be tuples of one length. The others, such as "end", have no place."""
    if names not in _of_labels:
        labels = names.labels or ()
        lengths = np.bincount(
            [len(label) if isinstance(label, tuple) else 0 for label in labels], minlength=1
        )
        length = int(lengths.argmax())
        suits = 1 < length <= MOST_AXES and 2 * lengths[length] > len(labels)
        _of_labels[names] = _of_tuples(labels, length) if suits else None
    return _of_labels[names]


def _of_tuples(labels: Sequence[Hashable], length: int) -> Coordinates:
    """Numbers rise along an axis. Other values come in the order in which they first appear."""
    whole = {
        at: label for at, label in enumerate(labels) if isinstance(label, tuple) and len(label) == length
    }
    axes, places = [], np.full((len(labels), length), -1, np.int64)
    fields = getattr(next(iter(whole.values()), ()), "_fields", ())
    for at, column in enumerate(zip(*whole.values(), strict=True)):
        values = list(dict.fromkeys(column))
        if numbers_in(values) is not None or all(isinstance(value, bool) for value in values):
            values.sort(key=float)
        position = {value: place for place, value in enumerate(values)}
        places[list(whole), at] = [position[value] for value in column]
        axes.append(Axis(fields[at] if fields else f"state[{at}]", tuple(values)))
    return Coordinates(tuple(axes), places)


def _named(found: Coordinates, names: Sequence[str]) -> Coordinates:
    if len(names) != len(found.axes):
        return found
    return replace(found, axes=tuple(map(Axis, names, (axis.values for axis in found.axes))))
