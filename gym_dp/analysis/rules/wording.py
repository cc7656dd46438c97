"""Boxes as lines of text."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from gym_dp.analysis.rules.result import Rule
from gym_dp.model.axes import Axis
from gym_dp.model.coordinates import numbers_in, spaced, written

MOST_LISTED = 6
"""A longer run of names is written as its first and last, in the model's order."""

Region = tuple[tuple[int, ...], ...]
"""The positions that a rule covers on each axis."""


def as_rules(axes: tuple[Axis, ...], advised: list[tuple[Region, str]]) -> list[Rule]:
    """An axis goes unmentioned where a rule covers as much of it as all the rules together."""
    for axis in reversed(range(len(axes))):
        advised = _joined(advised, axis)
    whole = [{at for region, _ in advised for at in region[axis]} for axis in range(len(axes))]
    texts, rules = [written(axis.values) for axis in axes], []
    for region, advice in sorted(advised):
        limited = [axis for axis in range(len(axes)) if set(region[axis]) != whole[axis]]
        where = {axes[axis].name: tuple(axes[axis].values[at] for at in region[axis]) for axis in limited}
        parts = [_in_words(axes[axis], texts[axis], region[axis]) for axis in limited]
        rules.append(Rule(where, advice, " and ".join(parts) or "always"))
    return rules


def _joined(advised: list[tuple[Region, str]], axis: int) -> list[tuple[Region, str]]:
    """Rules that differ only on this axis become one."""
    groups: dict[Any, list[int]] = {}
    for region, advice in advised:
        groups.setdefault((region[:axis], region[axis + 1 :], advice), []).extend(region[axis])
    return [((*before, tuple(sorted(at)), *after), advice) for (before, after, advice), at in groups.items()]


def _in_words(axis: Axis, texts: list[str], positions: tuple[int, ...]) -> str:
    is_numeric = numbers_in(axis.values) is not None
    parts = []
    for _, group in groupby(enumerate(positions), lambda item: item[1] - item[0]):
        run = [texts[at] for _, at in group]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > (1 if is_numeric else MOST_LISTED) else run
    name = "" if axis.name == "state" and not is_numeric else f"{spaced(axis.name)} "
    return name + ", ".join(parts)
