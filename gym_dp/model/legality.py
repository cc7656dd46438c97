"""The one rule for an illegal action: it acts as the nearest legal number, the lower of two."""

from __future__ import annotations

from gym_dp.numerics.arrays import Indices, Integers
from gym_dp.numerics.jit import helper, kernel


@helper
def nearest_pair(first_pair: Indices, pair_action: Indices, state: int, action: int) -> int:
    """The pair that an action stands for, in a state that has some."""
    first, last = int(first_pair[state]), int(first_pair[state + 1]) - 1
    if first + action <= last and pair_action[first + action] == action:
        return first + action
    low, high = first, last
    while low < high:
        middle = (low + high) // 2
        if pair_action[middle] < action:
            low = middle + 1
        else:
            high = middle
    if low > first and action - int(pair_action[low - 1]) <= int(pair_action[low]) - action:
        return low - 1
    return low


@kernel
def make_legal(first_pair: Indices, pair_action: Indices, states: Integers, actions: Integers) -> None:
    for at in range(len(states)):
        state = int(states[at])
        if first_pair[state] < first_pair[state + 1]:
            actions[at] = pair_action[nearest_pair(first_pair, pair_action, state, int(actions[at]))]
