"""The one road from raw transitions to a valid `MDP`. Every builder that reads outside data takes it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.model.build.sharing import with_shared_rows
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.layout import Layout
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import MAX_OUTCOMES, MAX_STATES, expected_rewards, make_rows
from gym_dp.model.start import ROUNDING_SLACK, SUM_TOLERANCE, Start, start_distribution
from gym_dp.numerics.arrays import (
    ROUNDING,
    Flags,
    Floats,
    Indices,
    Integers,
    every,
    lengths,
    offsets,
    run_sums,
    some,
)

NEARLY_ONE = 0.02


class Settings(TypedDict, total=False):
    """The options that builders hand on unchanged."""

    gamma: float
    start: Start | None
    normalize: bool


@dataclass
class Pairs:
    """Unchecked transitions, grouped by pair and sorted by state and action.

    The model takes over `probability` and `reward`, so they must not be the user's own arrays.
    """

    states: Names
    actions: Names
    state: NDArray[np.integer[Any]]
    action: NDArray[np.integer[Any]]
    first_outcome: Indices
    next_state: NDArray[np.integer[Any]]
    probability: Floats
    reward: Floats
    """One per outcome, or one per pair."""
    terminated: Flags | None = None
    locate: Callable[[Integers], str] | None = None
    """Says where the given outcomes were read, as in "machine.csv, lines 4-5"."""

    def name(self, pair: int) -> str:
        return f"state {self.states.show(self.state[pair])}, action {self.actions.show(self.action[pair])}"

    def refuse(self, pair: int, problem: str, outcome: int | None = None) -> NoReturn:
        """Raise `problem`, with the pair's name in place of "{}"."""
        span = self.first_outcome[pair : pair + 2].tolist() if outcome is None else (outcome, outcome + 1)
        place = f"{self.locate(np.arange(*span))}: " if self.locate else ""
        raise ModelError(place + problem.replace("{}", self.name(pair), 1))

    def refuse_first(self, wrong: Flags, problem: str, numbers: NDArray[Any], rule: str) -> NoReturn:
        at = int(np.argmax(wrong))
        message = f"{problem} of {{}} is {numbers[at]}, but {rule}"
        if len(wrong) != len(self.probability):
            self.refuse(at, message)
        self.refuse(int(np.searchsorted(self.first_outcome, at, side="right")) - 1, message, at)


def from_outcomes(
    states: Names,
    actions: Names,
    state: ArrayLike,
    action: ArrayLike,
    next_state: ArrayLike,
    probability: ArrayLike,
    reward: ArrayLike,
    terminated: ArrayLike = False,
    *,
    gamma: float = 1.0,
    start: Start | None = None,
    normalize: bool = False,
    layout: Layout | None = None,
    locate: Callable[[Integers], str] | None = None,
) -> MDP:
    """Build a model from one entry per outcome, in any order. The six arrays broadcast together.

    A pair that has no entry is illegal, and a state that has none is terminal. `locate` turns the
    positions of wrong entries into the place that an error message begins with.
    """
    columns = np.broadcast_arrays(state, action, next_state, probability, reward, terminated)
    state, action, next_state, probability, reward, terminated = (column.ravel() for column in columns)
    key = state.astype(np.int64) * actions.count + action.astype(np.int64)
    order = np.argsort(key, kind="stable")
    key = key[order]
    first = np.flatnonzero(np.diff(key, prepend=-1))
    pair_state, pair_action = np.divmod(key[first], max(actions.count, 1))
    pairs = Pairs(
        states,
        actions,
        pair_state,
        pair_action,
        np.append(first, len(key)).astype(np.uint32),
        next_state[order].astype(np.int64, copy=False),
        probability[order].astype(np.float64, copy=False),
        reward[order].astype(np.float64, copy=False),
        terminated[order].astype(bool, copy=False),
        None if locate is None else lambda outcomes: locate(order[outcomes]),
    )
    return assemble(pairs, gamma=gamma, start=start, normalize=normalize, layout=layout)


def assemble(
    pairs: Pairs,
    *,
    gamma: float = 1.0,
    start: Start | None = None,
    normalize: bool = False,
    layout: Layout | None = None,
) -> MDP:
    """Validate, normalise, find the terminal states and pack the store."""
    n_states = pairs.states.count
    _check_entries(pairs)
    _normalise(pairs, normalize)
    _drop_impossible_outcomes(pairs)
    reward, outcome_reward, reward_error = _pair_rewards(pairs)
    first_pair = offsets(np.bincount(pairs.state, minlength=n_states))
    terminal = _terminal_states(pairs, first_pair, reward, outcome_reward)

    successor = pairs.next_state.astype(np.uint32)
    if pairs.terminated is not None or some(terminal):
        ends = terminal[pairs.next_state]
        if pairs.terminated is not None:
            ends |= pairs.terminated
        successor[ends] += np.uint32(n_states)
    rows = make_rows(first_pair, pairs.first_outcome, successor, pairs.probability, reward)
    return MDP(
        rows=rows if len(outcome_reward) else with_shared_rows(rows),
        pair_action=pairs.action.astype(np.uint32),
        outcome_reward=outcome_reward,
        terminal=terminal,
        start=start_distribution(start, pairs.states, terminal),
        state_names=pairs.states,
        action_names=pairs.actions,
        gamma=gamma,
        layout=layout,
        reward_error=reward_error,
    )


