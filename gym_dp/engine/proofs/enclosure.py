"""A proof for any reduced problem, as tight as float64 allows; see docs/reference/proofs.md."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gym_dp.engine.bellman import UNDERFLOW, advantage_after_mixing, largest
from gym_dp.engine.improvement import optimise, rounds
from gym_dp.engine.policy_system import PolicySystem
from gym_dp.engine.problem import Problem
from gym_dp.engine.proofs.residual import SAFETY, ResidualBounds
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import ROUNDING, Floats, Indices
from gym_dp.numerics.jit import kernel
from gym_dp.numerics.linear import is_small
from gym_dp.numerics.threads import ONE_THREAD, Workers

LIKELY_STEPS = 1e5
"""A first guess at the longest expected episode. A wrong one costs another round, never the proof."""


class Enclosure(NamedTuple):
    """Both the optimal values and those of `choice` lie within `bound` of `values`."""

    values: Floats
    bound: float
    choice: Indices
    rounds: int = 1
    """Of policy iteration, without those of the proof."""


@kernel
def _advantages(
    rows: Rows, gamma: float, roundings: int, states: Indices, values: Floats, gain: Floats, error: Floats
) -> None:
    for state in states:
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            gain[pair], error[pair] = advantage_after_mixing(rows, gamma, roundings, state, pair, values)


def remainder(problem: Problem, values: Floats, workers: Workers = ONE_THREAD) -> Problem:
    """The problem whose rewards are the advantages. Under any policy it is worth the error of `values`."""
    gain, error = np.full(len(problem.rows.reward), -np.inf), np.zeros(len(problem.rows.reward))
    workers.in_pieces(
        lambda states: _advantages(
            problem.rows, problem.gamma, problem.roundings, states, values, gain, error
        ),
        problem.states,
        problem.n_transitions,
    )
    error += problem.reward_error
    return problem.with_rewards(gain, error)


def ceiling(problem: Problem, choice: Indices, precision: float, useless: float) -> float:
    """A number that no optimal value exceeds, whatever the rewards' errors; `inf` if none below `useless`.

    It solves the problem with every reward raised a little, then checks that every backup lowers the result.
    """
    highest = np.where(problem.permitted, problem.rows.reward + problem.reward_error, -np.inf)
    if highest.max(initial=0.0) <= 0:
        return 0.0
    raised = problem.with_rewards(highest)
    margin = max(precision, 1e-9 * float(highest.max()), 100 * UNDERFLOW)
    values, choice = problem.zero_values(), choice.copy()
    for _ in range(5):
        for _ in rounds(problem.with_rewards(highest + margin), choice, values, margin / 4):
            if not largest(values) < useless:
                return np.inf
        check = remainder(raised, values)
        excess = float((check.rows.reward + check.reward_error).max())
        if excess <= 0:
            return float(values.max())
        margin = 4 * (margin + excess)
    return np.inf


def shortfall(problem: Problem, choice: Indices, precision: float) -> float:
    """A number that no value of the choice falls short of zero by."""
    losses = np.where(problem.taken(choice), -problem.rows.reward, -np.inf)
    return ceiling(problem.with_rewards(losses, problem.reward_error), choice, precision, np.inf)


def excess(rest: Problem, headroom: Floats, choice: Indices, precision: float, tol: float) -> float:
    """`ceiling`, for a remainder whose values are known not to exceed `headroom`.

    States with hardly any headroom need no proof. That matters on a large frozen lake, where a policy can
    linger among nearly safe states for longer than float64 can count.
    """
    most = float(headroom[rest.states].max(initial=0.0))
    topped = rest.is_live & (headroom <= tol / 2)
    if not topped.any():
        return min(most, ceiling(rest, choice, precision, min(most, useless(precision, tol))))
    below = ceiling(rest.ending_at(topped), choice, precision, min(most, useless(precision, tol)))
    return min(most, below + max(float(headroom[topped].max()), 0.0))


def useless(precision: float, tol: float) -> float:
    """The bound past which it is better to try again with more precision, if there is more to be had."""
    return 100 * tol if precision else np.inf


def enclose(
    problem: Problem, values: Floats, choice: Indices, tol: float, *, relax: bool = True
) -> Enclosure:
    """Refine values and a choice until they are proven to within `tol`, or stop getting better."""
    choice = choice.copy()
    problem.make_proper(choice)
    steps = problem.most_steps if problem.most_steps < np.inf else LIKELY_STEPS
    precision = 0.0 if is_small(len(problem.states)) else tol / (8 * steps)
    refined = _refine(problem, values, choice, tol, precision, relax)
    if refined.bound <= tol:
        return refined
    afresh = _by_elimination(problem, refined.choice.copy(), tol, relax)
    return refined if afresh is None or refined.bound < afresh.bound else afresh


def _by_elimination(problem: Problem, choice: Indices, tol: float, relax: bool) -> Enclosure | None:
    """For a best choice whose episodes are too long for refinement; otherwise None."""
    values = problem.zero_values()
    done = optimise(problem, choice, values, 0.0)
    system = PolicySystem.of(problem, choice)
    system.solve(np.ones(len(system.order)), 0.1)
    if not system.is_ill_conditioned:
        return None
    values[:], below = accurate_values(problem, choice)
    if not np.isfinite(values).all():
        return Enclosure(values, np.inf, choice, done)
    above = bound = float(below.max())
    if np.count_nonzero(problem.permitted) > len(problem.states):
        headroom = problem.value_limit - values[: problem.n_states]
        above = excess(remainder(problem, values), headroom, choice, 0.0, tol)
        if relax and bound <= tol < above:
            above = min(above, _excess_by_relaxing(problem, values, tol))
    return Enclosure(values, max(above, bound) * SAFETY, choice, done)


def accurate_values(problem: Problem, choice: Indices) -> tuple[Floats, Floats]:
    """The values of a choice by elimination, and a bound on the error of each."""
    system, values, errors = PolicySystem.of(problem, choice), problem.zero_values(), problem.zero_values()
    pairs = choice[system.order]
    solved = system.solve_accurately(problem.rows.reward[pairs])
    spread = system.solve_accurately(np.broadcast_to(problem.reward_error, problem.rows.reward.shape)[pairs])
    if solved is None or spread is None or np.isnan(solved[0]).any():
        values[system.order], errors[system.order] = (
            system.solve_cut_short(problem.rows.reward[pairs]),
            np.inf,
        )
    else:
        values[system.order] = solved[0]
        errors[system.order] = np.nan_to_num(solved[1] + spread[0] + spread[1], nan=np.inf, posinf=np.inf)
    return values, errors


def _refine(
    problem: Problem, values: Floats, choice: Indices, tol: float, precision: float, relax: bool
) -> Enclosure:
    best = Enclosure(values, np.inf, choice)
    exact_rounds = done = 0
    while True:
        # The correction is kept apart until the end, since adding it to the values would round it away.
        error, correction, choice = remainder(problem, values), problem.zero_values(), choice.copy()
        done += optimise(error.with_step_charge(precision), choice, correction, precision)
        rest = remainder(error, correction)
        values = values + correction
        below = shortfall(rest, choice, precision)
        above = excess(rest, problem.value_limit - values[: problem.n_states], choice, precision, tol)
        if relax and below <= tol < above / 100:
            above, relax = min(above, _excess_by_relaxing(problem, values, tol)), False
        bound = (max(above, below) + 4 * ROUNDING * largest(values)) * SAFETY
        exact_rounds += precision == 0
        stalled = exact_rounds > 1 and not bound < best.bound / 2
        if bound <= best.bound:
            best = Enclosure(values, bound, choice)
        if best.bound <= tol or stalled:
            return best._replace(rounds=done)
        precision *= tol / bound / 4
        if not precision >= ROUNDING**2 + 1e-3 * ROUNDING * largest(values):
            precision = 0.0


def enclose_from(problem: Problem, values: Floats, tol: float, *, relax: bool = True) -> Enclosure:
    """`enclose`, starting from the greedy choice."""
    greedy = ResidualBounds(problem).greedy_choice(values, ONE_THREAD)
    return enclose(problem, values.copy(), greedy, tol, relax=relax)


def _excess_by_relaxing(problem: Problem, values: Floats, tol: float) -> float:
    if (easier := problem.relaxed(values)) is None:
        return np.inf
    upper = enclose_from(easier, values, tol / 2, relax=False)
    return float((upper.values - values).max()) * SAFETY + upper.bound


def distance_to_policy(problem: Problem, values: Floats, choice: Indices, tol: float) -> float:
    """A bound on how far `values` are from those of a choice, over states that the choice never leaves."""
    if not len(problem.states):
        return 0.0
    chain = problem.following(problem.taken(choice))
    if len(chain.improper_states(chain.first_choice())):
        return np.inf
    own = chain.zero_values()
    own[chain.states] = values[chain.states]
    bound = ResidualBounds(chain).prove(own, ONE_THREAD).bound
    if bound <= tol:
        return bound
    exact = enclose(chain, own.copy(), chain.first_choice(), tol / 8)
    return min(bound, largest(own - exact.values) * SAFETY + exact.bound)
