"""Between a model's numbers and what its environment shows and takes."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp.model.errors import ModelError
from gym_dp.model.labels import quoted
from gym_dp.model.outline import Outline


def state_of(mdp: Outline, observation: Any) -> int:
    """The state that an observation stands for. A whole number is the state's number."""
    if isinstance(observation, np.ndarray | np.generic) and observation.ndim == 0:
        observation = observation.item()
    whole = isinstance(observation, int | Integral)
    numbering = mdp.observation_numbering
    if numbering is not None and (numbering.form == "number" or not whole):
        return numbering.number(observation)
    # A grid shows numbers. A pair that a wrapper shows in their place may be (x, y) as well as (row, column).
    if not whole and mdp.state_names.grid_width is None:
        label = observation.tolist() if isinstance(observation, np.ndarray) else observation
        return mdp.state_names.number(tuple(label) if isinstance(label, list) else label)
    if not (whole and 0 <= observation < mdp.n_states):
        raise ModelError(f"there is no state {quoted(observation)}: they are 0 to {mdp.n_states - 1}")
    return int(observation)


def observation_of(mdp: Outline, state: int, source: object) -> Any:
    """What `source`, the origin of this model, shows in a state. A bare model shows the state's number."""
    if isinstance(source, gym.Env) and isinstance(source.observation_space, gym.spaces.Discrete):
        return state + int(source.observation_space.start)
    if mdp.observation_numbering is not None:
        return mdp.observation_numbering.element(state)
    return label_as_observed(mdp, state) if isinstance(source, gym.Env) else state


def label_as_observed(mdp: Outline, state: int) -> Any:
    """A state's label. A natural in Blackjack is a state of its own, but looks like any other soft 21."""
    label = mdp.state_names.label(state)
    if not isinstance(label, tuple):
        return label
    return tuple(1 if part == "natural" else part for part in label)


def action_for_step(mdp: Outline, action: int) -> Any:
    """What `env.step` takes for the action with this number."""
    return action if mdp.action_numbering is None else mdp.action_numbering.element(action)
