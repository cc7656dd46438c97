"""The exact cost of not acting optimally."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from gym_dp import planning
from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.analysis.outcomes import outcomes
from gym_dp.engine import uniform_policy
from gym_dp.engine.chain import Approximate, policy_values, reached_chain, reported
from gym_dp.engine.options import objectives_in
from gym_dp.engine.solution import Solution
from gym_dp.model.agents import Agent
from gym_dp.model.errors import PrecisionWarning
from gym_dp.model.matching import is_solution
from gym_dp.model.policies import pair_weights, read_policy
from gym_dp.numerics.arrays import Floats
from gym_dp.simulation.agents import payments_of

AVERAGE_TOL = 1e-9


def regret(
    source: Source,
    policy: Agent,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    criterion: str | None = None,
) -> float:
    """How much less the policy earns, or more it costs, from the start than an optimal one: exactly.

    The policy takes any form that `evaluate_policy` takes, such as a Stable-Baselines3 model. `gamma` is the
    solution's or the model's, unless it is given. Like `solve`, this ignores the environment's step limit
    unless it is passed as `horizon`. A policy that pays for ever has regret `inf`. With
    `criterion="average"`, the default for a solution of that kind, it is the loss per step in the long run.
    A policy that was planned with a temperature or with limits is judged by its rewards alone.

    >>> import gymnasium as gym
    >>> round(regret(gym.make("RecyclingRobot-v0"), lambda state: 1), 4)
    8.3486
    """
    if isinstance(policy, Solution) and policy.implicit and source is policy.mdp:
        raise ValueError(
            "regret needs the whole model, but this is only the explored part of an ImplicitMDP; "
            "dp.MDP.from_function lists the whole, if it is small enough"
        )
    if criterion is None and is_solution(policy) and gamma is None and horizon is None:
        criterion = policy.criterion
    if objectives_in({"criterion": criterion}):
        options: Any = {"criterion": criterion, "gamma": gamma, "tol": AVERAGE_TOL}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PrecisionWarning)
            best = planning.solve(source, horizon=horizon, **options)
        return loss(best, uniform_policy(source) if policy is None else read_policy(best.mdp, policy, source))
    if is_solution(policy):
        if policy.by_period:
            raise ValueError("regret judges a policy on one model, but this plan has a model for each period")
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
    values, errors = _earned(best, policy)
    gap = float(mdp.start[starts] @ difference(mdp.signed(best.values), values[: mdp.n_states])[starts])
    error = best.error_bound + float(mdp.start[starts] @ errors[starts])
    size = float(mdp.start[starts] @ np.abs(np.nan_to_num(best.values[starts], neginf=0.0, posinf=0.0)))
    if gap == np.inf:
        return gap
    if error <= 2 * best.tol + 1e-9 * size:
        return gap if gap > error else 0.0
    return reported("the regret", Approximate(gap, error))


def _earned(best: Solution, policy: np.ndarray) -> tuple[Floats, Floats]:
    """The policy's values as rewards, by the criterion of the best, and the error of each."""
    mdp = best.mdp.known().as_rewards()
    if best.criterion == "average":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PrecisionWarning)
            own = planning.evaluate_policy(mdp, policy, criterion="average", tol=AVERAGE_TOL, progress=False)
        return own.values, np.full(mdp.n_states, own.error_bound)
    weights = pair_weights(mdp, policy)
    return policy_values(mdp, reached_chain(mdp, weights), weights)


def difference(values: Floats, others: Floats) -> Floats:
    """`values - others`, and 0 where both are `-inf`: where all is lost, no policy is to blame."""
    return np.subtract(values, others, out=np.zeros(len(values)), where=values != others)
