"""What depends on the objective. Nothing outside this folder asks whether gamma is 1."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.criteria.discounted import DiscountedProblem
from gym_dp.engine.criteria.total.end_components import end_components
from gym_dp.engine.criteria.total.problem import TotalRewardProblem
from gym_dp.engine.problem import Problem, state_list
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Floats

LARGEST_REWARD = 1e200


def kind_of_problem(gamma: float) -> type[Problem]:
    return DiscountedProblem if gamma < 1 else TotalRewardProblem


def problem_of(mdp: MDP) -> Problem:
    problem = kind_of_problem(mdp.gamma)(mdp.rows, mdp.gamma, state_list(~mdp.terminal), _reward_errors(mdp))
    if (largest := problem.largest_reward) > LARGEST_REWARD:
        raise ModelError(
            f"a reward of size {largest:g} could overflow; keep rewards below {LARGEST_REWARD:g}"
        )
    return problem


def resting_pairs(problem: Problem, allowed: Flags) -> Flags:
    """The allowed pairs among which an undiscounted episode can go on for ever, for no reward."""
    free = allowed & problem.permitted & (problem.rows.reward == 0) & (problem.gamma == 1)
    return end_components(problem, free)[0] if free.any() else free


def _reward_errors(mdp: MDP) -> float | Floats:
    """Only pairs that both pay and charge have an error. On the others it would add up over every step."""
    if not (mdp.reward_error and len(mdp.outcome_reward)):
        return mdp.reward_error
    first, paid = mdp.rows.first_outcome[:-1], mdp.outcome_reward
    mixed = np.logical_or.reduceat(paid > 0, first) & np.logical_or.reduceat(paid < 0, first)
    return np.where(mixed, mdp.reward_error, 0.0)
