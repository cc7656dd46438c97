"""Improving a policy on a long and narrow component while its states are eliminated, for kernels.

A pair is judged with the exact response of all the states before it. So one pass carries an improvement
along a whole chain, where policy iteration would move it by one state in each round.
"""

from __future__ import annotations

import numpy as np

from gym_dp.engine.components import CUT, Components
from gym_dp.engine.substitution import (
    WORK_PER_STATE,
    Formulas,
    substitute_back,
    value_by_formula,
    write_formula,
)
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices, Integers
from gym_dp.numerics.jit import helper

WIDEST_BAND = 16
HUB = 200
MOST_PASSES = 64
"""Over the focus, for each pass over the whole."""


@helper
def _number_states(
    rows: Rows, states: Indices, low: int, high: int, backwards: bool, parts: Components, out: Formulas
) -> int:
    """From both ends towards the focus, then through it. Returns how many come before the focus."""
    size, cuts, before = len(states), 0, 0
    outside = size - (high - low)
    for listing_hubs in range(2):  # A hub goes last, or its many terms would spread to every later formula.
        for turn in range(size):
            at = turn if turn < low else size - 1 - (turn - low)
            if turn >= outside and not backwards:
                at = low + turn - outside
            state = states[at]
            outcomes = (
                rows.first_outcome[rows.first_pair[state + 1]] - rows.first_outcome[rows.first_pair[state]]
            )
            if (outcomes > HUB + size // 100) == listing_hubs:
                out.number[state], out.cut[cuts], parts.mark[state], parts.label[state] = cuts, state, CUT, 0
                cuts, before = cuts + 1, before + (turn < outside and not listing_hubs)
    return before


@helper
def improve_along_band(
    rows: Rows,
    choice: Indices,
    states: Indices,
    backwards: bool,
    focus: Integers,
    parts: Components,
    values: Floats,
    out: Formulas,
    goal: float,
) -> int:
    """Choose each state's pair as it is eliminated, and then solve. Returns the work; -1 if too much.

    `focus` has the first and last state whose choice the latest call changed. The formulas of the others
    then hold still while the states near those get further passes.
    """
    cuts, origin, width = len(states), np.int64(states[0]), max(focus[1] - focus[0], 0) + HUB
    low, high = max(focus[0] - origin - width, 0), min(focus[1] - origin + width, cuts)
    if not 0 < 8 * (high - low) < cuts:
        low, high = 0, cuts
    before = _number_states(rows, states, low, high, backwards, parts, out)
    focus[0], focus[1] = origin + cuts, 0
    work = 0
    for repeat in range(min(cuts // (high - low), MOST_PASSES)):
        first, switched = before if repeat else 0, False
        size = int(np.int64(out.end[out.cut[first - 1]])) if first else 0
        for number in range(first, cuts):
            if size + cuts >= len(out.term) or size > WIDEST_BAND * (number + HUB):
                return -1
            if work > WORK_PER_STATE * cuts:
                return -1
            state, best, best_pair = out.cut[number], -np.inf, choice[out.cut[number]]
            for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
                if rows.reward[pair] > -np.inf:
                    work += write_formula(rows, pair, state, parts, values, out, size)[1]
                    value = value_by_formula(out, state, values)
                    value += (goal + 8 * ROUNDING * abs(value)) * (pair == choice[state])
                    if value > best:
                        best, best_pair = value, np.uint32(pair)
            if best_pair != choice[state]:
                focus[0], focus[1] = min(focus[0], np.int64(state)), max(focus[1], np.int64(state))
                choice[state], switched = best_pair, True
            size = write_formula(rows, best_pair, state, parts, values, out, size)[0]
        substitute_back(out, before, cuts, values)
        if not switched or 2 * work > WORK_PER_STATE * cuts:
            break
    substitute_back(out, 0, before, values)
    return work
