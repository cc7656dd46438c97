"""One step of lookahead, and the conversions between a user's arrays and a planner's."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.bellman import fill_q_values, sweep
from gym_dp.engine.problem import Problem
from gym_dp.model.mdp import MDP
from gym_dp.model.values import Values, read_values
from gym_dp.numerics.arrays import Floats, Indices, Integers


def pair_values(mdp: MDP, values: Floats) -> Floats:
    """The one-step lookahead for each pair, on values in the planners' form."""
    by_pair = mdp.rows.reward.copy()
    if mdp.gamma > 0:  # Otherwise 0 × -inf would be NaN.
        fill_q_values(mdp.rows, mdp.gamma, values, by_pair)
    return by_pair


def greedy_choice(problem: Problem, values: Floats, tol: float) -> Indices:
    rows, choice, best = problem.rows, problem.first_choice(), np.zeros(problem.n_states)
    if problem.gamma == 0:
        values = problem.zero_values()
    with np.errstate(invalid="ignore"):
        sweep(rows, problem.gamma, problem.states, values, best, choice)
    problem.break_ties(choice, values, best, tol)
    return choice


def actions_of(mdp: MDP, choice: Indices) -> Integers:
    """A choice as action numbers; 0 for a state that has no action."""
    first = mdp.rows.first_pair
    if not len(mdp.pair_action):
        return np.zeros(mdp.n_states, np.int64)
    return np.multiply(mdp.pair_action.take(choice, mode="clip"), first[1:] > first[:-1], dtype=np.int64)


def padded_values(mdp: MDP, values: Values, name: str) -> Floats:
    """A checked copy of the user's values, in the planners' form. Terminal states are worth 0."""
    padded = np.zeros(2 * mdp.n_states)
    np.copyto(padded[: mdp.n_states], read_values(mdp, values, name), where=~mdp.terminal)
    return padded
