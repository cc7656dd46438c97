"""Changing the map and its rules while they are on show."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gym_dp.envs.grid.description import BRUSHES, Grid
from gym_dp.envs.tabular import TabularEnv
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell
from gym_dp.view.window.playback.background import Latest
from gym_dp.view.window.playback.files import unused_file
from gym_dp.view.window.playback.subject import Subject

GAMMAS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 1.0)
SLIPS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
STEP_REWARDS = (-10, -5, -2, -1, -0.5, -0.4, -0.2, -0.1, -0.04, -0.02, -0.01, 0, 0.01, 0.1, 1)
CELL_REWARDS = (-100, -50, -20, -10, -5, -2, -1, 0, 1, 2, 5, 10, 20, 50, 100)
MOST_UNDOS = 30


class Draft(NamedTuple):
    grid: Grid | None
    gamma: float


class Editor:
    """An edit shows in `draft` at once, and is solved in the background, in an environment of its own."""

    def __init__(self, subject: Subject) -> None:
        grid = getattr(subject.env.unwrapped, "grid", None)
        self.draft = Draft(grid if isinstance(grid, Grid) and subject.plannable else None, subject.gamma)
        self.brush: str | None = None
        self.work: Latest[tuple[Draft, Subject]] = Latest()
        self._original, self._first = subject, self.draft
        self._accepted = self.draft
        self._earlier: list[Draft] = []
        self._stroke = "floor"
        self._edited_at = 0.0

    @property
    def is_slow(self) -> bool:
        """Whether the plan lags far enough behind an edit for the user to wonder."""
        return self.work.busy and time.monotonic() - self._edited_at > 0.3

    def begin_stroke(self, row: int, column: int) -> None:
        """A stroke that starts on a cell of the brush's own kind erases."""
        assert self.draft.grid is not None and self.brush is not None
        self._stroke = "floor" if self.draft.grid.cells[row, column] == BRUSHES[self.brush] else self.brush
        self._remember()
        self.paint([(row, column)])

    def paint(self, cells: list[tuple[int, int]]) -> None:
        grid = self.draft.grid
        assert grid is not None
        for row, column in cells:
            if grid.cells[row, column] != BRUSHES[self._stroke]:
                grid = grid.with_cell(row, column, self._stroke)
        self._propose(self.draft._replace(grid=grid))

    def change_gamma(self, direction: int) -> None:
        self._remember()
        self._propose(self.draft._replace(gamma=next_in(GAMMAS, self.draft.gamma, direction)))

    def change_slip(self, direction: int) -> None:
        grid = self.draft.grid
        assert grid is not None
        self._remember()
        self._propose(self.draft._replace(grid=grid.with_slip(next_in(SLIPS, grid.slip, direction))))

    def change_step_reward(self, direction: int) -> None:
        grid = self.draft.grid
        assert grid is not None
        self._remember()
        reward = next_in(STEP_REWARDS, grid.step_reward, direction)
        self._propose(self.draft._replace(grid=replace(grid, step_reward=reward)))

    def cell_reward(self, state: int | None) -> float | None:
        """What a cell pays. None for a wall or the start, which can have no reward of their own."""
        grid = self.draft.grid
        if grid is None or state is None or grid.cells.flat[state] in (Cell.WALL, Cell.START):
            return None
        own = np.nan if grid.rewards is None else float(grid.rewards.flat[state])
        return grid.step_reward if np.isnan(own) else own

    def change_cell_reward(self, state: int, direction: int) -> None:
        """Floor with a reward of its own is framed like a penalty, until it pays the step's reward again."""
        grid, present = self.draft.grid, self.cell_reward(state)
        assert grid is not None and present is not None
        cells = grid.cells.copy()
        rewards = np.full(cells.shape, np.nan) if grid.rewards is None else grid.rewards.copy()
        rewards.flat[state] = reward = next_in((*CELL_REWARDS, grid.step_reward), present, direction)
        if cells.flat[state] in (Cell.FLOOR, Cell.PENALTY):
            plain = reward == grid.step_reward
            cells.flat[state], rewards.flat[state] = (Cell.FLOOR, np.nan) if plain else (Cell.PENALTY, reward)
        self._remember()
        self._propose(self.draft._replace(grid=replace(grid, cells=cells, rewards=rewards)))

    def undo(self) -> None:
        while self._earlier and self._earlier[-1] == self.draft:
            self._earlier.pop()
        if self._earlier:
            self._propose(self._earlier.pop())

    def save(self) -> Path:
        assert self.draft.grid is not None
        text = self.draft.grid.with_gamma(self.draft.gamma).to_text()
        with unused_file("map", ".txt") as path:
            path.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
        return path

    def poll(self, wait: bool = False) -> Subject | None:
        """The edited model with its optimal policy, when ready. An edit with no solution is taken back."""
        if (finished := self.work.poll(wait)) is None:
            return None
        try:
            self._accepted, subject = finished.result()
        except ModelError:
            if self.work.busy:  # A later edit may mend it.
                return None
            self.draft = self._accepted
            raise
        return subject

    def _remember(self) -> None:
        self._earlier = [*self._earlier[1 - MOST_UNDOS :], self.draft]

    def _propose(self, draft: Draft) -> None:
        if draft != self.draft:
            self.draft, self._edited_at = draft, time.monotonic()
            self.work.ask(lambda: (draft, self._rebuilt(draft).solved(progress=False)))

    def _rebuilt(self, draft: Draft) -> Subject:
        subject = self._original
        if draft.grid is not None and draft.grid is not self._first.grid:
            mdp = draft.grid.to_mdp()
            subject = replace(subject, env=TabularEnv(mdp), mdp=mdp)
        return subject.at_gamma(draft.gamma)


def next_in(choices: tuple[float, ...], present: float, direction: int) -> float:
    """The nearest choice above or below; the present value if there is none."""
    beyond = [choice for choice in choices if (choice - present) * direction > 0]
    return min(beyond, key=lambda choice: abs(choice - present), default=present)
