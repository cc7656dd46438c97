"""Improving a policy on a long and narrow component while its states are eliminated, for kernels.

A pair is judged with the exact response of all the states before it. So one pass carries an improvement
along a whole chain, where policy iteration would move it by one state in each round.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.components import CUT, OUTSIDE, Components, Graph
from gym_dp.engine.substitution import (
    TERMS_PER_STATE,
    Formulas,
    substitute_back,
    value_by_formula,
    write_formula,
)
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import ROUNDING, Flags, Floats, Indices, Integers
from gym_dp.numerics.jit import helper, kernel

FILL_IN = 16
"""How many more terms a formula may have, on average, than a pair has outcomes."""
HUB = 200
BLOCK = 32
LOCAL_PASSES = 4
"""The passes near the states that switch may add up to this many over the whole."""


class Band(NamedTuple):
    is_hub: Flags
    """By state. A hub is eliminated last, or its many terms would spread to every later formula."""
    switched: Integers
    """By block of a component's states: the latest pass that changed a choice there."""


@kernel
def _order_by_distance(graph: Graph, parts: Components, seen: Indices, widest: int) -> bool:
    """Search each component breadth first, and again from the last state found, which is at one end."""
    order, label, outside = parts.order, parts.label, np.uint32(len(parts.label) - 1)
    for cycle in range(0, len(parts.cycles), 2):
        begin, end = np.int64(parts.cycles[cycle]), np.int64(parts.cycles[cycle + 1])
        for search in range(1, 3):
            order[begin], seen[order[end - 1]], found = order[end - 1], search, begin + 1
            for position in range(begin, end):
                if not 0 < found - position <= widest:
                    return False
                state = order[position]
                for edge in range(graph.begin[state], graph.end[state]):
                    there = min(graph.successor[edge], outside)
                    if label[there] == label[state] and seen[there] != search:
                        order[found], seen[there], found = there, search, found + 1
    return True


def from_end_to_end(graph: Graph, parts: Components) -> Components | None:
    """With each component's states in Cuthill and McKee's order, or near it; None if one is too wide."""
    parts, seen = parts._replace(order=parts.order.copy()), np.zeros(len(parts.label), np.uint32)
    return parts if _order_by_distance(graph, parts, seen, 2 * TERMS_PER_STATE) else None


@kernel
def _mark_hubs(rows: Rows, cycles: Indices, entries: Indices, is_hub: Flags) -> None:
    for cycle in range(0, len(cycles), 2):
        begin, end = cycles[cycle], cycles[cycle + 1]
        first, last = rows.first_outcome[rows.first_pair[begin]], rows.first_outcome[rows.first_pair[end]]
        for outcome in range(first, last):
            entries[rows.successor[outcome]] += 1
        size = np.int64(end) - np.int64(begin)
        most = HUB + size // 100 + 4 * np.int64(last - first) // size
        for state in range(begin, end):
            exits = (
                rows.first_outcome[rows.first_pair[state + 1]] - rows.first_outcome[rows.first_pair[state]]
            )
            is_hub[state] = max(exits, entries[state]) > most


