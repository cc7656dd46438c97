"""Learning about one policy from the episodes of another (Sutton and Barto, section 5.5)."""

from __future__ import annotations

import warnings

import numpy as np

from gym_dp.learning.loop.learner import EPISODE, Learner, shift, step_size
from gym_dp.learning.loop.long_returns import FEWEST_RETURNS
from gym_dp.learning.loop.visits import Visits
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.numerics.jit import helper

FEWEST_EFFECTIVE_RETURNS = 20


def check_coverage(mdp: Outline, learner: Learner, states: Flags) -> None:
    """In these states the behavior must take every action that the target might. In control that is any."""
    wanted = learner.target > 0 if len(learner.target) else learner.legal
    for state, action in np.argwhere(wanted & (learner.policy == 0) & states[:, None])[:1].tolist():
        raise ValueError(
            f"behavior never takes action {mdp.action_names.show(action)} in state "
            f"{mdp.state_names.show(state)}, so its episodes tell nothing of a policy that "
            f"{'does' if len(learner.target) else 'might'}. Give that action some probability, as "
            "dp.uniform_policy(env) does"
        )


def warn_if_few_returns(method: str, learner: Learner, visits: Visits, start: Floats) -> None:
    """Returns with ratios W tell as much as (ΣW)² / ΣW² equal ones, Kish's effective sample size."""
    sums, squares = visits.ratio_sums.T
    effective = float(start @ (sums**2 / np.maximum(squares, 1.0)))
    if learner.now[EPISODE] >= FEWEST_RETURNS and effective < FEWEST_EFFECTIVE_RETURNS:
        warnings.warn(
            f"{method} has not settled: behavior seldom kept to the greedy policy until the end of an "
            f"episode, so {learner.now[EPISODE]:,} episodes are worth about {effective:.0f} from each start, "
            "and the policy may be far from the best. Leave out behavior, or use dp.q_learning",
            stacklevel=5,
        )


@helper
def learn_from_ratio(
    learner: Learner, visits: Visits, state: int, column: int, earned: float, ratio: float, default: float
) -> None:
    """Learn from a return that the target policy is `ratio` times as likely to earn as the behavior."""
    visits.ratio_sums[state, 0] += ratio
    visits.ratio_sums[state, 1] += ratio * ratio
    if not visits.weighted:
        shift(learner, state, column, step_size(learner, state, column, default), ratio * earned)
    elif ratio > 0:
        # With α = 1/n this is the book's C ← C + W and its step W / C; with every ratio 1, the step is α.
        alpha = step_size(learner, state, column, default)
        mean = (1 - alpha) * visits.mean_ratios[state, column] + alpha * ratio
        visits.mean_ratios[state, column] = mean
        shift(learner, state, column, alpha * ratio / mean, earned)
