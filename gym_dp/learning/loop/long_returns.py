"""Predicting returns that are very long: playing them out, and saying so where that was not enough.

An estimate reaches only so far beyond the end of an episode as earlier episodes have carried it. Where
returns are many episodes long, the values creep towards the truth for longer than a run lasts.
"""

from __future__ import annotations

import warnings

import gymnasium as gym
import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.adapters.truncation import limit_with
from gym_dp.learning.loop.learner import ENDINGS, EPISODE, Learner
from gym_dp.model.mdp import MDP
from gym_dp.model.policies import pair_weights, uniform_weights
from gym_dp.numerics.arrays import Floats
from gym_dp.simulation.endings import fates

LONGEST_WHOLE_EPISODE = 20_000
NEGLIGIBLE_SHARE = 0.01
LARGEST_ERROR = 0.05
FEWEST_RETURNS = 100
STANDARD_ERRORS = 4


def _cuts_returns(gamma: float, limit: int) -> bool:
    return gamma**limit > NEGLIGIBLE_SHARE


def limit_for_whole_episodes(source: Source, mdp: MDP, policy: Floats, limit: int) -> int:
    """A longer limit for a policy that is sure to end, in place of one that the user did not choose."""
    is_chosen = isinstance(source, gym.Env) and not getattr(source.unwrapped, "has_default_limit", True)
    if is_chosen or limit >= LONGEST_WHOLE_EPISODE or not _cuts_returns(mdp.gamma, limit):
        return limit
    idle, endless = fates(mdp, pair_weights(mdp, policy) if len(policy) else uniform_weights(mdp))
    may_go_on = ((idle | endless) & ~mdp.terminal).any()
    return limit if may_go_on else limit_with(source, LONGEST_WHOLE_EPISODE) or limit


def warn_if_unsettled(method: str, learner: Learner, start: Floats, halfway: Floats, values: Floats) -> None:
    """`halfway` are the values in the middle of the run."""
    reason = (
        _start_not_reached(learner, start)
        or _still_moving(learner, halfway, values)
        or _contradicted_by_returns(learner, float(start @ values))
    )
    if reason:
        warnings.warn(f"{method} has not settled: {reason}", stacklevel=5)


def _start_not_reached(learner: Learner, start: Floats) -> str | None:
    """Off-policy, a return counts only if the target might have taken every action of it."""
    if not len(learner.target) or learner.now[EPISODE] < FEWEST_RETURNS:
        return None
    if start @ (learner.updates[:, 0] == 0) <= 0.5:
        return None
    return (
        "from most of its starts, behavior never played an episode that the policy might have played. "
        "Give it a behavior that is closer to the policy"
    )


def _still_moving(learner: Learner, halfway: Floats, values: Floats) -> str | None:
    episodes, endings = learner.now[EPISODE], learner.now[ENDINGS]
    if 2 * endings >= episodes or not _cuts_returns(learner.gamma, int(learner.lengths.max())):
        return None
    weights = learner.updates.sum(axis=1)
    size, drift = weights @ np.abs(values), abs(weights @ (values - halfway))
    if drift > LARGEST_ERROR * size:
        sign = f"its values moved by {drift / max(size, drift):.0%} in the second half of the run"
    elif learner.gamma == 1 and not endings and learner.returns.any():
        sign = "without a discount, a return is known only once an episode ends"
    else:
        return None
    return (
        f"{episodes - endings:,} of {episodes:,} episodes were truncated, and {sign}. "
        "Give it a larger max_steps, more episodes or a smaller gamma"
    )


def _contradicted_by_returns(learner: Learner, start_value: float) -> str | None:
    """Without a discount, whole episodes of the policy itself are a second estimate of the start value."""
    returns = learner.returns[: learner.now[EPISODE]]
    are_whole = learner.now[ENDINGS] >= (1 - NEGLIGIBLE_SHARE) * len(returns)
    if learner.gamma < 1 or len(learner.target) or len(returns) < FEWEST_RETURNS or not are_whole:
        return None
    mean, error = returns.mean(), returns.std() / np.sqrt(len(returns))
    if abs(start_value - mean) <= max(LARGEST_ERROR * np.abs(returns).mean(), STANDARD_ERRORS * error):
        return None
    return (
        f"its start value is {start_value:.5g}, but its episodes earned {mean:.5g} ± {error:.2g} on average. "
        "Give it more episodes, or let it look further ahead, as td_prediction does with n=10 or lam="
    )
