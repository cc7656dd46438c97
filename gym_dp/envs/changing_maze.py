"""A maze whose walls move."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np

from gym_dp.adapters.changing import Change
from gym_dp.adapters.outline import as_observed
from gym_dp.envs.arguments import one_of, whole
from gym_dp.envs.grid import Grid, GridEnv
from gym_dp.envs.hooks import TWO_MODELS
from gym_dp.envs.map_source import Map
from gym_dp.envs.tabular import TabularEnv
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell
from gym_dp.model.outline import Outline

_MAZE = """
    step_reward: 0
    gamma: 0.95
    . . . . . . . . T+1
    . . . . . . . . .
    . . . . . . . . .
    {}
    . . . . . . . . .
    . . . S . . . . .
"""
_RIGHT, _LEFT, _BOTH = (_MAZE.format(" ".join(wall)) for wall in ("########.", ".########", ".#######."))
LAYOUTS = {"blocking": (_RIGHT, _LEFT, 1000), "shortcut": (_LEFT, _BOTH, 3000)}


class ChangingMazeEnv(gym.Env[Any, Any]):
    """`ChangingMaze-v0`: one gridworld, and later another (Sutton and Barto, examples 8.2 and 8.3).

    `layout` is "blocking", whose short way closes after 1000 steps, or "shortcut", where one opens after
    3000. `before` and `after` replace the maps, and `change_after` the number of steps. The walls move
    between episodes, so that nobody is walled in. The steps are counted from the last `reset` with a seed.
    `render_mode` and the `rules`, such as `slip` and `gamma`, are those of `DPGrid-v0`, for both maps.

    It has no `P`, since either map would be wrong for part of the time. Plan on `env.before` or `env.after`.

    >>> import gym_dp as dp
    >>> maze = gym.make("ChangingMaze-v0")
    >>> [len(dp.rollout(env, dp.solve(env)).actions) for env in (maze.before, maze.after)]
    [10, 16]
    """

    metadata = TabularEnv.metadata

    def __init__(
        self,
        *,
        layout: str = "blocking",
        before: Map | Grid | None = None,
        after: Map | Grid | None = None,
        change_after: int | None = None,
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        if "max_steps" in rules:
            raise TypeError(
                "a changing maze has no max_steps; give it to the learner, or max_episode_steps to gym.make"
            )
        rules |= {"max_steps": None, "render_mode": render_mode}
        first, second, steps = LAYOUTS[one_of("layout", layout, LAYOUTS)]
        self.before = GridEnv(map=first if before is None else before, **rules)
        self.after = GridEnv(map=second if after is None else after, **rules)
        steps = whole("change_after", steps if change_after is None else change_after, 0, 2**62)
        self.change = Change(self.before.mdp, self.after.mdp, steps, _common_outline(self.before, self.after))
        self.observation_space, self.action_space = self.before.observation_space, self.before.action_space
        self.render_mode = render_mode
        self.current = self.before
        """The gridworld of the episode under way."""
        self._steps = 0

    @property
    def P(self) -> NoReturn:
        raise AttributeError(TWO_MODELS)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._steps = 0
        due = self.before if self._steps < self.change.steps else self.after
        if due is not self.current:
            self.current.close()
        self.current, due.np_random = due, self.np_random
        return self._playing().reset(options=options)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self._steps += 1
        return self._playing().step(action)

    def render(self) -> Any:
        return self._playing().render()

    def _playing(self) -> GridEnv:
        """The current gridworld, in this one's render mode, which the viewer and copies change."""
        if self.current.render_mode != self.render_mode:
            self.current.close()
            self.current.render_mode = self.render_mode
        return self.current

    def close(self) -> None:
        self.current.close()


def _common_outline(before: GridEnv, after: GridEnv) -> Outline:
    """Its picture has what never changes, and marks the walls that move."""
    one, other = ((env.grid.cells.shape, env.grid.moves, env.grid.gamma) for env in (before, after))
    if one != other:
        raise ModelError(
            f"both maps need the same size, moves and gamma, but before has {one} and after {other}"
        )
    mdp, first, later = before.mdp, before.grid.cells, after.grid.cells
    cells = np.select(
        [first == later, first == Cell.WALL, later == Cell.WALL],
        [first, Cell.OPENING, Cell.CLOSING],
        Cell.FLOOR,
    )
    spaces = Outline(
        first_pair=mdp.first_pair,
        pair_action=mdp.pair_action,
        terminal=mdp.terminal & after.mdp.terminal,
        start=mdp.start,
        state_names=mdp.state_names,
        action_names=mdp.action_names,
        gamma=mdp.gamma,
        layout=replace(before.grid.layout, cells=cells.astype(np.uint8)),
    )
    return as_observed(spaces, mdp.legal & ~spaces.terminal[:, None], mdp.start)