def _check_entries(pairs: Pairs) -> None:
    n_states = pairs.states.count
    if n_states == 0 or pairs.actions.count == 0:
        raise ModelError("the model is empty: it needs at least one state and one action")
    if n_states > MAX_STATES or len(pairs.probability) > MAX_OUTCOMES:
        raise ModelError(f"a model holds at most {MAX_STATES:,} states and {MAX_OUTCOMES:,} transitions")
    next_state, probability = pairs.next_state, pairs.probability
    if some(next_state < 0) or some(next_state >= n_states):
        wrong = (next_state < 0) | (next_state >= n_states)
        pairs.refuse_first(wrong, "a next state", next_state, f"the states are 0 to {n_states - 1}")
    if some(probability < 0) or not every(np.isfinite(probability)):
        if some(wrong := ~np.isfinite(probability) | (probability < -ROUNDING_SLACK)):
            pairs.refuse_first(wrong, "a probability", probability, "it must be from 0 to 1")
        pairs.probability = np.maximum(probability, 0.0)
    if not every(np.isfinite(pairs.reward)):
        pairs.refuse_first(~np.isfinite(pairs.reward), "a reward", pairs.reward, "it must be finite")


def _normalise(pairs: Pairs, normalize: bool) -> None:
    with np.errstate(over="ignore"):
        total = run_sums(pairs.first_outcome, pairs.probability)
    gap, counts = np.abs(total - 1), lengths(pairs.first_outcome)
    # Sums that are 1 to within rounding keep their numbers; the error bounds allow for that.
    if not some(rescale := gap > counts * ROUNDING):
        return
    wrong = (total == 0) | np.isinf(total) if normalize else gap > SUM_TOLERANCE
    if wrong.any():
        pair = int(np.argmax(wrong))
        pairs.refuse(pair, wrong_sum(float(total[pair])) + _likely_cause(pairs, total, pair))
    pairs.probability = pairs.probability / np.repeat(np.where(rescale, total, 1.0), counts)


def _likely_cause(pairs: Pairs, total: Floats, pair: int) -> str:
    if total[pair] == 0:
        return "; to make an action illegal, leave it out (with arrays, put -inf in R[state, action])"
    if pairs.locate is None:
        return ""
    # A misspelt label splits a pair's lines in two, whose sums still add up.
    alike = (pairs.state == pairs.state[pair]) != (pairs.action == pairs.action[pair])
    rest = alike & (np.abs(total + total[pair] - 1) <= SUM_TOLERANCE) & (np.abs(total - 1) > SUM_TOLERANCE)
    if not rest.any():
        return ""
    return f"; the rest is under {pairs.name(int(np.argmax(rest)))}, so one of the two may be misspelt"


def wrong_sum(total: float) -> str:
    """The complaint about a row's sum, with "{}" for the name of the row."""
    problem = f"the probabilities of {{}} sum to {total:.9g}, not 1"
    if abs(total - 1) <= NEARLY_ONE:
        problem += (
            "; that could be rounding or a forgotten rare outcome. If it is rounding, pass normalize=True"
        )
    return problem


def _drop_impossible_outcomes(pairs: Pairs) -> None:
    if every(pairs.probability):
        return
    possible = pairs.probability > 0
    if len(pairs.reward) == len(possible):
        pairs.reward = pairs.reward[possible]
    if pairs.terminated is not None:
        pairs.terminated = pairs.terminated[possible]
    pairs.first_outcome = offsets(run_sums(pairs.first_outcome, possible))
    pairs.next_state, pairs.probability = pairs.next_state[possible], pairs.probability[possible]


def _pair_rewards(pairs: Pairs) -> tuple[Floats, Floats, float]:
    """The expected rewards, the rewards by outcome if those say more, and the error of the former."""
    if len(pairs.reward) == len(pairs.state):
        return pairs.reward, np.empty(0), 0.0
    first_reward = pairs.reward[pairs.first_outcome[:-1]]
    varies = run_sums(
        pairs.first_outcome, pairs.reward != np.repeat(first_reward, np.diff(pairs.first_outcome))
    )
    if not varies.any():
        return first_reward, np.empty(0), 0.0
    mean, error = expected_rewards(pairs.first_outcome, pairs.probability, pairs.reward)
    return np.where(varies > 0, mean, first_reward), pairs.reward, error


def _terminal_states(pairs: Pairs, first_pair: Indices, reward: Floats, outcome_reward: Floats) -> Flags:
    """States with no action, or whose every action stays there for reward 0."""
    if every(reward):
        return np.equal(first_pair[1:], first_pair[:-1])
    idle = (reward == 0) & (pairs.next_state[pairs.first_outcome[:-1]] == pairs.state)
    if idle.any():
        acts = pairs.next_state != np.repeat(pairs.state, np.diff(pairs.first_outcome))
        if len(outcome_reward):
            acts |= outcome_reward != 0
        idle &= run_sums(pairs.first_outcome, acts) == 0
    return np.equal(run_sums(first_pair, idle), np.diff(first_pair))
