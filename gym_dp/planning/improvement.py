"""The two halves of policy iteration, on a reduced problem. Planners and proofs both use them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gym_dp.model.jit import kernel
from gym_dp.model.rows import ROUNDING, Floats, Indices, Rows
from gym_dp.planning.bellman import advantage, backup
from gym_dp.planning.graph import never_ending, steer
from gym_dp.planning.linear import LARGEST_DENSE_AT_ONCE
from gym_dp.planning.policy_system import MOST_STEPS, PolicySystem
from gym_dp.planning.problem import Problem


@kernel
def _residuals(
    rows: Rows, gamma: float, states: Indices, choice: Indices, values: Floats, residual: Floats
) -> float:
    largest = 0.0
    for state in states:
        residual[state], _ = advantage(rows, gamma, state, choice[state], values)
        largest = max(largest, abs(residual[state]))
    return largest


def policy_residual(problem: Problem, choice: Indices, values: Floats) -> float:
    """max |q(s, π(s)) - V(s)|"""
    scratch = np.empty(problem.n_states)
    return float(_residuals(problem.rows, problem.gamma, problem.states, choice, values, scratch))


def evaluate(problem: Problem, choice: Indices, values: Floats, precision: float) -> bool:
    """Turn `values` into those of a choice, until no backup moves them by more than `precision`.

    Each round solves for the remaining error, which recovers the digits that one linear solve loses.
    Returns whether that worked. If episodes are too long for it, the values come from elimination instead.
    """
    if len(problem.states) <= LARGEST_DENSE_AT_ONCE:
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
    rows: Rows, gamma: float, states: Indices, values: Floats, doubt: Floats, margin: float, choice: Indices
) -> float:
    largest_gain = 0.0
    for state in states:
        _, rival = backup(rows, gamma, state, values)
        if rival != choice[state]:
            current, current_error = advantage(rows, gamma, state, choice[state], values)
            better, better_error = advantage(rows, gamma, state, rival, values)
            unsure = (
                current_error + better_error + (doubt[choice[state]] + doubt[rival] if len(doubt) else 0.0)
            )
            if better - current > margin + unsure:
                choice[state], largest_gain = rival, max(largest_gain, better - current)
    return largest_gain


def improve(problem: Problem, choice: Indices, values: Floats, precision: float) -> float:
    """Make a choice greedy. Returns the largest gain, which is 0 if nothing changed.

    A state keeps its pair unless another is better by more than `precision` and rounding, so ties stop.
    """
    doubt = problem.reward_error if isinstance(problem.reward_error, np.ndarray) else np.empty(0)
    margin = precision + 4 * ROUNDING * largest(values)
    return float(_improve(problem.rows, problem.gamma, problem.states, values, doubt, margin, choice))


def with_toll(problem: Problem, precision: float) -> Problem:
    """An undiscounted problem with a negligible charge for each step.

    Where steps are free, a policy can linger for longer than float64 can count, and cannot be evaluated.
    With the charge it is simply a bad policy.
    """
    if problem.gamma < 1 or len(problem.states) <= LARGEST_DENSE_AT_ONCE:
        return problem
    return problem.with_rewards(problem.rows.reward - precision, problem.reward_error)


def rounds(
    problem: Problem, choice: Indices, values: Floats, precision: float, *, haste: float = 0.0
) -> Iterator[str]:
    """Policy iteration in place, from a choice that ends. Yields "evaluation" and "improvement" in turn.

    With `haste`, an evaluation stops at that share of the last improvement's gain.
    """
    seen: set[int] = set()
    gain = policy_residual(problem, choice, values) if haste else 0.0
    while True:
        sought = max(precision / 2, haste * gain)
        ordinary = evaluate(problem, choice, values, sought)
        yield "evaluation"
        before = choice.copy()
        if ordinary:
            gain = improve(problem, choice, values, precision)
        else:
            gain, haste = _head_for_the_end(problem, choice, values, precision), 0.0
        if gain > 0 and problem.gamma == 1:
            # Exact arithmetic never improves into a policy that does not end; inexact values can.
            stuck = never_ending(problem, problem.taken(choice))
            choice[stuck] = before[stuck]
        if (key := hash(choice.tobytes())) in seen or np.array_equal(choice, before):
            choice[:], gain = before, 0.0
            if sought <= precision / 2:
                return
        else:
            seen.add(key)
            yield "improvement"


def _head_for_the_end(problem: Problem, choice: Indices, values: Floats, precision: float) -> float:
    """`improve`, for a choice that hardly ever ends.

    Its values are so large that rounding hides the differences between most neighbours. Taking in each state
    the better of two policies is an improvement too, so the one that heads for the end is tried first.
    """
    direct, earned = choice.copy(), problem.zero_values()
    steer(problem, direct, problem.states, problem.permitted, [problem.n_states])
    if not np.array_equal(direct, choice):
        evaluate(problem, direct, earned, precision)
        gains = (earned - values)[: problem.n_states]
        better = problem.is_live & (gains > precision + 1e-6 * np.abs(values[: problem.n_states]))
        if (direct != choice)[better].any():
            choice[better] = direct[better]
            values[: problem.n_states][better] = earned[: problem.n_states][better]
            return float(gains.max())
    return improve(problem, choice, values, precision)


def optimise(problem: Problem, choice: Indices, values: Floats, precision: float) -> None:
    """Run `rounds` to the end."""
    for _ in rounds(problem, choice, values, precision):
        pass


def largest(values: Floats) -> float:
    """max |values|, for an array whose second half is zero."""
    half = values[: len(values) // 2]
    return float(max(half.max(initial=0.0), -half.min(initial=0.0)))