def band_of(rows: Rows, cycles: Indices) -> Band:
    size = len(rows.first_pair) - 1
    band = Band(np.zeros(size, bool), np.empty(size // BLOCK + 1, np.int64))
    _mark_hubs(rows, cycles, np.zeros(size + 1, np.uint32), band.is_hub)
    return band


@helper
def _number_states(states: Indices, backwards: bool, is_hub: Flags, parts: Components, out: Formulas) -> None:
    cuts = 0
    for listing_hubs in range(2):
        for turn in range(len(states)):
            state = states[len(states) - 1 - turn if backwards else turn]
            if is_hub[state] == listing_hubs:
                out.number[state], out.cut[cuts], parts.mark[state], parts.label[state] = cuts, state, CUT, 0
                cuts += 1


@helper
def _limits(rows: Rows, states: Indices) -> tuple[int, int]:
    """The most terms to a formula, on average, and the most work in a pass. A longer band may be wider."""
    begin, end = rows.first_pair[states[0]], rows.first_pair[states[-1] + 1]
    outcomes = int(np.int64(rows.first_outcome[end] - rows.first_outcome[begin]))
    widest = FILL_IN + outcomes // int(np.int64(end - begin)) + int(np.sqrt(len(states))) // 8
    widest = min(widest, TERMS_PER_STATE)
    return widest, widest * (outcomes + 3 * widest * len(states))


@helper
def _earliest_successor(rows: Rows, state: int, parts: Components, out: Formulas) -> int:
    """By number. Writing a formula scans all the states from there on, however few terms it has."""
    earliest = out.number[state]
    for outcome in range(
        rows.first_outcome[rows.first_pair[state]], rows.first_outcome[rows.first_pair[state + 1]]
    ):
        if parts.label[rows.successor[outcome]] == parts.label[state]:
            earliest = min(earliest, out.number[rows.successor[outcome]])
    return int(np.int64(earliest))


@helper
def _eliminate(
    rows: Rows,
    choice: Indices,
    states: Indices,
    origin: int,
    turn: int,
    limits: tuple[int, int],
    band: Band,
    parts: Components,
    values: Floats,
    out: Formulas,
    goal: float,
) -> int:
    """One pass, with the values of all other states held fixed. Returns the work; -1 if too much."""
    (widest, most_work), cuts, size, work, spans = limits, len(states), 0, 0, 0
    for number in range(cuts):
        if size + cuts >= len(out.term) or size > widest * (number + HUB):
            return -1
        if work > most_work or spans > 8 * widest * (number + HUB) + 4 * cuts:
            return -1
        state, best, best_pair = out.cut[number], -np.inf, choice[out.cut[number]]
        spans += number - _earliest_successor(rows, state, parts, out)
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            if rows.reward[pair] > -np.inf:
                work += write_formula(rows, pair, state, parts, values, out, size)[1]
                value = value_by_formula(out, state, values)
                value += (goal + 8 * ROUNDING * abs(value)) * (pair == choice[state])
                if value > best:
                    best, best_pair = value, np.uint32(pair)
        if best_pair != choice[state]:
            choice[state], band.switched[(np.int64(state) - origin) // BLOCK] = best_pair, turn
        size = write_formula(rows, best_pair, state, parts, values, out, size)[0]
    substitute_back(out, cuts, values)
    return work


@helper
def _next_stretch(switched: Integers, turn: int, start: int, reach: int) -> tuple[int, int]:
    """The first run of blocks from `start` on that are within `reach` of a switch in the latest pass."""
    low = high = len(switched)
    for block in range(start, len(switched)):
        if block - reach > high:
            break
        if switched[block] >= turn - 1:
            low, high = min(low, max(block - reach, start)), block + reach + 1
    return low, high


@helper
def improve_along_band(
    rows: Rows,
    choice: Indices,
    states: Indices,
    sweeps: int,
    band: Band,
    parts: Components,
    values: Floats,
    out: Formulas,
    goal: float,
) -> int:
    """Choose each state's pair as it is eliminated, and then solve. Returns the work; -1 if too much.

    The stretches in which states still switch get passes of their own first, since a threshold may creep.
    """
    blocks, origin = (len(states) - 1) // BLOCK + 1, int(np.int64(states[0]))
    switched, reach = band.switched[:blocks], 2 + blocks // 1024
    limits = _limits(rows, states)
    turn, high, passed, work = 1, 0, 0, 0
    while turn:
        low, high = _next_stretch(switched, turn, high, reach)
        if low == blocks:
            turn += 1
            low, high = _next_stretch(switched, turn, 0, reach)
        if not sweeps or not 0 < 4 * (high - low) < blocks or passed > LOCAL_PASSES * blocks:
            turn, low, high = 0, 0, blocks  # The last pass is over the whole, so that the values are exact.
            for block in range(blocks):
                switched[block] = -1
        stretch = states[low * BLOCK : high * BLOCK]
        _number_states(stretch, (sweeps + turn) % 2 == 1, band.is_hub, parts, out)
        done = _eliminate(rows, choice, stretch, origin, turn, limits, band, parts, values, out, goal)
        for state in stretch:
            parts.label[state] = OUTSIDE
        if done < 0 and not turn:
            return -1
        passed, work = passed + high - low, work + max(done, 0)
    return work
