"""Gridworlds and racetracks."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from gym_dp.model.layout import Cell, GridLayout, TrackLayout
from gym_dp.model.rows import Flags
from gym_dp.view.pictures import style
from gym_dp.view.pictures.shapes import CROSS, MOST_BEACONS, STAR, arrows
from gym_dp.view.pictures.style import css
from gym_dp.view.plots.board import Board
from gym_dp.view.plots.paper import Key, Picture, fitting_size, set_title, write

SIDE_FOR_SIGNS = 6.5
MOST_MOVES = 500
MOST_PATHS = 8


class MapPicture(Picture):
    @property
    def layout(self) -> Any:
        return self.scene.mdp.layout

    def size(self) -> tuple[float, float]:
        rows, columns = self.layout.cells.shape
        side = min(0.95, 10 / columns, 7.5 / rows)
        return max(3.6, side * columns + (1.0 if side < 0.5 else 0.2)), max(1.8, side * rows + 0.7)

    def paint(
        self, ax: Axes, cells: NDArray[Any], numbers: NDArray[Any], limits: tuple[float, float]
    ) -> tuple[Board, Flags]:
        """The board, and which of its cells are coloured by their number."""
        colours = style.shade(numbers, *limits, self.scene.ramp)
        if not self.has_numbers:
            colours[np.isfinite(numbers)] = style.FLOOR
        for kind, colour in style.CELL_COLOURS.items():
            colours[cells == kind] = colour
        plain = ~np.isin(cells, list(style.CELL_COLOURS))
        return Board(ax, colours, plain & np.isnan(numbers)), plain

    def key(self, ax: Axes, name: str, limits: tuple[float, float], numbers: NDArray[Any]) -> list[Key]:
        name += "\n(hatched: not visited)" * self.scene.has_blanks
        return [Key(ax, name, limits, self.scene.ramp, numbers)] * self.has_numbers


class GridPicture(MapPicture):
    layout: GridLayout

    def draw(self, ax: Axes, title: str) -> list[Key]:
        cells = style.as_drawn(self.layout.cells, self.layout.rewards)
        numbers, limits = self.numbers.reshape(cells.shape), self.limits or self.scene.range
        board, plain = self.paint(ax, cells, numbers, limits)
        set_title(ax, title)
        numbers = np.where(plain, numbers, np.nan)
        size, width = (0.27, 0.58) if self.has_actions else (0.34, 0.82)
        numbered = self.has_numbers and board.number(numbers, size, width)
        if not numbered:
            board.mark_hopeless(numbers)
        if board.side < SIDE_FOR_SIGNS:
            _draw_beacons(ax, cells)
        else:
            self._draw_signs(board, cells)
            if self.has_actions:
                self._draw_arrows(board, plain & (cells != Cell.JUMP), numbered)
        if board.is_legible(0.5) and (windy := np.flatnonzero(self.layout.wind)).size:
            pushes = [self.layout.wind[column] for column in windy]
            ax.set_xticks(windy, [f"{'↑' if push > 0 else '↓'}{abs(push)}" for push in pushes])
            ax.tick_params(length=0, labelcolor=css(style.ACCENT), labelsize=min(11, board.side / 2))
        return [] if numbered else self.key(ax, self.quantity, limits, numbers)

    def _draw_arrows(self, board: Board, wanted: Flags, numbered: bool) -> None:
        chosen = self.scene.chosen(np.arange(wanted.size))
        for actions in np.unique(chosen[wanted.ravel()], axis=0):
            alike = wanted & (chosen == actions).all(axis=1).reshape(wanted.shape)
            if shape := arrows(self.layout.moves, tuple(actions.tolist()), numbered):
                board.stamp(alike, shape, 0.5, name="arrows")

    def _draw_signs(self, board: Board, cells: NDArray[Any]) -> None:
        rewards = np.full(cells.shape, np.nan) if self.layout.rewards is None else self.layout.rewards
        ends = np.isin(cells, (Cell.TERMINAL, Cell.EXIT, Cell.CLIFF, Cell.HOLE))
        paying = ends & ~np.isnan(rewards)
        texts = list(map(style.signed, rewards[paying]))
        paying &= board.is_legible(size := fitting_size(texts, 0.24, 0.85, bold=True))
        for (row, column), text in zip(np.argwhere(paying).tolist(), texts, strict=False):
            ink = style.ink_on(board.colours[row, column])
            write(board.ax, column, row + 0.26, text, size, ink, weight="bold")
        goals = np.isin(cells, (Cell.TERMINAL, Cell.EXIT))
        for name, shape, wanted in ("goals", STAR, goals), ("traps", CROSS, ends & ~goals):
            board.stamp(wanted & paying, shape, 0.22, 0.14, name)
            board.stamp(wanted & ~paying, shape, 0.3 if board.side > 20 else 0.42, name=name)
        for row, column in np.argwhere(cells == Cell.START).tolist():
            board.frame(row, column, style.INK, "S")
        for row, column in np.argwhere(cells == Cell.PENALTY).tolist():
            reward = rewards[row, column]
            board.frame(row, column, style.ACCENT if reward > 0 else style.TRAP, style.signed(reward))
        for letter, (source, target) in zip("ABCDEFGHIJKLMNOPQR", self.layout.jumps, strict=False):
            reward = style.signed(rewards.flat[source])
            for state, tags in (source, (letter, reward)), (target, (f"{letter}′",)):
                row, column = divmod(state, cells.shape[1])
                board.frame(row, column, style.ACCENT, *tags)


class TrackPicture(MapPicture):
    """A cell shows its best value over all velocities, and the policy its likeliest drive from each start."""

    layout: TrackLayout

    def draw(self, ax: Axes, title: str) -> list[Key]:
        cells, cars = self.layout.cells, self.layout.cars
        numbers, limits = self.scene.track_numbers, self.limits or self.scene.range
        board, plain = self.paint(ax, cells, numbers, limits)
        set_title(ax, title)
        if board.side < SIDE_FOR_SIGNS / 2:
            _draw_beacons(ax, cells)
        else:
            board.stamp(cells == Cell.TERMINAL, STAR, 0.42, name="goals")
            board.mark_hopeless(np.where(plain, numbers, np.nan))
            for row, column in np.argwhere(cells == Cell.START).tolist():
                board.frame(row, column, style.INK, "S")
        if self.has_actions:
            at_rest = np.flatnonzero((cars[:, 0] >= 0) & ~np.isnan(self.numbers) & ~cars[:, 2:].any(axis=1))
            starts = at_rest[cells[cars[at_rest, 1], cars[at_rest, 0]] == Cell.START]
            for start in starts[:: 1 + len(starts) // MOST_PATHS].tolist():
                size = min(5, max(2, board.side / 3))
                ax.plot(*self._drive(start).T, "o-", color=css(style.AGENT), markersize=size, linewidth=1.2)
        name = "backups, all velocities" if self.show == "backups" else "value at the best velocity"
        return self.key(ax, name, limits, numbers)

    def _drive(self, state: int) -> NDArray[Any]:
        cars, path = self.layout.cars, list[int]()
        while cars[state, 0] >= 0 and state not in path and len(path) < MOST_MOVES:
            path.append(state)
            if not (chosen := self.scene.chosen(np.array([state]))[0]).any():
                break
            own = self.scene.policy
            action = chosen.argmax() if own is None else own[state] if own.ndim == 1 else own[state].argmax()
            state = max(self.scene.mdp.outcomes(state, int(action)))[1]
        points, finish = cars[path, :2], np.argwhere(self.layout.cells == Cell.TERMINAL)[:, ::-1]
        if self.scene.mdp.terminal[state] and len(finish):
            points = np.vstack([points, finish[np.hypot(*(finish - points[-1]).T).argmin()]])
        return np.asarray(points)


def _draw_beacons(ax: Axes, cells: NDArray[Any]) -> None:
    """Starts and goals that would otherwise be specks."""
    marks = ("$S$", style.PAPER, [Cell.START]), ("*", style.GOAL, [Cell.TERMINAL, Cell.EXIT])
    for marker, colour, kinds in marks:
        rows, columns = np.nonzero(np.isin(cells, kinds))
        if len(rows) <= MOST_BEACONS:
            ink: dict[str, Any] = {"clip_on": False, "zorder": 4, "color": css(style.INK), "linestyle": ""}
            ax.plot(columns, rows, marker="o", markersize=12, markerfacecolor=css(colour), **ink)
            ax.plot(columns, rows, marker=marker, markersize=8, markeredgewidth=0.3, **ink)
