"""Building blocks that return plain arrays."""

from __future__ import annotations

import numpy as np

from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP, checked_gamma
from gym_dp.model.policies import uniform_probabilities
from gym_dp.model.rows import Floats, Indices, Integers
from gym_dp.model.values import Values, read_values
from gym_dp.planning.bellman import fill_q_values, sweep, ties
from gym_dp.planning.graph import make_progress, steer
from gym_dp.planning.problem import Problem, problem_of


def uniform_policy(source: Source) -> Floats:
    """(S, A): equal probability for each legal action.

    >>> import gymnasium as gym
    >>> uniform_policy(gym.make("RecyclingRobot-v0"))[0].tolist()
    [0.5, 0.5, 0.0]
    """
    return uniform_probabilities(as_mdp(source))


def q_values(source: Source, values: Values, *, gamma: float | None = None) -> Floats:
    """(S, A): the one-step lookahead on `values`, with `-inf` for illegal actions.

    >>> import gymnasium as gym
    >>> q_values(gym.make("RecyclingRobot-v0"), [10, 10])[0].tolist()
    [11.0, 10.0, -inf]
    """
    mdp = as_mdp(source).replace(gamma=gamma)
    return mdp.by_state_and_action(pair_values(mdp, padded_values(mdp, values, "values")), -np.inf, 0.0)


def pair_values(mdp: MDP, values: Floats) -> Floats:
    """The one-step lookahead for each pair, on values in the planners' form."""
    by_pair = mdp.rows.reward.copy()
    if mdp.gamma > 0:  # Otherwise 0 × -inf would be NaN.
        fill_q_values(mdp.rows, mdp.gamma, values, by_pair)
    return by_pair


def greedy_policy(
    source: Source, values: Values, *, gamma: float | None = None, tol: float = 1e-6
) -> Integers:
    """(S,): the best action by one-step lookahead, the lowest number among equals.

    At gamma = 1, where those actions would never end the episode, it takes one within `tol` that does.

    >>> stay_or_leave = {0: {0: [(1.0, 0, 0.0, False)], 1: [(1.0, 0, 1.0, True)]}}
    >>> greedy_policy(stay_or_leave, [1.0]).tolist()
    [1]
    """
    mdp = as_mdp(source).replace(gamma=gamma)
    problem = problem_of(mdp)
    return actions_of(mdp, greedy_choice(problem, padded_values(mdp, values, "values"), tol))


def greedy_choice(problem: Problem, values: Floats, tol: float) -> Indices:
    rows, choice, best = problem.rows, problem.first_choice(), np.zeros(problem.n_states)
    if problem.gamma == 0:
        values = problem.zero_values()
    with np.errstate(invalid="ignore"):
        sweep(rows, problem.gamma, problem.states, values, best, choice)
    if problem.gamma == 1:
        by_pair = np.empty(len(rows.reward))
        fill_q_values(rows, 1.0, values, by_pair)
        tied = problem.permitted & ties(by_pair, best[problem.pair_state], tol)
        stuck = make_progress(problem, choice, tied)
        # What cannot end should at least get to where staying for ever is worth what the values claim.
        if len(resting := stuck[np.abs(best[stuck]) <= tol]):
            steer(problem, choice, stuck, tied, resting)
    return choice


def actions_of(mdp: MDP, choice: Indices) -> Integers:
    """A choice as action numbers; 0 for a state that has no action."""
    first = mdp.rows.first_pair
    if not len(mdp.pair_action):
        return np.zeros(mdp.n_states, np.int64)
    return np.multiply(mdp.pair_action.take(choice, mode="clip"), first[1:] > first[:-1], dtype=np.int64)


def discount(model: MDP | ImplicitMDP, gamma: float | None) -> float:
    return float(model.gamma) if gamma is None else checked_gamma(gamma)


def padded_values(mdp: MDP, values: Values, name: str) -> Floats:
    """A checked copy of the user's values, in the planners' form. Terminal states are worth 0."""
    padded = np.zeros(2 * mdp.n_states)
    np.copyto(padded[: mdp.n_states], read_values(mdp, values, name), where=~mdp.terminal)
    return padded
