"""Which states and actions of another model are the same as this one's."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.layout import GridLayout
from gym_dp.model.observations import label_as_observed
from gym_dp.model.outline import Outline
from gym_dp.model.per_state import numbers_of
from gym_dp.numerics.arrays import Integers


def is_solution(given: Any) -> bool:
    """Whether this is a `Solution`, a class that models know nothing else of."""
    return isinstance(getattr(given, "mdp", None), Outline) and hasattr(given, "policy")


def same_numbers(one: Outline, other: Outline) -> bool:
    """Whether the arrays of one model can be read as the other's."""
    if len({one.observation_numbering, other.observation_numbering} - {None}) > 1:
        return False
    if len({mdp.layout.cells.shape for mdp in (one, other) if isinstance(mdp.layout, GridLayout)}) > 1:
        return False
    return _alike(one.state_names, other.state_names) and _alike(one.action_names, other.action_names)


def same_pairs(one: Outline, other: Outline) -> bool:
    """Whether they also allow the same actions in each state."""
    if one.pair_action is other.pair_action and one.state_names is other.state_names:
        return True
    arrays = (one.pair_action, other.pair_action), (one.first_pair, other.first_pair)
    return same_numbers(one, other) and all(np.array_equal(*both) for both in arrays)


def _alike(one: Names, other: Names) -> bool:
    """A model without labels may be a copy of the other's P, unless the labels are its numbers, shuffled."""
    if one.count != other.count:
        return False
    if one.labels is not None and other.labels is not None:
        return one.labels == other.labels
    labels = one.labels or other.labels or ()
    if not labels or not str(labels[0]).isdecimal():
        return True
    texts, numbers = list(map(str, labels)), list(map(str, range(one.count)))
    return texts == numbers or set(texts) != set(numbers)


def matching_states(theirs: Outline, mdp: Outline, states: Integers) -> Integers:
    """The numbers that a solution's model gives to these states of `mdp`."""
    if same_numbers(theirs, mdp):
        return states
    numbering, listed = theirs.observation_numbering, states.tolist()
    if numbering is not None and mdp.observation_numbering is not None:
        return np.array([numbering.number(mdp.observation_numbering.element(at)) for at in listed], np.int64)
    if numbering is not None and mdp.state_labels:
        return np.array([numbering.number(label_as_observed(mdp, at)) for at in listed], np.int64)
    mismatch = f"the solution is for {theirs!r}, which is not {mdp!r}"
    if not (theirs.state_labels or mdp.state_labels) and not (
        theirs.n_states == mdp.n_states and (theirs.action_labels or mdp.action_labels) and not mdp.layout
    ):
        raise ModelError(mismatch)
    try:
        _by_label(
            mdp.state_names,
            [theirs.state_names.label(at) for at in np.flatnonzero(~theirs.terminal).tolist()],
        )
    except ModelError as error:
        raise ModelError(f"{mismatch}: in this model {error}") from None
    try:
        return _by_label(theirs.state_names, [mdp.state_names.label(at) for at in listed])
    except ModelError as error:
        raise ModelError(f"{mismatch}: in the solution {error}") from None


def matching_actions(theirs: Outline, mdp: Outline, actions: Integers) -> Integers:
    """The numbers that `mdp` gives to these actions of a solution's model."""
    if _alike(theirs.action_names, mdp.action_names):
        return actions
    distinct, position = np.unique(actions, return_inverse=True)
    try:
        numbers = _by_label(mdp.action_names, [theirs.action_names.label(action) for action in distinct])
    except ModelError as error:
        raise ModelError(f"the solution is for {theirs!r}, and in this model {error}") from None
    return np.asarray(numbers[position])


def _by_label(names: Names, labels: list[Hashable]) -> Integers:
    """Between two models a number is a label too, and never stands for the position of another label."""
    numbers = numbers_of(names, labels)
    for label, number in zip(labels, numbers.tolist(), strict=True):
        found = names.label(number)
        if (isinstance(label, int) or isinstance(found, int)) and found != label and str(found) != str(label):
            raise ModelError(f"there is no {names.kind} {label}")
    return numbers
