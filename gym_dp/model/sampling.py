"""Drawing from a model. One uniform number in [0, 1) decides a start, and one a step."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gym_dp.model.legality import nearest_pair
from gym_dp.model.mdp import MDP
from gym_dp.model.payments import Payments, listed_outcomes
from gym_dp.model.rows import Rows, outcomes_of, row_of
from gym_dp.numerics.arrays import Flags, Floats, Indices, frozen
from gym_dp.numerics.jit import helper


class Starts(NamedTuple):
    states: Indices
    cumulative: Floats


class Sampler(NamedTuple):
    """A model as the arrays that a kernel can take."""

    rows: Rows
    pair_action: Indices
    outcome_reward: Floats
    payments: Payments | None
    terminal: Flags
    starts: Starts


_samplers: WeakKeyDictionary[MDP, Sampler] = WeakKeyDictionary()


def sampler_of(mdp: MDP) -> Sampler:
    if mdp not in _samplers:
        starts = starts_from(mdp.start)
        _samplers[mdp] = Sampler(
            mdp.rows, mdp.pair_action, mdp.outcome_reward, mdp.payments, mdp.terminal, starts
        )
    return _samplers[mdp]


def starts_from(probabilities: Floats) -> Starts:
    states = np.flatnonzero(probabilities)
    return Starts(frozen(states, np.uint32), frozen(np.cumsum(probabilities[states]), np.float64))


@helper
def sample_start(starts: Starts, draw: float) -> int:
    low, high = 0, len(starts.states) - 1
    while low < high:
        middle = (low + high) // 2
        if draw < starts.cumulative[middle]:
            high = middle
        else:
            low = middle + 1
    return int(starts.states[low])


@helper
def _sample(probability: Floats, begin: int, end: int, draw: float) -> int:
    at, total = int(begin), probability[begin]
    while at < int(end) - 1 and total <= draw:  # The last takes whatever rounding leaves over.
        at += 1
        total += probability[at]
    return at


@helper
def sample_outcome(rows: Rows, pair: int, draw: float) -> int:
    begin, end = outcomes_of(rows, pair)
    return _sample(rows.probability, begin, end, draw)


@helper
def _outcome_and_reward(
    model: Sampler, payments: Payments | None, pair: int, draw: float
) -> tuple[int, float]:
    if payments is None:
        outcome = sample_outcome(model.rows, pair, draw)
        reward = model.outcome_reward[outcome] if len(model.outcome_reward) else model.rows.reward[pair]
        return outcome, reward
    row = row_of(model.rows.row, pair)
    pattern = payments.pattern[row]
    case = _sample(payments.probability, payments.first_case[pattern], payments.first_case[pattern + 1], draw)
    # Unsigned numbers would unite with the other branch's as a float.
    outcome = int(np.int64(model.rows.first_outcome[row]) + payments.slot[case])
    return outcome, payments.action_reward[pair] + payments.reward[case]


@helper
def sample_step(model: Sampler, state: int, action: int, draw: float) -> tuple[int, float, bool]:
    """(next_state, reward, terminated)"""
    if model.terminal[state]:
        return state, 0.0, True
    pair = nearest_pair(model.rows.first_pair, model.pair_action, state, action)
    outcome, reward = _outcome_and_reward(model, model.payments, pair, draw)
    successor, n_states = int(model.rows.successor[outcome]), len(model.terminal)
    terminated = successor >= n_states
    return successor - n_states * terminated, float(reward), terminated


@helper
def sample_action(probabilities: Floats, state: int, draw: float) -> int:
    """An action from a policy's (S, A) probabilities."""
    chosen, total = 0, 0.0
    for action in range(probabilities.shape[1]):
        if probabilities[state, action] > 0:
            chosen, total = action, total + probabilities[state, action]
            if draw < total:
                break
    return chosen


def step_table(model: Sampler, state: int, action: int) -> tuple[list[float], list[tuple[int, float, bool]]]:
    """`sample_step` as lists, for Python: the same draw gives `outcomes[bisect_right(edges, draw)]`."""
    if model.terminal[state]:
        return [], [(state, 0.0, True)]
    pair = nearest_pair(model.rows.first_pair, model.pair_action, state, action)
    chances, successors, rewards = listed_outcomes(model.rows, model.outcome_reward, model.payments, pair)
    n_states = len(model.terminal)
    moves = [(to % n_states, reward, to >= n_states) for to, reward in zip(successors, rewards, strict=True)]
    return list(accumulate(chances[:-1])), moves
