"""The exact cost of not acting optimally."""

from __future__ import annotations

import numpy as np

from gym_dp import planning
from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.rows import Floats
from gym_dp.planning.solution import Solution
from gym_dp.simulation.agents import Agent, horizon_of
from gym_dp.simulation.simulate import discount_for
from gym_dp.simulation.tabulate import made_legal, tabulate


def regret(source: Source, policy: Agent, *, gamma: float | None = None, horizon: int | None = None) -> float:
    """How much less the policy earns from the start than an optimal one: exactly, from the model.

    The policy is a `Solution`, an array, a function of the observation, or an object with `act` or
    `predict`, such as a Stable-Baselines3 model. An illegal action counts as the one that `step` takes for
    it. `gamma` is the solution's or the model's, unless it is given. Like `solve`, this ignores the
    environment's step limit unless it is passed as `horizon`. A policy that pays for ever has regret `inf`.

    >>> import gymnasium as gym
    >>> round(regret(gym.make("RecyclingRobot-v0").unwrapped.mdp.replace(start="high"), lambda state: 1), 4)
    8.3486
    """
    mdp = as_mdp(source)
    gamma = discount_for(policy, mdp, gamma)
    horizon = horizon_of(policy) if horizon is None else horizon
    if horizon_of(policy) is None:
        policy = made_legal(mdp, tabulate(policy, mdp, source))
    if horizon is None:
        return loss(planning.solve(mdp, gamma=gamma), planning.evaluate_policy(mdp, policy, gamma=gamma))
    best = planning.solve(mdp, gamma=gamma, horizon=horizon)
    gap = best.start_value - planning.outcomes(mdp, policy, horizon=horizon, gamma=gamma).expected_return
    return gap if gap > best.tol else 0.0


def loss(best: Solution, earned: Solution) -> float:
    """The gap between two start values, or 0 if it is within their error bounds."""
    starts = best.mdp.start > 0
    gap = float(best.mdp.start[starts] @ difference(best.values, earned.values)[starts])
    return gap if gap > best.error_bound + earned.error_bound else 0.0


def difference(values: Floats, others: Floats) -> Floats:
    """`values - others`, and 0 where both are `-inf`: where all is lost, no policy is to blame."""
    return np.subtract(values, others, out=np.zeros(len(values)), where=values != others)
