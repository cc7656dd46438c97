"""A policy's exact values on one component, by substitution, for kernels.

Each state's value is written in terms of the cut states. Their equations are then solved by Gaussian
elimination, which is cheap where the cut is small or the component is a narrow band. Nothing is
subtracted, so long episodes lose no digits.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.bellman import q_value
from gym_dp.engine.components import CUT, Components
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Floats, Indices
from gym_dp.numerics.jit import helper

LEAST_ESCAPE = 1e-25
"""The chance to end that is added to each step, so that an endless loop has a finite, very low value."""
TERMS_PER_STATE = 40
SPARE_TERMS = 500_000
WORK_PER_STATE = 400
SPARE_WORK = 20_000_000


class Formulas(NamedTuple):
    """V(s) = constant + Σ weight × V(cut state), with the terms of s from `begin` to `end`."""

    discount: float
    """1 - γ, which times `scale` is the chance to end that a pair's compact row leaves out."""
    scale: Floats
    constant: Floats
    escape: Floats
    """1 less the sum of the weights."""
    begin: Indices
    end: Indices
    term: Indices
    """The number of a cut state."""
    weight: Floats
    number: Indices
    """By state, for those that are cut."""
    cut: Indices
    """By number."""
    sums: Floats
    """By number: the weights of the formula that is being written. Otherwise all zero."""
    touched: Indices


def room_for_formulas(n_states: int, largest: int, gamma: float, scale: Floats) -> Formulas:
    """For components of up to `largest` states. The system lends only the pages that are written."""
    terms = min(TERMS_PER_STATE * largest + SPARE_TERMS, largest * (largest + 1))
    begin, end, number = (np.empty(n_states, np.uint32) for _ in range(3))
    cut, touched = np.empty(largest, np.uint32), np.empty(largest + 1, np.uint32)
    term, weight = np.empty(terms, np.uint32), np.empty(terms)
    return Formulas(
        1 - gamma,
        scale,
        np.empty(n_states),
        np.empty(n_states),
        begin,
        end,
        term,
        weight,
        number,
        cut,
        np.zeros(largest),
        touched,
    )


@helper
def _add(out: Formulas, count: int, number: int, weight: float) -> int:
    """Add one term to `sums`, of which `count` are in use. Returns how many are then."""
    out.touched[count] = number
    is_new = out.sums[number] == 0 and weight != 0
    out.sums[number] += weight
    return count + is_new


@helper
def _add_formula(out: Formulas, count: int, state: int, factor: float) -> int:
    for at in range(out.begin[state], out.end[state]):
        count = _add(out, count, out.term[at], factor * out.weight[at])
    return count


@helper
def write_formula(
    rows: Rows, pair: int, state: int, parts: Components, values: Floats, out: Formulas, size: int
) -> tuple[int, int]:
    """Write a state's formula after the first `size` terms. Returns the new size, and the work done."""
    constant, count, work = rows.reward[pair], 0, 0
    escape = out.discount * out.scale[pair] + LEAST_ESCAPE
    for outcome in range(rows.first_outcome[pair], rows.first_outcome[pair + 1]):
        successor, chance = rows.successor[outcome], rows.probability[outcome]
        if parts.label[successor] != parts.label[state] or successor == state:
            constant, escape = constant + chance * values[successor], escape + chance
        elif parts.mark[successor] == CUT:
            count = _add(out, count, out.number[successor], chance)
        else:
            constant, escape = (
                constant + chance * out.constant[successor],
                escape + chance * out.escape[successor],
            )
            count = _add_formula(out, count, successor, chance)
            work += count
    scale = 1.0
    if parts.mark[state] == CUT:
        own = first = np.int64(out.number[state])
        for at in range(count):
            first = min(first, np.int64(out.touched[at]))
        for earlier in range(first, own):
            factor = out.sums[earlier]
            if factor != 0:
                out.sums[earlier], solved = 0.0, out.cut[earlier]
                constant, escape = (
                    constant + factor * out.constant[solved],
                    escape + factor * out.escape[solved],
                )
                count = _add_formula(out, count, solved, factor)
                work += int(np.int64(out.end[solved]) - out.begin[solved])
        work += int(own - first) // 4
        out.sums[own], leaving = 0.0, escape
        for at in range(count):
            leaving += out.sums[out.touched[at]]
        scale = 1 / leaving
    out.constant[state], out.escape[state], out.begin[state] = constant * scale, escape * scale, size
    for at in range(count):
        number = out.touched[at]
        out.term[size], out.weight[size] = number, out.sums[number] * scale
        size += out.sums[number] != 0
        out.sums[number] = 0.0
    out.end[state] = size
    return size, work


@helper
def solve_component(
    rows: Rows, choice: Indices, states: Indices, parts: Components, values: Floats, out: Formulas
) -> int:
    """For compact rows, and one of the `parts` of the choice's graph. Returns the work; -1 if too much."""
    cuts = size = work = 0
    for state in states:
        if parts.mark[state] == CUT:
            out.number[state], out.cut[cuts] = cuts, state
            cuts += 1
    for writing_cuts in range(2):
        for state in states:
            if (parts.mark[state] == CUT) == writing_cuts:
                if size + cuts >= len(out.term) or work > WORK_PER_STATE * len(states) + SPARE_WORK:
                    return -1
                size, done = write_formula(rows, choice[state], state, parts, values, out, size)
                work += done
    substitute_back(out, cuts, values)
    for state in states:
        if parts.mark[state] != CUT:
            values[state] = q_value(rows, 1.0, choice[state], values)
    return work


@helper
def value_by_formula(out: Formulas, state: int, values: Floats) -> float:
    value = out.constant[state]
    for at in range(out.begin[state], out.end[state]):
        value += out.weight[at] * values[out.cut[out.term[at]]]
    return value  # type: ignore[no-any-return]


@helper
def substitute_back(out: Formulas, cuts: int, values: Floats) -> None:
    for number in range(cuts - 1, -1, -1):
        values[out.cut[number]] = value_by_formula(out, out.cut[number], values)
