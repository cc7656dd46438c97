"""Q-values on a grid: each cell is cut into one triangle per move."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.model.rows import Flags
from gym_dp.view.pictures import style
from gym_dp.view.pictures.scene import Scene
from gym_dp.view.window.canvas import Canvas, pygame
from gym_dp.view.window.painters.board import SMALLEST_TEXT, Board


def paint_wedges(
    canvas: Canvas, board: Board, scene: Scene, moves: tuple[tuple[int, int], ...], known: Flags
) -> tuple[float, float]:
    """The chosen moves are in bold or, with no room for numbers, dotted. Returns the ends of the colours."""
    states = board.numbers_on_screen()[known]
    q_values, chosen = scene.q_values(states), scene.chosen(states)
    ends = style.finite_range(q_values)
    colours = style.shade(q_values, *ends)
    diagonals = any(all(move) for move in moves)
    corners = [_corners(move, math.pi / (8 if diagonals else 4)) * board.side / 2 for move in moves]
    decimals = style.decimals_for(q_values)
    extremes = [style.number(end, decimals) for end in ends]
    room = board.side * (0.26 if diagonals else 0.36)
    size = canvas.fitting_size(extremes, board.side * 0.15, room, bold=True)
    for cell, (_, centre) in enumerate(board.each(known)):
        for action in np.flatnonzero(~np.isnan(q_values[cell])).tolist():
            outline = (corners[action] + centre).tolist()
            pygame.draw.polygon(canvas.surface, colours[cell, action].tolist(), outline)
            pygame.draw.aalines(canvas.surface, style.FAINT, True, outline)
        for action in np.flatnonzero(~np.isnan(q_values[cell])).tolist():
            down, right = moves[action]
            reach = 0.34 if diagonals else 0.3
            at = centre[0] + right * board.side * reach, centre[1] + down * board.side * 0.35
            ink, best = style.ink_on(colours[cell, action]), bool(chosen[cell, action])
            if size >= SMALLEST_TEXT:
                canvas.text(style.number(q_values[cell, action], decimals), at, size, ink, bold=best)
            elif best:
                canvas.disc(at, board.side * 0.07, ink)
    board.rule(canvas, style.WALL)
    canvas.box(board.shown.inflate(4, 4), style.WALL, outline=2)
    return ends


def _corners(move: tuple[int, int], half_angle: float) -> np.typing.NDArray[np.float64]:
    """The part of the square from -1 to 1 that lies within an angle of a move's direction."""
    angles = math.atan2(*move) + np.array([-half_angle, 0, half_angle])
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.vstack([(0, 0), rays / np.abs(rays).max(axis=1, keepdims=True)])
