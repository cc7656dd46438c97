"""What a rule can say to do: an action, a mixture of actions, or an amount that follows an axis."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.coordinates import STEPS_LEFT, Coordinates, action_axis, numbers_in, spaced, written
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats, Integers

MOST_LEVELS = 4000


class Form(NamedTuple):
    """The options "amount = level + slope × the axis", for each level from `least` up."""

    name: str
    axis: int
    values: Integers
    slope: int
    least: int
    first_option: int


class Options:
    """Numbered with the plain actions and their mixtures first, so that those are preferred."""

    def __init__(self, mdp: Outline, found: Coordinates, mixtures: Floats) -> None:
        self.name, amounts = action_axis(mdp)
        self.texts = written(mdp.action_labels or range(mdp.n_actions))
        self.are_numbers = amounts is not None or mdp.action_labels is None
        self.mixtures = mixtures
        self.count, self.forms = mdp.n_actions + len(mixtures), list[Form]()
        if amounts is None or not _are_whole(amounts):
            self.texts = self.texts if amounts is None else written(amounts.tolist())
            return
        self.amounts, self.texts = amounts.astype(np.int64), written(amounts.tolist())
        for at, axis in enumerate(found.axes):
            if axis.name == STEPS_LEFT or not _are_whole(numbers := numbers_in(axis.values)):
                continue
            values = np.asarray(numbers, np.int64)
            levels = int(np.ptp(self.amounts) + np.ptp(values)) + 1
            for slope in (-1, 1) if levels <= MOST_LEVELS else ():
                least = int(self.amounts.min() - (slope * values).max())
                self.forms.append(Form(spaced(axis.name), at, values, slope, least, self.count))
                self.count += levels

    def that_give(self, actions: Integers, places: Integers) -> list[Integers]:
        """The options that come to these actions at these places: an array for each kind of option."""
        is_plain = actions < len(self.texts)
        return [actions] + [
            np.where(
                is_plain,
                first + self.amounts[actions * is_plain] - slope * values[places[:, axis]] - least,
                actions,
            )
            for _, axis, values, slope, least, first in self.forms
        ]

    def sets(self, actions: Integers, places: Integers) -> NDArray[Any]:
        """The same, as the bits of one integer for each action."""
        found = np.zeros(len(actions), object)
        for options in self.that_give(actions, places):
            distinct, which = np.unique(options, return_inverse=True)
            found |= np.array([1 << option for option in distinct.tolist()], object)[which]
        return found

    def advice(self, option: int) -> str:
        if option < len(self.texts):
            return f"{spaced(self.name)} {self.texts[option]}" if self.are_numbers else self.texts[option]
        if option < len(self.texts) + len(self.mixtures):
            chances = self.mixtures[option - len(self.texts)]
            taken = sorted(np.flatnonzero(chances).tolist(), key=lambda action: -chances[action])
            return " or ".join(f"{self.advice(action)} ({_percent(chances[action])})" for action in taken)
        form = next(form for form in reversed(self.forms) if option >= form.first_option)
        level, name = option - form.first_option + form.least, spaced(self.name)
        if form.slope > 0:
            return f"{name} = {form.name}" + f" {'+' if level > 0 else '-'} {abs(level)}" * bool(level)
        if self.amounts.min() < 0:
            return f"{name} = {level} - {form.name}"
        is_plain = self.name != "action" and len(self.forms) == 2
        return f"{name} up to {level}" + f" ({level} - {form.name})" * (not is_plain)


def _are_whole(numbers: NDArray[Any] | None) -> bool:
    return numbers is not None and bool((numbers % 1 == 0).all() and np.abs(numbers).max() < 2**40)


def _percent(chance: float) -> str:
    """With enough digits to tell it from 100%."""
    digits = 4 + max(0, int(-np.log10(max(1 - chance, 1e-10))) - 2)
    return f"{100 * chance:.{digits}g}%"
