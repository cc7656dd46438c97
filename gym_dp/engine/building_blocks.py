"""Building blocks that return plain arrays."""

from __future__ import annotations

import numpy as np

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.engine.criteria import problem_of
from gym_dp.engine.greedy import actions_of, greedy_choice, padded_values, pair_values
from gym_dp.model.policies import uniform_probabilities
from gym_dp.model.values import Values
from gym_dp.numerics.arrays import Floats, Integers


def uniform_policy(source: Source) -> Floats:
    """(S, A): equal probability for each legal action.

    >>> import gymnasium as gym
    >>> uniform_policy(gym.make("RecyclingRobot-v0"))[0].tolist()
    [0.5, 0.5, 0.0]
    """
    return uniform_probabilities(as_mdp(source))


def q_values(source: Source, values: Values, *, gamma: float | None = None) -> Floats:
    """(S, A): the one-step lookahead on `values`, with `-inf` for illegal actions (`inf` among costs).

    >>> import gymnasium as gym
    >>> q_values(gym.make("RecyclingRobot-v0"), [10, 10])[0].tolist()
    [11.0, 10.0, -inf]
    """
    mdp = as_mdp(source).replace(gamma=gamma)
    by_pair = pair_values(mdp, padded_values(mdp, values, "values"))
    return mdp.signed(mdp.by_state_and_action(by_pair, -np.inf, 0.0))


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
