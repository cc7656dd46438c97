"""The exact cost of not acting optimally."""

from __future__ import annotations

import warnings

import numpy as np

from gym_dp import planning
from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.analysis.outcomes import outcomes, payments_of
from gym_dp.engine import uniform_policy
from gym_dp.engine.chain import Approximate, policy_values, reached_chain, reported
from gym_dp.engine.solution import Solution
from gym_dp.model.agents import Agent
from gym_dp.model.errors import PrecisionWarning
from gym_dp.model.matching import is_solution
from gym_dp.model.policies import pair_weights, read_policy
from gym_dp.numerics.arrays import Floats


def regret(source: Source, policy: Agent, *, gamma: float | None = None, horizon: int | None = None) -> float:
    """How much less the policy earns, or more it costs, from the start than an optimal one: exactly.

    The policy takes any form that `evaluate_policy` takes, such as a Stable-Baselines3 model. `gamma` is the
    solution's or the model's, unless it is given. Like `solve`, this ignores the environment's step limit
    unless it is passed as `horizon`. A policy that pays for ever has regret `inf`.

    >>> import gymnasium as gym
    >>> round(regret(gym.make("RecyclingRobot-v0"), lambda state: 1), 4)
    8.3486
    """
    if is_solution(policy):
        gamma = policy.gamma if gamma is None else gamma
        horizon = policy.horizon if horizon is None else horizon
    mdp = as_mdp(source).replace(gamma=gamma).as_rewards()
    if not (is_solution(policy) and policy.horizon):
        policy = uniform_policy(mdp) if policy is None else read_policy(mdp, policy, source)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PrecisionWarning)  # What counts is the precision of the gap.
        best = planning.solve(mdp, horizon=horizon, initial_values=payments_of(policy, mdp))
    if horizon is None:
        return loss(best, policy)
    gap = best.start_value - outcomes(mdp, policy, horizon=horizon, gamma=mdp.gamma).expected_return
    return gap if gap > 2 * best.error_bound else 0.0


def loss(best: Solution, policy: np.ndarray) -> float:
    """What a result of `read_policy` earns less than the best, or 0 if that is within rounding and `tol`."""
    mdp, starts = best.mdp.known(), np.flatnonzero(best.mdp.start)
    weights = pair_weights(mdp, policy)
    values, errors = policy_values(mdp, reached_chain(mdp, weights), weights)
    gap = float(mdp.start[starts] @ difference(mdp.signed(best.values), values[: mdp.n_states])[starts])
    error = best.error_bound + float(mdp.start[starts] @ errors[starts])
    size = float(mdp.start[starts] @ np.abs(np.nan_to_num(best.values[starts], neginf=0.0, posinf=0.0)))
    if gap == np.inf:
        return gap
    if error <= 2 * best.tol + 1e-9 * size:
        return gap if gap > error else 0.0
    return reported("the regret", Approximate(gap, error))


def difference(values: Floats, others: Floats) -> Floats:
    """`values - others`, and 0 where both are `-inf`: where all is lost, no policy is to blame."""
    return np.subtract(values, others, out=np.zeros(len(values)), where=values != others)
