"""What a learner may take from a model, in place of asking the environment."""

from __future__ import annotations

import gymnasium as gym
import numpy as np

from gym_dp.adapters.changing import Change, change_of
from gym_dp.adapters.from_env import Source
from gym_dp.adapters.model_owner import stored_model
from gym_dp.adapters.outline import outline
from gym_dp.adapters.trust import Trust, author_of, trust_in
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags


def is_trusted(source: Source, mdp: Outline) -> bool:
    """Whether the source's outline is known to describe `reset` and `step` exactly."""
    return not isinstance(source, gym.Env) or (isinstance(mdp, MDP) and trust_in(source) is Trust.EXACT)


def trusted_change(source: Source) -> Change | None:
    """The two models of a changing environment, if nothing else has a say in its steps."""
    is_ours = all(
        author_of(source, name) == "gym_dp.envs.changing_maze.ChangingMazeEnv" for name in ("step", "reset")
    )
    return change_of(source) if is_ours and getattr(source, "render_mode", None) != "human" else None


def masks_of(source: Source, mdp: Outline) -> Flags:
    """The `action_mask` that a trusted source gives in each state. Taxi's is narrower than its model."""
    inner = source.unwrapped if isinstance(source, gym.Env) else None
    mask = getattr(inner, "action_mask", None)
    if mask is None or author_of(inner, "action_mask") == "gym_dp.envs.tabular.TabularEnv":
        return np.array(mdp.legal)
    return np.array([mask(state) for state in range(mdp.n_states)], bool)


def can_start_anywhere(source: Source) -> bool:
    """Whether the state in which an episode starts can be chosen."""
    if not isinstance(source, gym.Env) or stored_model(source.unwrapped) is not None:
        return True
    return bool(trusted_change(source)) or is_trusted(source, outline(source))
