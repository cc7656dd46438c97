"""The two halves of policy iteration, on a reduced problem. Planners and proofs both use them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gym_dp.engine.bellman import advantage, largest
from gym_dp.engine.graph import steer
from gym_dp.engine.policy_system import MOST_STEPS, PolicySystem
from gym_dp.engine.problem import Problem
from gym_dp.engine.sweeps import back_up
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.linear import is_small
from gym_dp.numerics.threads import ONE_THREAD, Workers

HOPELESS_STEPS = 1e9
"""Values worth this many of the largest rewards mark a choice that hardly ever ends."""


@kernel
def _residuals(
    rows: Rows, gamma: float, states: Indices, choice: Indices, values: Floats, residual: Floats
) -> float:
    size = 0.0
    for state in states:
        residual[state], _ = advantage(rows, gamma, state, choice[state], values)
        size = max(size, abs(residual[state]))
    return size


def policy_residual(problem: Problem, choice: Indices, values: Floats) -> float:
    """max |q(s, π(s)) - V(s)|"""
    scratch = np.empty(problem.n_states)
    return float(_residuals(problem.rows, problem.gamma, problem.states, choice, values, scratch))


def evaluate_choice(problem: Problem, choice: Indices, values: Floats, precision: float) -> bool:
    """Turn `values` into those of a choice, until no backup moves them by more than `precision`.

    Each round solves for the remaining error, which recovers the digits that one linear solve loses.
    Returns whether that worked. If episodes are too long for it, the values come from elimination instead.
    """
    if is_small(len(problem.states)):
        precision = 0.0
    if largest(values) > MOST_STEPS * problem.largest_reward:
        values[problem.states] = 0.0  # They are left over from a far worse policy, and would drown the new.
    residual, system, previous = np.empty(problem.n_states), None, np.inf
    while True:
        size = _residuals(problem.rows, problem.gamma, problem.states, choice, values, residual)
        if size <= precision or not size < previous / 2:
            return True
        system = system or PolicySystem.of(problem, choice)
        floor = ROUNDING * largest(values) if previous < np.inf else 0.0
        correction = system.solve(residual[system.order], max(precision / 2, floor / 8))
        if system.is_ill_conditioned:
            reward = problem.rows.reward[choice[system.order]]
            accurate = system.solve_accurately(reward)
            usable = accurate is not None and np.abs(accurate[0]).max() < 1e300
            values[system.order] = accurate[0] if accurate and usable else system.solve_cut_short(reward)
            return False
        if not np.isfinite(correction).all():
            return True
        corrected = values[system.order] + correction
        # What is left of a complete cancellation is noise; chasing it would only find ever smaller noise.
        values[system.order] = np.where(np.abs(corrected) > 1e-12 * np.abs(correction), corrected, 0.0)
        previous = size


@kernel
def _improve(
    rows: Rows,
    gamma: float,
    states: Indices,
    values: Floats,
    errors: Floats,
    margin: float,
    greedy: Indices,
    choice: Indices,
) -> float:
    largest_gain = 0.0
    for state in states:
        rival = greedy[state]
        if rival != choice[state]:
            current, current_error = advantage(rows, gamma, state, choice[state], values)
            better, better_error = advantage(rows, gamma, state, rival, values)
            error = (
                current_error + better_error + (errors[choice[state]] + errors[rival] if len(errors) else 0.0)
            )
            if better - current > margin + error:
                choice[state], largest_gain = rival, max(largest_gain, better - current)
    return largest_gain


def improve(
    problem: Problem, choice: Indices, values: Floats, precision: float, workers: Workers = ONE_THREAD
) -> float:
    """Make a choice greedy. Returns the largest gain, which is 0 if nothing changed.

    A state keeps its pair unless another is better by more than `precision` and rounding, so ties stop.
    """
    errors = problem.reward_error if isinstance(problem.reward_error, np.ndarray) else np.empty(0)
    margin = precision + 4 * ROUNDING * largest(values)
    greedy = problem.first_choice()
    back_up(problem, problem.states, values, np.empty(problem.n_states), greedy, workers)
    return float(
        _improve(problem.rows, problem.gamma, problem.states, values, errors, margin, greedy, choice)
    )


def improve_properly(
    problem: Problem, choice: Indices, values: Floats, precision: float, workers: Workers
) -> float:
    """`improve`, for a choice that has finite values and must keep them."""
    before, gain = choice.copy(), 0.0
    if largest(values) > HOPELESS_STEPS * problem.largest_reward:
        gain = _head_for_the_end(problem, choice, values, precision)
    if (gain := gain or improve(problem, choice, values, precision, workers)) > 0:
        # Exact arithmetic never improves into a policy that does not end; inexact values can.
        stuck = problem.improper_states(choice)
        choice[stuck] = before[stuck]
    return gain


def _head_for_the_end(problem: Problem, choice: Indices, values: Floats, precision: float) -> float:
    """Improve a choice that hardly ever ends, so that rounding hides the differences of its values.

    Taking in each state the better of two policies is an improvement too, so this tries the one that heads
    for the end.
    """
    if not problem.can_end:
        return 0.0
    direct, earned = choice.copy(), problem.zero_values()
    steer(problem, direct, problem.states, problem.permitted, [problem.n_states])
    if np.array_equal(direct, choice):
        return 0.0
    evaluate_choice(problem, direct, earned, precision)
    gains = (earned - values)[: problem.n_states]
    better = problem.is_live & (gains > precision + 1e-6 * np.abs(values[: problem.n_states]))
    if not (direct != choice)[better].any():
        return 0.0
    choice[better] = direct[better]
    values[: problem.n_states][better] = earned[: problem.n_states][better]
    return float(gains.max())


def fingerprint(choice: Indices) -> int:
    return hash(choice.tobytes())


def rounds(
    problem: Problem,
    choice: Indices,
    values: Floats,
    precision: float,
    roughness: float = 0.0,
    workers: Workers = ONE_THREAD,
) -> Iterator[bool]:
    """Policy iteration in place, from a proper choice. Yields False after evaluating, True after improving.

    With `roughness`, an evaluation stops at that share of the last improvement's gain.
    """
    tried: set[int] = set()
    gain = policy_residual(problem, choice, values) if roughness else 0.0
    while True:
        sought = max(precision / 2, roughness * gain)
        if not evaluate_choice(problem, choice, values, sought):
            roughness = 0.0  # Rough values could lead back to a choice that hardly ever ends.
        yield False
        before = choice.copy()
        gain = improve_properly(problem, choice, values, precision, workers)
        if np.array_equal(choice, before) or (key := fingerprint(choice)) in tried:
            choice[:], gain = before, 0.0
            if sought <= precision / 2:
                return
        else:
            tried.add(key)
            yield True


def optimise(problem: Problem, choice: Indices, values: Floats, precision: float) -> int:
    """Run `rounds` to the end. Returns how many there were."""
    return sum(not improved for improved in rounds(problem, choice, values, precision))
