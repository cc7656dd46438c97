"""Racetracks: a cell holds a state for each velocity, and shows the best of their values."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gym_dp.model.layout import Cell, TrackLayout
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import SIDE_FOR_SIGNS, map_board, markers_of
from gym_dp.view.pictures.pen import BoardPen, Pen
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.pictures.shapes import STAR

SIDE_FOR_NUMBERS = 44
MOST_MOVES = 500
MOST_DRIVES = 8


class TrackPicture:
    def __init__(self, mdp: Outline) -> None:
        assert isinstance(mdp.layout, TrackLayout)
        self.cells, self.cars = mdp.layout.cells, mdp.layout.cars
        self.markers = markers_of(self.cells)

    def draw(self, pen: BoardPen, scene: Scene) -> None:
        cells = self.cells[pen.part]
        board, _, numbers = map_board(pen, scene, cells)
        if pen.unit < SIDE_FOR_SIGNS / 2:
            board.draw_markers(self.markers)
            return
        board.stamp(cells == Cell.TERMINAL, STAR, 0.4, "goals")
        starts = cells == Cell.START
        for centre in board.centres(starts).tolist():
            board.frame(centre, style.INK)
        if scene.numbers is None or pen.unit < SIDE_FOR_NUMBERS or not board.number(numbers, 0.34, 0.8).size:
            board.mark_hopeless(np.where(starts, np.nan, numbers))
            board.label(starts, ["S"] * int(starts.sum()), 0.6, 0.9, bold=True)

    def draw_path(self, pen: Pen, points: Floats) -> None:
        """Where a car has been, with a dot at each stop but the last."""
        pen.line(points, style.AGENT, max(2 / pen.unit, 0.09))
        for point in points[:-1].tolist():
            pen.disc(point, max(2 / pen.unit, 0.16), style.AGENT)

    def likeliest_drives(self, scene: Scene) -> Iterator[Floats]:
        """The policy's paths from a few places on the start line."""
        cars = self.cars
        at_rest = np.flatnonzero((cars[:, 0] >= 0) & ~cars[:, 2:].any(axis=1))
        starts = at_rest[self.cells[cars[at_rest, 1], cars[at_rest, 0]] == Cell.START]
        for start in starts[:: 1 + len(starts) // MOST_DRIVES].tolist():
            yield self._drive(scene, start)

    def _drive(self, scene: Scene, state: int) -> Floats:
        path, own = list[int](), scene.policy
        while self.cars[state, 0] >= 0 and state not in path and len(path) < MOST_MOVES:
            path.append(state)
            if not isinstance(scene.mdp, MDP) or not (chosen := scene.chosen_in(state)):
                break
            action = chosen[0] if own is None else own[state] if own.ndim == 1 else own[state].argmax()
            state = max(scene.mdp.outcomes(state, int(action)))[1]
        points, finish = self.cars[path, :2], np.argwhere(self.cells == Cell.TERMINAL)[:, ::-1]
        if scene.mdp.terminal[state] and len(finish):
            points = np.vstack([points, finish[np.hypot(*(finish - points[-1]).T).argmin()]])
        return np.asarray(points, np.float64)
