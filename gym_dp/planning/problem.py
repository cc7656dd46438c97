"""A Bellman equation to solve: a model's rows, a discount, and the states whose values are unknown."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.jit import kernel
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import (
    Flags,
    Floats,
    Indices,
    Integers,
    Rows,
    expected_rewards,
    frozen,
    make_rows,
    offsets,
    owners,
    run_sums,
)
from gym_dp.planning.bellman import relative_rounding

LARGEST_REWARD = 1e200


@dataclass(frozen=True, eq=False)
class Problem:
    """Planners work on two kinds of array.

    *values* has `2 * n_states` entries, the second half zero (see `Rows`). A *choice* is a deterministic
    policy, as the pair taken in each state. A pair whose reward is `-inf` is forbidden.
    """

    rows: Rows
    gamma: float
    states: Indices
    """The states to solve for. Permitted pairs lead only to these, or end the episode."""
    reward_error: float | Floats = 0.0
    """How far the rewards may be from the true ones: one number for all pairs, or one each."""
    roundings: int = 0
    """How many more roundings than a model's own its numbers have been through, in mixing a policy."""
    most_steps: float = np.inf
    """No policy's expected episode is longer, as far as is known."""
    last_system: list[Any] = field(default_factory=list)
    """The latest `PolicySystem`, which the same problem with other rewards can use again."""

    @property
    def n_states(self) -> int:
        return len(self.rows.first_pair) - 1

    def zero_values(self) -> Floats:
        return np.zeros(2 * self.n_states)

    def first_choice(self) -> Indices:
        return self.rows.first_pair[:-1].copy()

    def with_rewards(self, reward: Floats, error: float | Floats = 0.0) -> Problem:
        return replace(self, rows=self.rows._replace(reward=frozen(reward, np.float64)), reward_error=error)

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
        return max(map(abs, self.reward_range))

    @property
    def floor_reward(self) -> float:
        """A reward, at most zero, that every state can get in each step."""
        return min(float(self._survey[2]), 0.0)

    @property
    def longest_row(self) -> int:
        return int(self._survey[3])

    @cached_property
    def can_end(self) -> bool:
        return bool(self.rows.successor.max(initial=0) >= self.n_states)

    @cached_property
    def endings(self) -> tuple[np.ndarray, Floats]:
        """The pairs that can end the episode, and the probability that they do."""
        outcomes = np.flatnonzero(self.rows.successor >= self.n_states)
        pairs = self.pairs_of(outcomes)
        first = np.flatnonzero(np.diff(pairs, prepend=-1))
        return pairs[first], np.add.reduceat(self.rows.probability[outcomes], first)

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

    def pairs_of(self, outcomes: np.ndarray) -> np.ndarray:
        """The pair that each of these outcomes belongs to."""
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
        terms = run_sums(first_taken, rows.first_outcome[pairs + 1] - rows.first_outcome[pairs])
        room = int(terms.sum())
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
        return Problem(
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
            longest = max(longest, np.uint32(rows.first_outcome[pair + 1] - rows.first_outcome[pair]))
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
            for outcome in range(rows.first_outcome[pairs[taken]], rows.first_outcome[pairs[taken] + 1]):
                target = rows.successor[outcome]
                if place[target] < begin:
                    place[target], successor[size], probability[size] = size, target, 0.0
                    size += 1
                probability[place[target]] += weight[taken] * rows.probability[outcome]
        first[row + 1] = size


def state_list(flags: Flags) -> Indices:
    return np.flatnonzero(flags).astype(np.uint32)


def _reward_errors(mdp: MDP) -> float | Floats:
    """Only pairs that both pay and charge have an error. On the others it would add up over every step."""
    if not (mdp.reward_error and len(mdp.outcome_reward)):
        return mdp.reward_error
    first, paid = mdp.rows.first_outcome[:-1], mdp.outcome_reward
    mixed = np.logical_or.reduceat(paid > 0, first) & np.logical_or.reduceat(paid < 0, first)
    return np.where(mixed, mdp.reward_error, 0.0)


def problem_of(mdp: MDP) -> Problem:
    problem = Problem(mdp.rows, mdp.gamma, state_list(~mdp.terminal), _reward_errors(mdp))
    if (largest := problem.largest_reward) > LARGEST_REWARD:
        raise ModelError(
            f"a reward of size {largest:g} could overflow; keep rewards below {LARGEST_REWARD:g}"
        )
    return problem
