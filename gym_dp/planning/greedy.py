"""Building blocks that return plain arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.implicit import ImplicitMDP
from gym_dp.model.mdp import MDP, checked_gamma
from gym_dp.model.policies import uniform_probabilities
from gym_dp.model.rows import Floats, Indices, Integers
from gym_dp.planning.bellman import fill_q_values, sweep
from gym_dp.planning.graph import make_progress, steer
from gym_dp.planning.problem import Problem, problem_of

LARGEST_GIVEN_VALUE = 1e250
"""Leaves room to subtract values and to multiply by an episode's length."""


def uniform_policy(source: Source) -> Floats:
    """(S, A): equal probability for each legal action.

    >>> import gymnasium as gym
    >>> uniform_policy(gym.make("RecyclingRobot-v0"))[0].tolist()
    [0.5, 0.5, 0.0]
    """
    return uniform_probabilities(as_mdp(source))


def q_values(source: Source, values: ArrayLike, *, gamma: float | None = None) -> Floats:
    """(S, A): the one-step lookahead on `values`, with `-inf` for illegal actions.

    >>> import gymnasium as gym
    >>> q_values(gym.make("RecyclingRobot-v0"), [10, 10])[0].tolist()
    [11.0, 10.0, -inf]
    """
    mdp = as_mdp(source)
    gamma = discount(mdp, gamma)
    by_pair = mdp.rows.reward.copy()
    checked = padded_values(mdp, values, "values")
    if gamma > 0:  # Otherwise 0 × -inf would be NaN.
        fill_q_values(mdp.rows, gamma, checked, by_pair)
    return mdp.by_state_and_action(by_pair, -np.inf, 0.0)


def greedy_policy(
    source: Source, values: ArrayLike, *, gamma: float | None = None, tol: float = 1e-6
) -> Integers:
    """(S,): the best action by one-step lookahead, the lowest number among equals.

    At gamma = 1, where those actions would never end the episode, it takes one within `tol` that does.

    >>> stay_or_leave = {0: {0: [(1.0, 0, 0.0, False)], 1: [(1.0, 0, 1.0, True)]}}
    >>> greedy_policy(stay_or_leave, [1.0]).tolist()
    [1]
    """
    mdp = as_mdp(source)
    problem = problem_of(mdp, discount(mdp, gamma))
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
        tied = problem.permitted & (by_pair >= (best - tol - 1e-14 * np.abs(best))[problem.pair_state])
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


def padded_values(mdp: MDP, values: ArrayLike, name: str) -> Floats:
    """A checked copy of the user's values, in the planners' form. Terminal states are worth 0."""
    given = np.asarray(getattr(values, "values", values) if hasattr(values, "policy") else values, np.float64)
    if given.shape not in ((), (mdp.n_states,)):
        raise ValueError(f"{name} has shape {given.shape}, but the model has {mdp.n_states} states")
    padded = np.zeros(2 * mdp.n_states)
    np.copyto(padded[: mdp.n_states], given, where=~mdp.terminal)
    if not (usable := (np.abs(padded) <= LARGEST_GIVEN_VALUE) | (padded == -np.inf)).all():
        state = int(np.argmin(usable))
        raise ValueError(
            f"{name} is {padded[state]} for state {mdp.state_names.show(state)}, "
            f"but must be -inf or at most {LARGEST_GIVEN_VALUE:g} in size"
        )
    return padded
