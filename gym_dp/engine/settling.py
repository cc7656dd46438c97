"""Solving a problem one component at a time, each after all that it leads to.

A state on no cycle takes one backup. A larger component gets policy iteration of its own, with a few sweeps
in place of each improvement. A policy has far fewer cycles than the model, so it is evaluated in the same
way: by the components of its own graph.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gym_dp.engine.bands import Band, band_of, improve_along_band
from gym_dp.engine.bellman import backup, q_value
from gym_dp.engine.compact import Compactor
from gym_dp.engine.components import (
    NO_LIMIT,
    OUTSIDE,
    Components,
    Graph,
    Stacks,
    room_for_search,
    search_from,
)
from gym_dp.engine.problem import Problem
from gym_dp.engine.substitution import Formulas, room_for_formulas, solve_component
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, Integers
from gym_dp.numerics.jit import helper, kernel, prefetch

SWEEPS_PER_ROUND = 3
FAST = 0.15
"""While each sweep cuts the change to this share, sweeps are cheaper than an evaluation."""
MOST_SWEEPS = 300
NOISE = 1e-12
"""A change of this share of the values, or more as the sweeps go on, may be due to rounding."""
WORK_PER_CALL = 10_000_000
# The entries of `Progress.at`. The sweeps are those of the present component.
POSITION, CYCLE, SWEEPS, WORK = range(4)


class Progress(NamedTuple):
    at: Integers
    sweeps: Integers
    """By component of two or more states."""
    changes: Floats
    """The largest of the last sweep, and of the one before."""
    choice: Indices
    states: Indices
    """0, 1, 2 and so on."""


class Evaluator(NamedTuple):
    """The room that evaluating a choice needs."""

    stacks: Stacks
    parts: Components
    formulas: Formulas


@helper
def _improve(
    rows: Rows, states: Indices, values: Floats, choice: Indices, goal: float, noise: float
) -> tuple[float, bool, bool]:
    """Sweep in place. Returns the largest change beyond `goal`, or 0; whether any choice changed; and
    whether every change is within the share `noise` of its value."""
    largest, switched, is_noise = 0.0, False, True
    for state in states:
        value, best = backup(rows, 1.0, state, values)
        margin, change = goal + 8 * ROUNDING * abs(value), abs(value - values[state])
        if not change <= margin:
            largest, is_noise = max(largest, change, margin), is_noise & (change < noise * abs(value))
        if best != choice[state] and value > q_value(rows, 1.0, choice[state], values) + margin:
            choice[state], switched = best, True
        values[state] = value
    return largest, switched, is_noise


@helper
def _evaluate(
    rows: Rows, states: Indices, values: Floats, choice: Indices, graph: Graph, room: Evaluator
) -> int:
    """Returns the work that the eliminations took; -1 if it would be too much."""
    parts = room.parts
    for state in states:
        graph.begin[state], graph.end[state] = (
            rows.first_outcome[choice[state]],
            rows.first_outcome[choice[state] + 1],
        )
        parts.label[state] = 0
    _, cycles = search_from(graph, states, room.stacks, parts, NO_LIMIT)
    position = work = 0
    for cycle in range(0, cycles + 1, 2):
        begin = np.int64(parts.cycles[cycle]) if cycle < cycles else len(states)
        for state in parts.order[position:begin]:
            values[state] = q_value(rows, 1.0, choice[state], values)
        if cycle < cycles:
            position = int(np.int64(parts.cycles[cycle + 1]))
            done = solve_component(rows, choice, parts.order[begin:position], parts, values, room.formulas)
            if done < 0:
                return -1
            work += done
    return work


@kernel
def _advance(
    rows: Rows,
    cycles: Indices,
    values: Floats,
    goal: float,
    progress: Progress,
    room: Evaluator,
    graph: Graph | None,
    band: Band | None,
) -> bool:
    """Go on for a while. Returns false if a component is not one for this method.

    Policies are evaluated with a `graph` or along a `band`. Numba compiles no branch for an argument of None.
    """
    at, choice, changes = progress.at, progress.choice, progress.changes
    until = at[WORK] + WORK_PER_CALL
    while at[POSITION] < len(choice) and at[WORK] < until:
        begin, cycle = at[POSITION], 2 * at[CYCLE]
        end = np.int64(cycles[cycle]) if cycle < len(cycles) else len(choice)
        if begin < end:
            end = min(end, begin + WORK_PER_CALL)
            for state in progress.states[begin:end]:
                values[state], choice[state] = backup(rows, 1.0, state, values)
            at[POSITION], at[WORK] = end, at[WORK] + end - begin
            continue
        end = np.int64(cycles[cycle + 1])
        states, sweeps = progress.states[begin:end], at[SWEEPS]
        is_slow = not changes[0] < FAST * changes[1]
        is_evaluated = band is not None or (sweeps > 0 and sweeps % SWEEPS_PER_ROUND == 0 and is_slow)
        if is_evaluated:
            work = 0
            if graph is not None:
                work = _evaluate(rows, states, values, choice, graph, room)
                for state in states:  # The next component gets the same labels.
                    room.parts.label[state] = OUTSIDE
            if band is not None:
                work = improve_along_band(
                    rows, choice, states, sweeps, band, room.parts, values, room.formulas, goal
                )
            if work < 0 or sweeps > MOST_SWEEPS:
                return False
            at[WORK] += work
        change, switched, is_noise = _improve(rows, states, values, choice, goal, NOISE * (sweeps + 1) ** 2)
        # Among near-ties, rounding can keep the choices switching for ever. A correction tells them apart.
        is_stuck = is_noise and sweeps > 0 and change >= changes[0]
        changes[0], changes[1] = change, changes[0]
        at[SWEEPS] += 1
        at[WORK] += rows.first_outcome[rows.first_pair[end]] - rows.first_outcome[rows.first_pair[begin]]
        if not change or (is_evaluated and (not switched or is_stuck)):
            progress.sweeps[at[CYCLE]] = at[SWEEPS]
            at[POSITION], at[CYCLE], at[SWEEPS] = end, at[CYCLE] + 1, 0
    return True


class Settler:
    """It works on compact rows, whose states are numbered by `parts.order`."""

    def __init__(self, problem: Problem, parts: Components, *, as_band: bool) -> None:
        self.order, self._cycles, size = parts.order, parts.cycles, len(parts.order)
        compactor = Compactor(problem, parts.order, keeps_scale=True)
        self.rows, self._scale, self._first_pair = compactor.rows(), compactor.scale, problem.rows.first_pair
        self.rewards = compactor.rewards[: len(self.rows.reward)]
        """Those of `rows`, which may be changed here."""
        self._band = band_of(self.rows, parts.cycles) if as_band and len(parts.cycles) else None
        sizes = parts.cycles[1::2] - parts.cycles[::2]
        largest = int(sizes.max(initial=0))
        graph = Graph(self.rows.successor, np.empty(size, np.uint32), np.empty(size, np.uint32))
        self._graph = graph if largest and not as_band else None
        self._room = Evaluator(
            *room_for_search(size, largest),
            room_for_formulas(size, largest, problem.gamma, self._scale),
        )
        by_state = self.rows.first_pair[:-1].copy(), np.arange(size, dtype=np.uint32)
        self._progress = Progress(
            np.zeros(4, np.int64),
            np.zeros(len(sizes), np.int64),
            np.zeros(2),
            *by_state,
        )

    def settle(self, values: Floats, goal: float) -> Iterator[None]:
        """Solve to a change of `goal`. It pauses now and then."""
        self._progress.at[:], how = 0, (self._progress, self._room, self._graph, self._band)
        while self.done < len(self.order) and _advance(self.rows, self._cycles, values, goal, *how):
            yield

    def set_rewards(self, rewards: Floats) -> None:
        """From other rewards for the problem's pairs."""
        _gather_rewards(self._first_pair, rewards, self.order, self._scale, self.rewards)

    @property
    def done(self) -> int:
        """How many states are settled: all, unless it gave up."""
        return int(self._progress.at[POSITION])

    def write_back(self, found: Floats, values: Floats, counts: Integers | None = None) -> None:
        """Copy the settled states' values into the problem's numbering, and add up their backups."""
        _write_back(self.order[: self.done], self._cycles, self._progress.sweeps, found, values, counts)


@kernel
def _gather_rewards(
    first_pair: Indices, rewards: Floats, order: Indices, scale: Floats, compact: Floats
) -> None:
    at, final = np.uint32(0), len(order) - 1
    for position in range(len(order)):
        prefetch(first_pair, order[min(position + 24, final)])
        prefetch(rewards, first_pair[order[min(position + 12, final)]])
        for pair in range(first_pair[order[position]], first_pair[order[position] + 1]):
            compact[at] = rewards[pair] * scale[at] if scale[at] > 0 else -np.inf
            at = np.uint32(at + 1)


@kernel
def _write_back(
    order: Indices, cycles: Indices, sweeps: Integers, found: Floats, values: Floats, counts: Integers | None
) -> None:
    passed = 0
    for position in range(len(order)):
        values[order[position]] = found[position]
        if counts is not None:
            while passed < len(cycles) and cycles[passed] <= position:
                passed += 1
            counts[order[position]] += sweeps[passed // 2] if passed % 2 else 1
