"""Marking finished results."""

from __future__ import annotations

import numpy as np

from gym_dp.analysis.checking.diagnosis import Attempt, likely_slip
from gym_dp.analysis.checking.mistakes import first_mistake, other_objective
from gym_dp.analysis.checking.report import Report
from gym_dp.analysis.own.answers import Answer
from gym_dp.analysis.own.measured import EXACT, Measured
from gym_dp.engine import Solution, greedy_policy
from gym_dp.engine.options import checked_options
from gym_dp.model.outline import counted
from gym_dp.numerics.arrays import Floats

THETA = 1e-4
MOST_DIAGNOSED = 20_000
"""Slips are tried out in plain Python, on models with up to so many transitions."""


def check_solution(solution: Solution, *, tol: float | None = None) -> Report:
    """True if every state's value is right within `tol`, and the policy earns it. Any tied action counts.

    By default `tol` allows for what stopping at the book's theta = 1e-4 can leave on this model.

    >>> import gym_dp as dp
    >>> report = check_solution(dp.as_solution({0: {0: [(1.0, 0, 1.0, False)]}}, values=[1.0], gamma=0.5))
    >>> bool(report), report.summary
    (False, 'Wrong: state 0 has the value 1, but should have 2.')
    """
    if not isinstance(solution, Solution):
        raise TypeError(
            f"check_solution takes a Solution, not {type(solution).__name__}; make one with "
            "dp.as_solution(env, values=V, gamma=gamma), or check a function with dp.check_planner"
        )
    if other := other_objective(solution):
        raise ValueError(f"check_solution does not mark a solution with {other}; compare it with dp.solve's")
    checked_options({"tol": tol}, "check_solution")  # type: ignore[typeddict-item]
    in_rewards = "\nThe values here are rewards, as in P: minus the costs." * solution.mdp.minimize
    solution = solution.as_rewards()
    mdp = solution.mdp.known().replace(gamma=solution.gamma)
    exact = Measured(mdp, solution.policy if solution.is_evaluation else None)
    tol = _default_tol(exact, solution.values) if tol is None else tol + exact.truth.error_bound
    table = solution.known_q_values
    is_claimed = _claims_its_policy(solution, exact)
    answer = Answer(solution.values, table, solution.policy if is_claimed else None)
    if (mistake := first_mistake(exact, answer, tol, solution.covered)) is None:
        states = counted(int(solution.covered.sum()), "state")
        return Report(True, f"Right in all of {states}, to within {tol:.2g}, at gamma {mdp.gamma:.15g}.")
    slip = None
    may_evaluate = is_claimed and mistake.part == "values" and not exact.is_evaluation
    if may_evaluate and exact.policy_error(solution.values, solution.policy) <= tol:
        mistake = first_mistake(exact, Answer(policy=solution.policy), tol / 2, solution.covered) or mistake
        slip = (
            "the values are the policy's own, but it is not optimal. If it need not be, pass "
            "is_evaluation=True to dp.as_solution."
        )
    elif mistake.part == "policy":
        slip = "the policy is not greedy for the final values, or breaks a tie towards a loop."
    elif mdp.rows.n_transitions <= MOST_DIAGNOSED and np.isfinite(exact.truth.values + solution.values).all():
        slip = likely_slip(Attempt(mdp.P, exact, answer, mistake, tol))
    summary = f"Wrong: {mistake.sentence}.{in_rewards}"
    discount = f"The solution has gamma = {mdp.gamma:.15g}; dp.as_solution takes another as gamma=."
    return Report(False, summary, f"{discount}\n{mistake.arithmetic}", mistake.label, slip)


def _claims_its_policy(solution: Solution, exact: Measured) -> bool:
    """A policy that merely follows from the values is no claim, unless the error bound answers for it.

    It does so whenever the policy was given, be it the greedy one.
    """
    table = solution.known_q_values
    implied = greedy_policy(exact.mdp, solution.values) if table is None else table.argmax(axis=1)
    if exact.is_evaluation or not np.array_equal(solution.policy, implied):
        return True
    return exact.policy_error(solution.values, solution.policy) <= solution.error_bound + EXACT


def _default_tol(exact: Measured, values: Floats) -> float:
    """Values that a sweep would hardly change may have the error that theta leaves, and others rounding."""
    size = float(np.abs(exact.truth.values[np.isfinite(exact.truth.values)]).max(initial=0.0))
    steps = exact.longest_episode if exact.residual(values) <= 2 * THETA else 0.0
    # A model with tiny rewards needs a smaller theta, or zeros would pass.
    return min(THETA * max(2 * steps, size, 10), size / 50) + 2 * exact.truth.error_bound
