"""Gridworlds: a heat map with numbers, arrows and the cells' own signs."""

from __future__ import annotations

from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import Cell, GridLayout
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import SIDE_FOR_SIGNS, Board, Lettering, map_board, markers_of
from gym_dp.view.pictures.pen import BoardPen
from gym_dp.view.pictures.scene import Scale, Scene
from gym_dp.view.pictures.shapes import CROSS, STAR, arrows
from gym_dp.view.pictures.wedges import draw_wedges

SIDE_FOR_WEDGES = 26
SIGN_RISE = 0.14
"""How far a goal's star, or a trap's cross, moves up to make room for its reward."""


class Drawn(NamedTuple):
    """What there was room for."""

    lettering: Lettering
    wedges: Scale | None = None
    """The scale of the Q-values, if the cells were cut into a triangle for each."""


class GridPicture:
    def __init__(self, mdp: Outline) -> None:
        assert isinstance(mdp.layout, GridLayout)
        self.layout = mdp.layout.holding(mdp.n_states)
        self.cells = style.costly_ends_as_holes(self.layout.cells, self.layout.rewards)
        self.markers = markers_of(self.cells)
        self.wind = {
            column: f"{'↑' if push > 0 else '↓'}{abs(push)}"
            for column, push in enumerate(self.layout.wind)
            if push
        }
        """What to write under each windy column."""

    def draw(self, pen: BoardPen, scene: Scene) -> Drawn:
        cells = self.cells[pen.part]
        board, plain, numbers = map_board(pen, scene, cells)
        if pen.unit < SIDE_FOR_SIGNS:
            board.draw_markers(self.markers)
            return Drawn(Lettering())
        if scene.view == "q" and scene.values is not None and pen.unit >= SIDE_FOR_WEDGES:
            scale = draw_wedges(board, scene, self.layout.moves, ~np.isnan(numbers))
            self._draw_signs(board, cells, tags=False)
            return Drawn(Lettering(), scale)
        self._draw_signs(board, cells, tags=True)
        size, width = (0.27, 0.58) if scene.has_actions else (0.34, 0.82)
        lettering = Lettering() if scene.numbers is None else board.number(numbers, size, width)
        if not lettering.size:
            board.mark_hopeless(numbers)
        # Every move from a jump is the same jump.
        self._draw_arrows(board, scene, plain & (cells != Cell.JUMP), lettering.size > 0)
        return Drawn(lettering)

    def _draw_arrows(self, board: Board, scene: Scene, wanted: Flags, around_number: bool) -> None:
        states = board.states(wanted)
        row, action = scene.chosen(states)
        bits = np.zeros(wanted.shape, np.int64)
        bits[wanted] = np.bincount(row, 1 << action, len(states))
        for chosen in np.unique(bits).tolist():
            board.stamp(bits == chosen, arrows(self.layout.moves, chosen, around_number), 0.5, "arrows")

    def _draw_signs(self, board: Board, cells: NDArray[Any], tags: bool) -> None:
        everywhere = self.layout.rewards
        rewards = np.full(cells.shape, np.nan) if everywhere is None else everywhere[board.pen.part]
        goals, traps = np.isin(cells, (Cell.TERMINAL, Cell.EXIT)), np.isin(cells, (Cell.CLIFF, Cell.HOLE))
        priced = (goals | traps) & ~np.isnan(rewards)
        texts = list(map(style.signed, rewards[priced].tolist()))
        priced &= board.label(priced, texts, 0.24, 0.85, down=0.26, bold=True) > 0
        for name, shape, wanted in ("goals", STAR, goals), ("traps", CROSS, traps):
            board.stamp(wanted & priced, shape, 0.22, name, up=SIGN_RISE)
            board.stamp(wanted & ~priced, shape, 0.3 if board.pen.unit > 30 else 0.4, name)
        for centre in board.centres(cells == Cell.START).tolist():
            board.frame(centre, style.INK, "S" * tags)
        for kind, tag in (Cell.OPENING, "opens"), (Cell.CLOSING, "shuts"):
            for centre in board.centres(cells == kind).tolist():
                board.frame(centre, style.WALL, tag * tags)
        penalties = cells == Cell.PENALTY
        for centre, reward in zip(
            board.centres(penalties).tolist(), rewards[penalties].tolist(), strict=True
        ):
            board.frame(centre, style.ACCENT if reward > 0 else style.TRAP, style.signed(reward) * tags)
        for letter, (source, target) in zip(ascii_uppercase, self.layout.jumps, strict=False):
            reward = "" if everywhere is None else style.signed(everywhere.flat[source])
            board.frame(self.centre(source), style.ACCENT, letter * tags, reward * tags)
            board.frame(self.centre(target), style.ACCENT, f"{letter}′" * tags)

    def centre(self, state: int) -> tuple[int, int]:
        row, column = divmod(state, self.cells.shape[1])
        return column, row
