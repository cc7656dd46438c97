"""Any model as a Gymnasium environment."""

from __future__ import annotations

import operator
import sys
from bisect import bisect_right
from typing import Any, Literal, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from gym_dp.adapters.from_env import Source, as_mdp
from gym_dp.adapters.truncation import stated_limit
from gym_dp.envs.make_limit import limit_asked_of_make
from gym_dp.model.limits import checked_count, default_step_limit
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import state_of
from gym_dp.model.sampling import sample_start, sampler_of, step_table
from gym_dp.model.table_view import TableView
from gym_dp.numerics.arrays import Floats

MaxSteps: TypeAlias = int | Literal["auto"] | None
Move: TypeAlias = tuple[list[float], list[tuple[int, float, bool]]]

# `step` keeps the moves it has made as Python lists, and starts afresh when they hold this many outcomes.
MOST_OUTCOMES_KEPT = 500_000


class TabularEnv(gym.Env[Any, Any]):
    """Steps through a model. Observations and actions are the numbers of its states and actions.

    `mdp` is a model, a P table or an environment that has one. `render_mode` is "human", "rgb_array",
    "ansi" or None.

    An illegal action acts as the nearest legal one; `info["action_mask"]` marks those that are legal.
    An episode is truncated after `max_steps`: by default 200 for a task that never ends, and otherwise
    ten per state, but at least 1000. `None` turns that off, and `gym.make`'s `max_episode_steps` replaces the
    default. `reset(options={"state": s})` starts in the state with that number, or with that label if it is
    no whole number; on a grid, (row, column) will do.

    >>> env = TabularEnv({0: {0: [(1.0, 1, 5.0, True)]}, 1: {}})
    >>> env.reset(seed=0)[0], env.step(0)[:4]
    (0, (1, 5.0, True, False))
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012
    _spec: EnvSpec | None = None

    def __init__(self, mdp: Source, *, max_steps: MaxSteps = "auto", render_mode: str | None = None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            modes = ", ".join(f'"{mode}"' for mode in self.metadata["render_modes"])
            raise ValueError(f"render_mode is {render_mode!r}, but must be {modes} or None")
        self.mdp = as_mdp(mdp)
        if self.mdp.action_numbering or getattr(self.mdp.observation_numbering, "form", None) == "number":
            raise ValueError(
                "this model's agents do not count states and actions from 0, as TabularEnv does; "
                "play them on the environment that the model was estimated from"
            )
        self._default_limit = None
        if isinstance(max_steps, str) and max_steps == "auto" and (max_steps := stated_limit(mdp)) is None:
            max_steps = self._default_limit = default_step_limit(self.mdp)
        self.max_steps = None if max_steps is None else checked_count("max_steps", max_steps)
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Discrete(self.mdp.n_states)
        self.action_space = gym.spaces.Discrete(self.mdp.n_actions)
        self.s: int | None = None
        """The current state, under the name that Gymnasium's toy_text uses."""
        self.last_action: int | None = None
        self._steps = 0
        self._renderer: Any = None
        self._forget_moves()

    @property
    def has_default_limit(self) -> bool:
        """Whether `max_steps` is only the default, which nobody has asked for."""
        return self.max_steps is not None and self.max_steps == self._default_limit

    def replace_default_limit(self, max_episode_steps: int) -> None:
        """Follow Gymnasium's `max_episode_steps`, in which -1 is no limit, unless `max_steps` was given."""
        limit = None if max_episode_steps == -1 else checked_count("max_episode_steps", max_episode_steps)
        if self.has_default_limit:
            self.max_steps, self._default_limit = limit, None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec
        if spec is not None and (asked := limit_asked_of_make(sys._getframe(1), spec.id)) is not None:
            self.replace_default_limit(asked)
            if self.max_steps is None and str(spec.entry_point).startswith("gym_dp."):
                spec.kwargs["max_steps"] = None  # So that the spec makes the same environment again.

    @property
    def P(self) -> TableView:
        return self.mdp.P

    @property
    def initial_state_distrib(self) -> Floats:
        """The probability of starting in each state, under the name that Gymnasium's toy_text uses."""
        return self.mdp.start

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        chosen = chosen_start(self.mdp, options)
        super().reset(seed=seed)
        draw = self.np_random.random()
        self.s = sample_start(sampler_of(self.mdp).starts, draw) if chosen is None else chosen
        self.last_action, self._steps = None, 0
        if self.render_mode == "human":
            self.render()
        return self.s, {"action_mask": self.action_mask(self.s)}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if type(action) is not int:
            action = self._checked(action)
        if self._moves_of is not self.mdp:
            self._forget_moves()
        edges, outcomes = self._moves.get((self.s, action)) or self._look_up(action)
        next_state, reward, terminated = outcomes[bisect_right(edges, self.np_random.random())]
        self.s, self.last_action = next_state, action
        self._steps += 1
        truncated = not terminated and self.max_steps is not None and self._steps >= self.max_steps
        if self.render_mode == "human":
            self.render()
        return next_state, reward, terminated, truncated, {"action_mask": self.action_mask(next_state)}

    def action_mask(self, state: int) -> NDArray[np.int8]:
        """1 for each action that the state allows."""
        if (mask := self._masks.get(state)) is None:
            mask = np.zeros(self.mdp.n_actions, np.int8)
            mask[self.mdp.legal_actions(state)] = 1
            if len(self._masks) * (len(mask) + 100) > 100 * MOST_OUTCOMES_KEPT:
                self._masks.clear()
            self._masks[state] = mask
        return mask.copy()

    def _checked(self, action: Any) -> int:
        try:
            if 0 <= (number := int(operator.index(action))) < self.mdp.n_actions:
                return number
        except TypeError:
            pass
        raise ValueError(f"there is no action {action!r}: they are 0 to {self.mdp.n_actions - 1}")

    def _look_up(self, action: int) -> Move:
        if self.s is None:
            raise gym.error.ResetNeeded("call env.reset() before env.step()")
        move = step_table(sampler_of(self.mdp), state_of(self.mdp, self.s), self._checked(action))
        if self._room <= 0:
            self._forget_moves()
        self._moves[self.s, action] = move
        self._room -= len(move[1]) + 2
        return move

    def _forget_moves(self) -> None:
        self._moves: dict[tuple[int | None, int], Move] = {}
        self._masks: dict[int, NDArray[np.int8]] = {}
        self._moves_of, self._room = self.mdp, MOST_OUTCOMES_KEPT

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self._renderer is None:
            from gym_dp.view import Renderer

            self._renderer = Renderer(self.mdp, self.render_mode, self.metadata["render_fps"])
        return self._renderer.render(self.s, self.last_action)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy opens its own window and looks up its own moves."""
        return self.__dict__ | {"_renderer": None, "_moves": {}, "_masks": {}}


def chosen_start(mdp: MDP, options: dict[str, Any] | None) -> int | None:
    """The state that the options of `reset` ask for, if any."""
    if unknown := [name for name in options or () if name != "state"]:
        raise ValueError(f'reset has no option {unknown[0]!r}; its only option is "state"')
    if not options:
        return None
    if isinstance(state := options["state"], tuple) and mdp.state_names.grid_width:
        return mdp.state_names.number(state)
    return state_of(mdp, state)
