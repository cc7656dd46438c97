"""Two axes of the states as a table, with a page for each combination of the others."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gym_dp.model.axes import Axis
from gym_dp.model.coordinates import STEPS_LEFT, Coordinates, coordinates_of, numbers_in, spaced, written
from gym_dp.model.labels import quoted
from gym_dp.model.layout import AxesLayout, TableLayout, TaxiLayout
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats, Integers

MOST_SIDE_BY_SIDE = 3
MOST_PANELS = 6
MOST_CELLS = 50_000_000
LONG_AND_THIN = 2.5


class Cut(NamedTuple):
    """Which axes go across and up, by name or position, and the value or values at which others are fixed."""

    x: str | int | None = None
    y: str | int | None = None
    at: Mapping[Any, Any] | None = None


WHOLE = Cut()


@dataclass(frozen=True, eq=False)
class Table(TableLayout):
    """A table that was cut from the axes of the states."""

    column_numbers: Floats | None = None
    """The columns' values, if they are numbers."""


class Pages:
    """Where the other axes have few combinations, or the cut lists them, all are shown side by side."""

    def __init__(self, mdp: Outline, cut: Cut = WHOLE, found: Coordinates | None = None) -> None:
        self.found = found = found or coordinates_of(mdp)
        live = (found.places[:, 0] >= 0) & ~(mdp.terminal & ~mdp.terminal.all())
        by_axis = [_shown(mdp, found, axis, live) for axis in range(len(found.axes))]
        self.shown, self.texts = [shown for shown, _ in by_axis], [texts for _, texts in by_axis]
        fixed = {found.find(axis): given for axis, given in (cut.at or {}).items()}
        for axis, given in fixed.items():
            several = given if isinstance(given, list | range | np.ndarray) else [given]
            self.shown[axis] = [position_of(found.axes[axis], value) for value in several]
            if not self.shown[axis]:
                raise ValueError(f"at= lists no value for {found.axes[axis].name}")
        if isinstance(mdp.layout, TaxiLayout) and cut[:2] == (None, None) and not {0, 1} & set(fixed):
            cut = Cut("column", "row")
        self.x, self.y = self._across_and_up(cut, set(fixed))
        self.others = [axis for axis in range(len(found.axes)) if axis not in (self.x, self.y)]
        # Each state's position among the values that are shown.
        self.ranks = np.column_stack([self._ranks(axis) for axis in range(len(found.axes))])
        on_show = np.asarray((self.ranks >= 0).all(axis=1))
        if not on_show.any():
            raise ValueError(f"no state lies at {dict(cut.at or {})}")
        codes = np.zeros(len(on_show), np.int64)
        for axis in self.others:
            codes = codes * len(self.shown[axis]) + self.ranks[:, axis]
        _, self._state_on_page, page = np.unique(codes[on_show], return_index=True, return_inverse=True)
        self._state_on_page = np.flatnonzero(on_show)[self._state_on_page]
        self.page_of = np.full(len(on_show), -1)
        self.page_of[on_show] = page
        self.count = len(self._state_on_page)
        self.first = self._first_pages(mdp, set(fixed))

    def _across_and_up(self, cut: Cut, fixed: set[int]) -> tuple[int, int | None]:
        """By default the two longest: the earlier goes up, unless that would make a tall strip."""
        x, y = (None if axis is None else self.found.find(axis) for axis in cut[:2])
        if x is not None and x == y:
            raise ValueError(f"x and y are both the axis {quoted(self.found.axes[x].name)}")
        sizes = [len(shown) for shown in self.shown]
        free = [axis for axis in range(len(sizes)) if axis not in {x, y, *fixed}]
        free.sort(key=lambda axis: -sizes[axis])
        if x is None and y is None and len(free) > 1:
            y, x = sorted(free[:2])
            tall = sizes[y] > LONG_AND_THIN * sizes[x] and self.found.axes[x].name != STEPS_LEFT
            return (y, x) if tall else (x, y)
        if x is None and not free:
            if y is None:
                raise ValueError("at= fixes every axis, which leaves nothing to draw; leave one or two out")
            return y, None
        x = free.pop(0) if x is None else x
        return x, free[0] if y is None and free else y

    def _ranks(self, axis: int) -> Integers:
        rank = np.full(self.found.shape[axis] + 1, -1)
        rank[self.shown[axis]] = np.arange(len(self.shown[axis]))
        return rank[self.found.places[:, axis]]

    def _first_pages(self, mdp: Outline, fixed: set[int]) -> list[int]:
        """An axis that is left open goes where episodes most often start, or else to its middle."""
        if self.count <= MOST_SIDE_BY_SIDE:
            return list(range(self.count))
        open_axes = [axis for axis in self.others if axis not in fixed]
        ranks, paged = self.ranks[self._state_on_page][:, open_axes], self.page_of >= 0
        middle = np.array([len(self.shown[axis]) // 2 for axis in open_axes])
        starts = np.bincount(self.page_of[paged], mdp.start[paged], self.count).round(12)
        best = np.lexsort((np.abs(ranks - middle).sum(axis=1), -starts))[0]
        pages = np.flatnonzero((ranks == ranks[best]).all(axis=1)).tolist()
        if len(pages) > MOST_PANELS:
            raise ValueError(f"at= asks for {len(pages)} tables, but a picture has room for {MOST_PANELS}")
        return list(pages)

    def table(self, pages: list[int]) -> Table:
        shape = len(pages), 1 if self.y is None else len(self.shown[self.y]), len(self.shown[self.x])
        if np.prod(shape, dtype=float) > MOST_CELLS:
            raise ValueError(
                f"a table of {shape[1]:,} by {shape[2]:,} is too large to draw; choose other axes"
            )
        states = np.full(shape, -1, np.int64)
        for panel, page in enumerate(pages):
            here = np.flatnonzero(self.page_of == page)
            states[panel, 0 if self.y is None else self.ranks[here, self.y], self.ranks[here, self.x]] = here
        rows = ("", ("",)) if self.y is None else self._axis(self.y)
        across = numbers_in([self.found.axes[self.x].values[at] for at in self.shown[self.x]])
        return Table(states, *rows, *self._axis(self.x), tuple(map(self._name, pages)), column_numbers=across)

    def _axis(self, axis: int) -> tuple[str, tuple[str, ...]]:
        return spaced(self.found.axes[axis].name), tuple(self.texts[axis][at] for at in self.shown[axis])

    def _name(self, page: int) -> str:
        place, axes = self.found.places[self._state_on_page[page]], self.found.axes
        varying = [axis for axis in self.others if len(axes[axis].values) > 1]
        return ", ".join(f"{spaced(axes[axis].name)}: {self.texts[axis][place[axis]]}" for axis in varying)


def _shown(mdp: Outline, found: Coordinates, axis: int, live: Any) -> tuple[list[int], list[str]]:
    """The positions on an axis that a picture shows, in order, and the text for every position."""
    (name, values), layout = found.axes[axis], mdp.layout
    texts = written(values, 3)
    numbers = numbers_in(values)
    if numbers is not None:
        texts = [text.replace("-", "−") for text in texts]
    if isinstance(layout, AxesLayout) and axis < len(layout.axes) and layout.axes[axis].name == name:
        listed = layout.axes[axis].values
        for value, text in zip(listed, layout.texts[axis] if layout.texts else (), strict=False):
            if value in values:
                texts[values.index(value)] = text
        return [values.index(value) for value in listed if value in values], texts
    used = np.unique(found.places[live, axis])
    if numbers is None:
        return used.tolist(), texts
    # Time runs from left to right, and so the steps left fall. Only the ends are trimmed of terminal states.
    order = np.argsort(-numbers if name == STEPS_LEFT else numbers)
    kept = np.flatnonzero(np.isin(order, used))
    return order[kept[0] : kept[-1] + 1].tolist(), texts


def position_of(axis: Axis, value: Any) -> int:
    """On an axis of floats, a value stands for the nearest."""
    if value in axis.values:
        return axis.values.index(value)
    numbers = numbers_in(axis.values)
    if numbers is not None and isinstance(value, int | float | np.number):
        distance, reach = np.abs(numbers - value), np.diff(np.sort(numbers)).max(initial=0)
        if distance.min() <= reach * bool((numbers % 1).any()):
            return int(distance.argmin())
    texts = written(axis.values)
    listed = ", ".join(texts if len(texts) <= 8 else [*texts[:3], "...", texts[-1]])
    raise ValueError(f"{axis.name} has no value {quoted(value)}; its values are {listed}")
