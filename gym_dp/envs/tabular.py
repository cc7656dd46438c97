"""Any model as a Gymnasium environment."""

from __future__ import annotations

from typing import Any, Literal

import gymnasium as gym
import numpy as np

from gym_dp.model.from_env import Source, as_mdp
from gym_dp.model.table_view import TableView

MaxSteps = int | Literal["auto"] | None
CONTINUING_STEPS = 200


class TabularEnv(gym.Env[int, int]):
    """Steps through a model. Observations and actions are the numbers of its states and actions.

    An illegal action acts as the nearest legal one; `info["action_mask"]` marks those that are legal.
    An episode is truncated after `max_steps`: by default 200 for a task that never ends, and otherwise
    ten per state, but at least 1000. `None` turns that off.

    >>> env = TabularEnv({0: {0: [(1.0, 1, 5.0, True)]}, 1: {}})
    >>> env.reset(seed=0)[0], env.step(0)[:4]
    (0, (1, 5.0, True, False))
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, mdp: Source, *, max_steps: MaxSteps = "auto", render_mode: str | None = None) -> None:
        self.mdp = as_mdp(mdp)
        if max_steps == "auto":
            ends = self.mdp.rows.successor.max(initial=0) >= self.mdp.n_states
            max_steps = max(1000, 10 * self.mdp.n_states) if ends else CONTINUING_STEPS
        self.max_steps: int | None = max_steps
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Discrete(self.mdp.n_states)
        self.action_space = gym.spaces.Discrete(self.mdp.n_actions)
        self.s: int | None = None
        """The current state, under the name that Gymnasium's toy_text uses."""
        self.last_action: int | None = None
        self._steps = 0
        self._renderer: Any = None

    @property
    def P(self) -> TableView:
        return self.mdp.P

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.s = int(self.np_random.choice(self.mdp.n_states, p=self.mdp.start))
        self.last_action, self._steps = None, 0
        if self.render_mode == "human":
            self.render()
        return self.s, {"action_mask": self.mdp.legal[self.s].astype(np.int8)}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self.s is None:
            raise gym.error.ResetNeeded("call env.reset() before env.step()")
        if not self.action_space.contains(action):
            raise ValueError(f"there is no action {action!r}: they are 0 to {self.mdp.n_actions - 1}")
        draw = self.np_random.random()
        for probability, next_state, reward, terminated in self.P[self.s][int(action)]:  # noqa: B007
            if (draw := draw - probability) < 0:
                break
        self.s, self.last_action = next_state, int(action)
        self._steps += 1
        truncated = not terminated and self.max_steps is not None and self._steps >= self.max_steps
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": self.mdp.legal[next_state].astype(np.int8)}
        return next_state, reward, terminated, truncated, info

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
