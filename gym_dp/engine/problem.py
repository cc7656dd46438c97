"""A Bellman equation to solve: a model's rows, a discount, and the states whose values are unknown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gym_dp.engine.bellman import relative_rounding
from gym_dp.model.rows import Rows, expected_rewards, make_rows, outcomes_of
from gym_dp.numerics.arrays import (
    Flags,
    Floats,
    Indices,
    Integers,
    frozen,
    lengths,
    offsets,
    owners,
    run_sums,
)
from gym_dp.numerics.jit import kernel

if TYPE_CHECKING:
    from gym_dp.engine.policy_system import PolicySystem
    from gym_dp.engine.reduction import Reduction

LARGEST_MATRIX = 450_000
"""Above this many entries OpenBLAS starts threads, which would fight with our own."""


@dataclass(eq=False)
class Problem(ABC):
    """Planners work on two kinds of array.

    *values* has `2 * n_states` entries, the second half zero (see `Rows`). A *choice* is a deterministic
    policy, as the pair taken in each state. A pair whose reward is `-inf` is forbidden.

    Each criterion has a subclass. What a problem works out about itself is kept, so it is never changed:
    the `with_` methods make new ones.
    """

    rows: Rows
    gamma: float
    states: Indices
    """The states to solve for. Permitted pairs lead only to these, or end the episode."""
    reward_error: float | Floats = 0.0
    """How far the rewards may be from the true ones: one number for all pairs, or one each."""
    roundings: int = 0
    """How many more roundings than a model's own its numbers have been through, in mixing a policy."""
    last_system: list[PolicySystem] = field(default_factory=list)
    """The latest one, which the same problem with other rewards can use again."""

    @property
    def most_steps(self) -> float:
        """Over how many steps rewards can add up, if that is known."""
        return np.inf

    @abstractmethod
    def reduce(self, name: Callable[[int], str]) -> Reduction:
        """Make the problem safe to solve. `name` writes a state for an error message."""

    def reduce_chain(self, weights: Floats, name: Callable[[int], str]) -> Reduction:
        """`reduce` for the policy that takes each pair with the given probability."""
        return self.following(weights).reduce(name)

    def improper_states(self, choice: Indices) -> Indices:
        """The states from which a choice has no finite value, because it never ends."""
        return np.empty(0, np.uint32)

    def make_proper(self, choice: Indices) -> None:  # noqa: B027
        """Redirect those states."""

    def with_step_charge(self, charge: float) -> Problem:
        """Where steps are free, a policy can linger for longer than float64 can count, and cannot be
        evaluated. With a negligible charge for each step it is simply a bad policy."""
        return self

    def break_ties(self, choice: Indices, values: Floats, best: Floats, tol: float) -> None:  # noqa: B027
        """Change a greedy choice, within `tol` of the `best` Q-values, so that it earns them."""

    def recurrent_states(self) -> Flags:
        """For a chain: the states whose discounted visits are infinite."""
        return np.zeros(self.n_states, bool)

    def relaxed(self, values: Floats) -> Problem | None:
        """An easier problem that is worth at least as much, for a proof that has failed at these values."""
        return None

    @staticmethod
    @abstractmethod
    def refuse_in_search(reward: float, estimate: float) -> str | None:
        """Why a search of an `ImplicitMDP` could not cope with this expected reward or this heuristic."""

    @property
    def n_states(self) -> int:
        return len(self.rows.first_pair) - 1

    def zero_values(self) -> Floats:
        return np.zeros(2 * self.n_states)

    def copy_of(self, values: Floats) -> Floats:
        """The second half is left untouched, which spares the system lending its pages."""
        copy = self.zero_values()
        copy[: self.n_states] = values[: self.n_states]
        return copy

    def first_choice(self) -> Indices:
        return self.rows.first_pair[:-1].copy()

    def with_rewards(self, reward: Floats, error: float | Floats = 0.0) -> Problem:
        return replace(self, rows=self.rows._replace(reward=frozen(reward, np.float64)), reward_error=error)

    def unshared(self) -> Problem:
        """With a row for each pair, which the searches of the graph need."""
        return self if self.rows.row is None else replace(self, rows=self.rows.unshared())

    @cached_property
    def n_transitions(self) -> int:
        return self.rows.n_transitions

    def with_states(self, states: Indices) -> Problem:
        return replace(self, states=states)

    @cached_property
    def outcomes_by_state(self) -> tuple[Indices, Indices]:
        """The successors with no row shared, and where each state's begin."""
        rows = self.rows.unshared()
        return rows.successor, rows.first_outcome[rows.first_pair]

    @cached_property
    def pair_state(self) -> Indices:
        return owners(self.rows.first_pair)

    @cached_property
    def is_live(self) -> Flags:
        """Whether each state is among `states`."""
        live = np.zeros(self.n_states, bool)
        live[self.states] = True
        return live

    @cached_property
    def permitted(self) -> Flags:
        """The pairs of live states that are not forbidden."""
        return np.repeat(self.is_live, np.diff(self.rows.first_pair)) & (self.rows.reward > -np.inf)

    @cached_property
    def _survey(self) -> tuple[float, float, float, int]:
        return _survey(self.rows, self.states) if len(self.states) else (0.0, 0.0, 0.0, 0)

    @property
    def reward_range(self) -> tuple[float, float]:
        """The lowest and highest permitted reward."""
        return float(self._survey[0]), float(self._survey[1])

    @property
    def largest_reward(self) -> float:
        """In size, whatever its sign."""
        return float(max(-self._survey[0], self._survey[1]))

    @property
    def floor_reward(self) -> float:
        """A reward, at most zero, that every state can get in each step."""
        return min(float(self._survey[2]), 0.0)

    @property
    def longest_row(self) -> int:
        return int(self._survey[3])

    @cached_property
    def matrix(self) -> Floats | None:
        """Shared rows as one dense matrix, if each lists every state in order."""
        rows, shape = self.rows, (len(self.rows.first_outcome) - 1, self.n_states)
        if rows.row is None or not len(rows.successor) == shape[0] * shape[1] <= LARGEST_MATRIX:
            return None
        is_full = (lengths(rows.first_outcome) == shape[1]).all()
        if is_full and (rows.successor.reshape(shape) == np.arange(shape[1], dtype=np.uint32)).all():
            return rows.probability.reshape(shape)
        return None

    @cached_property
    def can_end(self) -> bool:
        return bool(self.rows.successor.max(initial=0) >= self.n_states)

    @cached_property
    def endings(self) -> tuple[np.ndarray, Floats]:
        """The pairs that can end the episode, and the probability that they do."""
        outcomes = np.flatnonzero(self.rows.successor >= self.n_states)
        rows = self.rows_with(outcomes)
        first = np.flatnonzero(np.diff(rows, prepend=-1))
        rows, chances = rows[first], np.add.reduceat(self.rows.probability[outcomes], first)
        if self.rows.row is None:
            return rows, chances
        by_pair = np.bincount(rows, chances, len(self.rows.first_outcome)).astype(np.float64)[self.rows.row]
        return np.flatnonzero(by_pair), by_pair[by_pair > 0]

    @cached_property
    def ending_probability(self) -> Floats:
        """The same, for every pair."""
        chances = np.zeros(len(self.rows.reward))
        chances[self.endings[0]] = self.endings[1]
        return chances

    @cached_property
    def value_limit(self) -> float:
        """The lowest constant, from zero up, that no backup raises. No value exceeds it."""
        if self.reward_range[1] <= 0:
            return 0.0
        paying = self.permitted & (self.rows.reward > 0)
        leak = (1 - self.gamma) + self.gamma * self.ending_probability[paying]
        if not leak.all():
            return np.inf
        highest = (self.rows.reward + self.reward_error)[paying]
        return float((highest / leak).max()) * (1 + 2 * relative_rounding(self.longest_row))

    def ending_at(self, states: Flags) -> Problem:
        """The problem in which reaching these states ends the episode."""
        n_states, successor = self.n_states, self.rows.successor
        successor = np.where(np.append(states, np.zeros(n_states, bool))[successor], n_states, successor)
        rows = self.rows._replace(successor=frozen(successor, np.uint32))
        return replace(self, rows=rows, states=self.states[~states[self.states]])

    def rows_with(self, outcomes: np.ndarray) -> np.ndarray:
        """The row that each of these outcomes belongs to."""
        return np.searchsorted(self.rows.first_outcome, outcomes.astype(np.uint32), side="right") - 1

    def states_of(self, pairs: np.ndarray) -> np.ndarray:
        """The state that each of these pairs belongs to."""
        return np.searchsorted(self.rows.first_pair, pairs.astype(np.uint32), side="right") - 1

    def taken(self, choice: Indices) -> Flags:
        """A choice as a mask over the pairs."""
        mask = np.zeros(len(self.rows.reward), bool)
        mask[choice[self.states]] = True
        return mask

    def following(self, weights: Floats | Flags) -> Problem:
        """The Markov chain of a policy that takes each pair with the given probability: one pair a state."""
        rows = self.rows
        pairs = np.flatnonzero((weights > 0) & self.permitted)
        weight = weights[pairs].astype(np.float64)
        counts = np.bincount(self.pair_state[pairs], minlength=self.n_states)
        first_taken = offsets(counts[counts > 0])
        reward, error = expected_rewards(first_taken, weight, rows.reward[pairs])
        terms = run_sums(
            first_taken, rows.first_outcome[(row := rows.rows_of(pairs)) + 1] - rows.first_outcome[row]
        )
        room = int(np.minimum(terms, 2 * self.n_states).sum())
        first, successor, probability = np.zeros_like(first_taken), np.empty(room, np.uint32), np.empty(room)
        place = np.full(2 * self.n_states, -1, np.int64)
        _mix(rows, pairs, weight, first_taken, place, first, successor, probability)
        chain = make_rows(
            offsets(counts > 0), first, successor[: first[-1]], probability[: first[-1]], reward
        )
        inherited = self.reward_error
        if isinstance(inherited, np.ndarray):
            inherited = run_sums(first_taken, inherited[pairs])
        additions = max((terms - np.diff(first)).max(initial=0), counts.max(initial=1) - 1)
        return type(self)(
            chain, self.gamma, state_list(counts > 0), inherited + error, self.roundings + int(additions)
        )


