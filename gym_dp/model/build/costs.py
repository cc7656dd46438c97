"""Models of costs. The store always holds rewards, so that planners and `step` need not know."""

from __future__ import annotations

from dataclasses import replace

from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP


def checked_minimize(minimize: object) -> bool:
    if minimize not in (True, False):
        raise ModelError(f"minimize is {minimize!r}, but must be True or False")
    return bool(minimize)


def as_costs_if(minimize: bool, mdp: MDP) -> MDP:
    """For a model that was built from the user's numbers as they stand."""
    return turned(mdp.as_rewards()) if checked_minimize(minimize) else mdp


def turned(mdp: MDP) -> MDP:
    """The model whose costs are this one's rewards, or the other way round."""
    paid, other = mdp.payments, mdp.other_rewards
    return replace(
        mdp,
        minimize=not mdp.minimize,
        rows=mdp.rows._replace(reward=0.0 - mdp.rows.reward),
        outcome_reward=0.0 - mdp.outcome_reward,
        payments=paid and paid._replace(action_reward=0.0 - paid.action_reward, reward=0.0 - paid.reward),
        other_rewards=None if other is None else 0.0 - other,
    )
