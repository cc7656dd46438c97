"""Drawing from a model. One uniform number in [0, 1) decides a start, and one a step."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gym_dp.model.legality import nearest_pair
from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Rows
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
    terminal: Flags
    starts: Starts


_samplers: WeakKeyDictionary[MDP, Sampler] = WeakKeyDictionary()


def sampler_of(mdp: MDP) -> Sampler:
    if mdp not in _samplers:
        starts = starts_from(mdp.known().start)
        _samplers[mdp] = Sampler(mdp.rows, mdp.pair_action, mdp.outcome_reward, mdp.terminal, starts)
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
def sample_outcome(rows: Rows, pair: int, draw: float) -> int:
    outcome = int(rows.first_outcome[pair])
    # The last outcome takes whatever rounding leaves over.
    last, total = int(rows.first_outcome[pair + 1]) - 1, rows.probability[outcome]
    while outcome < last and total <= draw:
        outcome += 1
        total += rows.probability[outcome]
    return outcome


@helper
def sample_step(model: Sampler, state: int, action: int, draw: float) -> tuple[int, float, bool]:
    """(next_state, reward, terminated)"""
    if model.terminal[state]:
        return state, 0.0, True
    pair = nearest_pair(model.rows.first_pair, model.pair_action, state, action)
    outcome = sample_outcome(model.rows, pair, draw)
    reward = model.outcome_reward[outcome] if len(model.outcome_reward) else model.rows.reward[pair]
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
    first, end = model.rows.first_outcome[pair : pair + 2].tolist()
    edges = list(accumulate(model.rows.probability[first : end - 1].tolist()))
    rewards = model.outcome_reward[first:end].tolist() or [float(model.rows.reward[pair])] * (end - first)
    ends, next_states = np.divmod(model.rows.successor[first:end], len(model.terminal))
    return edges, list(zip(next_states.tolist(), rewards, (ends == 1).tolist(), strict=True))