@kernel
def _survey(rows: Rows, states: Indices) -> tuple[float, float, float, int]:
    lowest, highest, floor, longest = np.inf, -np.inf, np.inf, np.uint32(0)
    for state in states:
        best = -np.inf
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            reward = rows.reward[pair]
            lowest, best = min(lowest, reward if reward > -np.inf else np.inf), max(best, reward)
            start, stop = outcomes_of(rows, pair)
            longest = max(longest, np.uint32(stop - start))
        highest, floor = max(highest, best), min(floor, best)
    return lowest, highest, floor, int(longest)


@kernel
def _mix(
    rows: Rows,
    pairs: Integers,
    weight: Floats,
    first_taken: Indices,
    place: Integers,
    first: Indices,
    successor: Indices,
    probability: Floats,
) -> None:
    """Add up each state's weighted pairs, with one outcome per successor. `place` is where that one lies."""
    size = 0
    for row in range(len(first) - 1):
        begin = size
        for taken in range(first_taken[row], first_taken[row + 1]):
            start, stop = outcomes_of(rows, pairs[taken])
            for outcome in range(start, stop):
                target = rows.successor[outcome]
                if place[target] < begin:
                    place[target], successor[size], probability[size] = size, target, 0.0
                    size += 1
                probability[place[target]] += weight[taken] * rows.probability[outcome]
        first[row + 1] = size


def state_list(flags: Flags) -> Indices:
    return flags.nonzero()[0].astype(np.uint32)
