"""The order in which values spread through a goal-directed model, and a pessimistic place to start from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.graph import UNREACHED, Predecessors, distances_to
from gym_dp.engine.problem import Problem
from gym_dp.numerics.arrays import Indices


class Levels(NamedTuple):
    """The live states by their distance from the goals. Those that cannot reach one come last."""

    order: Indices
    first: np.ndarray
    """Where each distance begins in `order`, and where the last one ends."""
    reaching: int
    """How many can reach a goal."""

    @property
    def depth(self) -> int:
        return len(self.first) - 1


def goals_of(problem: Problem) -> Indices:
    """The states next to the better ways to end, or those that can stay put for the highest reward."""
    rows, (lowest, highest) = problem.rows, problem.reward_range
    if highest > max(lowest, 0):
        best = np.flatnonzero(rows.reward == highest)
        best = best[rows.first_outcome[(row := rows.rows_of(best)) + 1] - rows.first_outcome[row] == 1]
        states = problem.states_of(best)
        if len(
            resting := np.unique(states[rows.successor[rows.first_outcome[rows.rows_of(best)]] == states])
        ):
            return resting.astype(np.uint32)
    if not problem.can_end:
        return np.empty(0, np.uint32)
    pairs, chance = problem.endings
    states = problem.states_of(pairs)
    usable = problem.is_live[states] & (rows.reward[pairs] > -np.inf)
    if not usable.any():
        return np.empty(0, np.uint32)
    # What a pair would earn if it were repeated until it ends tells a goal from a hole.
    with np.errstate(over="ignore"):
        worth = (problem.rows.reward[pairs] / (1 - problem.gamma + problem.gamma * chance))[usable]
    first = np.flatnonzero(np.diff(states[usable], prepend=-1))
    worth = np.maximum.reduceat(worth, first)
    return np.asarray(states[usable][first][worth >= (worth.max() + np.median(worth)) / 2], np.uint32)


def levels_from(problem: Problem, lists: Predecessors, goals: Indices) -> Levels:
    order, steps = distances_to(lists, goals)
    first = np.searchsorted(steps.take(order), np.arange(steps[order[-1]] + 2, dtype=np.uint32))
    if (reaching := len(order)) == len(problem.states):
        return Levels(order, first, reaching)
    rest = problem.states[steps.take(problem.states) == UNREACHED]
    return Levels(np.concatenate([order, rest]), np.append(first, len(problem.states)), reaching)
