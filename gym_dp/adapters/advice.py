"""What to do with an environment that has no usable model, given its spaces."""

from __future__ import annotations

import gymnasium as gym
import numpy as np

from gym_dp.adapters.discretize import NO_BOUND
from gym_dp.adapters.wrappers import Env
from gym_dp.model.numbering import Numbering

MOST_PAIRS = 50_000_000
"""The size of the largest table that a learner makes."""
MOST_COMPONENTS_TO_BIN = 8
STATES_AFTER_BINNING = 10_000

FROM_FUNCTION = (
    "write its rules for the simulator's own state (a position and a direction, say) as functions for "
    "dp.MDP.from_function, which for a deterministic simulator can call its step: see "
    '"A simulator without P" in docs/other-environments.md'
)


def ways_from_experience(env: Env) -> str | None:
    """How to estimate a model of this environment or learn on it, as a clause. None if there is no way."""
    if not isinstance(env, gym.Env):
        return None
    observations, actions = (getattr(env, name, None) for name in ("observation_space", "action_space"))
    if observations is None or actions is None:
        return None
    needs = []
    if (n_actions := _count(actions)) is None or Numbering.of(actions).form == "nested":
        if not (isinstance(actions, gym.spaces.Box) and _is_bounded(actions) and actions.low.size <= 3):
            return None
        n_actions = 3**actions.low.size
        needs.append("put its actions into bins with env = gym.wrappers.DiscretizeAction(env, bins=3)")
    if (_count(observations) or MOST_PAIRS + 1) * n_actions > MOST_PAIRS:
        needs.append(_fewer_observations(observations))
    ways = "estimate a model with dp.estimate_model(env), or learn without one, as with dp.q_learning(env)"
    return f"{' and '.join(needs)}, and then {ways}" if needs else ways


def _fewer_observations(space: gym.Space[object]) -> str:
    if isinstance(space, gym.spaces.Box) and space.low.size <= MOST_COMPONENTS_TO_BIN:
        bins = min(round(STATES_AFTER_BINNING ** (1 / space.low.size)), 20)
        bounds = "" if _is_bounded(space) else ", low=..., high=..."
        return f"put its observations into bins with env = dp.Discretize(env, bins={bins}{bounds})"
    return (
        "reduce its observations, which do not fit a table, to a few whole numbers with "
        "env = gym.wrappers.TransformObservation(env, function, gym.spaces.MultiDiscrete(sizes))"
    )


def _count(space: gym.Space[object]) -> int | None:
    """How many elements a space has; None if a table cannot number them."""
    if isinstance(space, gym.spaces.Box) and space.low.size > 1000:  # An image, which is slow to count.
        return None
    try:
        count = Numbering.of(space).count
    except TypeError:
        return None
    return count if count <= MOST_PAIRS else None


def _is_bounded(space: gym.spaces.Box) -> bool:
    return bool((np.abs([space.low, space.high]) < NO_BOUND).all())
