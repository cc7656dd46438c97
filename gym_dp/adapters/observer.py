"""An environment seen in numbers, through `reset` and `step` alone."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from gym_dp.adapters.model_owner import stored_model
from gym_dp.adapters.wrappers import layers
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import action_for_step, state_of
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats


def pays_for(env: gym.Env[Any, Any], gamma: float) -> bool:
    """Whether `step` pays the rewards that belong to this discount. A racetrack's depend on having one."""
    mdp = stored_model(env.unwrapped)
    return mdp is None or mdp.replace(gamma=gamma).other_rewards is mdp.other_rewards


def check_discount(env: gym.Env[Any, Any], gamma: float) -> None:
    if not pays_for(env, gamma):
        raise ValueError(
            f"the rewards of {type(env.unwrapped).__name__} depend on whether there is a discount, and this "
            f"one was not made for gamma {gamma:g}; make it with gym.make(..., gamma={gamma:g}), or with "
            f"dp.TabularEnv(mdp.replace(gamma={gamma:g}))"
        )


class Observer:
    """Plays an environment by the numbers of its `outline`, and notes masks, starts and endings."""

    def __init__(self, env: gym.Env[Any, Any], outline: Outline, limit: int, seed: int | None) -> None:
        check_discount(env, outline.gamma)
        self.legal = np.array(outline.legal)
        """The latest `action_mask` of each state."""
        self.on_arrival: Callable[[int, Any], None] | None = None
        """Called with each state in which the agent may have to act, and its observation."""
        self.choose_start: Callable[[], int] | None = None
        """If set, it picks the state in which each episode starts. Only a `TabularEnv` can be told."""
        self._env, self._outline, self._limit, self._seed = env, outline, limit, seed
        self._starts = np.zeros(outline.n_states)
        self._ended_in, self.went_on_in = np.zeros((2, outline.n_states), bool)
        # Such a wrapper hands on a mask that speaks of the actions beneath it.
        self._reads_masks = not any(isinstance(layer, gym.ActionWrapper) for layer in layers(env))
        self._state = self._steps = 0

    @property
    def start(self) -> Floats:
        """How often each state began an episode, as a fraction."""
        total = self._starts.sum()
        return self._starts / total if total else self._outline.start

    @property
    def terminal(self) -> Flags:
        """The states that were only ever seen as the end of an episode."""
        return self._ended_in & ~self.went_on_in

    def reset(self) -> int:
        options = None if self.choose_start is None else {"state": self.choose_start()}
        observation, info = self._env.reset(seed=self._seed, options=options)
        self._seed, self._steps = None, 0
        self._arrive(observation, info)
        self._starts[self._state] += options is None
        return self._state

    def step(self, action: int) -> tuple[float, int, bool, bool]:
        """(reward, next_state, terminated, truncated)"""
        observation, given, terminated, truncated, info = self._env.step(
            action_for_step(self._outline, action)
        )
        if not math.isfinite(reward := float(given)):
            place = f"state {self._outline.state_names.show(self._state)}, action {action}"
            raise ValueError(f"the environment gave the reward {reward} for {place}, but it must be finite")
        self._steps += 1
        if not terminated:
            self._arrive(observation, info)
        elif not isinstance(self._outline, MDP) or isinstance(observation, int | np.integer):
            # Other final observations need not be states of the model: a hand that has gone bust is none.
            self._state = state_of(self._outline, observation)
            self._ended_in[self._state] = True
        return reward, self._state, bool(terminated), bool(truncated) or self._steps >= self._limit

    def _arrive(self, observation: Any, info: dict[str, Any]) -> None:
        state = self._state = state_of(self._outline, observation)
        self.went_on_in[state] = True
        if self._reads_masks and (mask := info.get("action_mask")) is not None:
            if np.shape(mask) != self.legal.shape[1:] or not np.count_nonzero(mask):
                raise ValueError(
                    f"the action_mask of state {self._outline.state_names.show(state)} is {mask!r:.80}, but "
                    f"must have {self._outline.n_actions} entries and allow some action"
                )
            self.legal[state] = mask
        if self.on_arrival is not None:
            self.on_arrival(state, observation)
