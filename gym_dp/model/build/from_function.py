"""Enumerating a model that is given by functions."""

from __future__ import annotations

import struct
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import accumulate, chain, compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.build.assemble import Pairs, assemble
from gym_dp.model.build.from_table import number_actions
from gym_dp.model.errors import ModelError
from gym_dp.model.implicit import Actions, ImplicitMDP
from gym_dp.model.labels import Names, counts_up, in_natural_order, quoted
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP, Outcome
from gym_dp.model.start import ROUNDING_SLACK
from gym_dp.numerics.arrays import Indices, Integers, items_of, offsets

OUTCOMES_PER_BLOCK = 256
"""Enough to spread a block's fixed cost, and so few that the garbage collector seldom runs."""
PAIRS_MOVED_AT_ONCE = 4096
_FLAGS = frozenset({False, True})


def from_function(
    start: Hashable | Mapping[Any, float],
    actions: Actions,
    transitions: Callable[[Any, Any], Iterable[Outcome]],
    gamma: float,
    max_states: int,
    normalize: bool,
) -> MDP:
    """See `MDP.from_function`. A state in which episodes only end is terminal, and is never asked about."""
    model = ImplicitMDP(start, actions, transitions, gamma=gamma, normalize=normalize)
    way_on = "give the same functions to dp.ImplicitMDP and plan with dp.rtdp, which enumerates nothing"
    pairs = explore(model, checked_count("max_states", max_states), way_on).pairs()
    return assemble(pairs, gamma=gamma, start=model.start_probabilities, normalize=normalize)


def explore(model: ImplicitMDP, max_states: int, way_on: str) -> _Found:
    """`way_on` is the advice for a model with too many states."""
    found = _Found(model.start_probabilities)
    actions, transitions, waiting = model.actions, model.transitions, found.waiting
    block: list[Outcome] = []
    ends: list[int] = []
    packed_states = 0

    def pack(asked: int) -> None:
        try:
            found.pack(block, ends)
        except (TypeError, ValueError, OverflowError, struct.error):
            for state in waiting[packed_states:asked]:
                model.expand(state)  # It names what is wrong.
            raise
        block.clear()
        ends.clear()
        if len(found.met) > max_states:
            raise ModelError(
                f"more than {max_states:,} states can be reached from the start. "
                f"Raise max_states, or {way_on}"
            )

    for asked, state in enumerate(waiting, 1):
        if (given := actions(state)) is None:
            raise _returned_none("actions", state)
        legal = dict.fromkeys(given)
        found.pair_action += legal
        found.action_counts.append(len(legal))
        for action in legal:
            if (outcomes := transitions(state, action)) is None:
                raise _returned_none("transitions", state)
            block += outcomes
            ends.append(len(block))
            if len(block) >= OUTCOMES_PER_BLOCK:
                pack(asked)
                packed_states = asked - 1
        if asked == len(waiting) and ends:
            pack(asked)
            packed_states = asked
    return found


class _Found:
    """What has been enumerated. Outcomes are packed a block at a time, in loops that run in C."""

    def __init__(self, starts: Iterable[Hashable]) -> None:
        self.waiting = list(starts)
        """The states to ask about, including those that have been."""
        self.met: dict[Hashable, int] = defaultdict(
            count(len(self.waiting)).__next__, zip(self.waiting, count())
        )
        self.pair_action: list[Hashable] = []
        self.action_counts = array("I")
        self._only_ended_in: set[int] = set()
        self._first_outcome = array("I", [0])
        self._columns = [bytearray() for _ in range(4)]

    def pack(self, block: Sequence[Outcome], ends: Sequence[int]) -> None:
        """Take the outcomes of some pairs, and where in the block each pair's end."""
        probability, next_state, reward, terminated = zip(*block, strict=True) if block else [()] * 4
        if block and not min(probability) > 0:
            possible = [not -ROUNDING_SLACK <= chance <= 0 for chance in probability]
            if not all(possible):
                kept = [0, *accumulate(possible)]
                return self.pack(list(compress(block, possible)), [kept[end] for end in ends])
        if not _FLAGS.issuperset(terminated):
            raise ValueError("terminated must be true or false")
        known, size, before = len(self.met), len(block), self._first_outcome[-1]
        numbers = list(map(self.met.__getitem__, next_state))
        if len(self.met) > known:
            self._only_ended_in.update(range(known, len(self.met)))
        if self._only_ended_in and not self._only_ended_in.isdisjoint(numbers):
            for state, number, ended in zip(next_state, numbers, terminated, strict=True):
                if number in self._only_ended_in and not ended:
                    self._only_ended_in.remove(number)
                    self.waiting.append(state)
        columns = self._columns
        columns[0] += struct.pack(f"{size}I", *numbers)
        columns[1] += struct.pack(f"{size}d", *probability)
        columns[2] += struct.pack(f"{size}d", *reward)
        columns[3] += struct.pack(f"{size}?", *terminated)
        self._first_outcome.extend(map(before.__add__, ends))
        return None

    def pairs(self) -> Pairs:
        """Hand everything over, sorted by state and action."""
        labels = in_natural_order(chain(self.waiting, self.met))
        number = np.argsort([self.met[label] for label in labels]).astype(np.uint32)
        actions, action = number_actions(self.pair_action)
        state = np.repeat(number[[self.met[label] for label in self.waiting]], self.action_counts)
        first = np.array(self._first_outcome, np.uint32)
        # One column at a time is in memory twice.
        columns = [np.frombuffer(self._columns.pop(0), kind) for kind in (np.uint32, float, float, bool)]
        columns[0] = number[columns[0]]
        rank = state.astype(np.int64) * actions.count + action
        if (np.diff(rank) < 0).any():
            order = np.argsort(rank)
            for at in range(len(columns)):
                columns[at] = _reordered(columns[at], first, order)
            state, action, first = state[order], action[order], offsets(np.diff(first)[order])
        states = Names("state", len(labels), None if counts_up(labels) else labels)
        next_state, probability, reward, terminated = columns
        return Pairs(states, actions, state, action, first, next_state, probability, reward, terminated)


def _reordered(column: NDArray[Any], first: Indices, order: Integers) -> NDArray[Any]:
    moved, filled = np.empty_like(column), 0
    for begin in range(0, len(order), PAIRS_MOVED_AT_ONCE):
        _, outcomes = items_of(first, order[begin : begin + PAIRS_MOVED_AT_ONCE])
        moved[filled : filled + len(outcomes)] = column[outcomes]
        filled += len(outcomes)
    return moved


def _returned_none(function: str, state: Hashable) -> ModelError:
    return ModelError(f"{function} returned None for state {quoted(state)}, but must give a list")
