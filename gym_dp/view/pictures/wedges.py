"""Q-values on a grid: each cell is cut into one triangle per move."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.numerics.arrays import Flags, Floats
from gym_dp.view.pictures import style
from gym_dp.view.pictures.board import Board
from gym_dp.view.pictures.scene import Scale, Scene


def draw_wedges(board: Board, scene: Scene, moves: tuple[tuple[int, int], ...], known: Flags) -> Scale:
    """The chosen moves are in bold or, with no room for numbers, dotted. Returns the scale of the colours."""
    pen, states, centres = board.pen, board.states(known), board.centres(known)
    (rows, actions), q_values = scene.q_values(states)
    chosen = set(zip(*(part.tolist() for part in scene.chosen(states)), strict=True))
    scale = scene.scale._replace(ends=style.finite_range(q_values))
    colours, decimals = scale.shade(q_values), style.decimals_for(q_values)
    diagonals = any(all(move) for move in moves)
    corners = [_corners(move, math.pi / (8 if diagonals else 4)) / 2 for move in moves]
    for row, action, colour in zip(rows, actions, colours.tolist(), strict=True):
        pen.polygon(corners[action] + centres[row], colour, style.MUTED)
    extremes = [style.number(end, decimals) for end in scale.ends]
    size = pen.fitting_size(extremes, 0.15, 0.26 if diagonals else 0.33, bold=True)
    places = centres[rows] + np.array(moves)[actions, ::-1] * (0.34 if diagonals else 0.29, 0.35)
    pairs = zip(rows.tolist(), actions.tolist(), strict=True)
    for pair, at, q_value, ink in zip(
        pairs, places.tolist(), q_values.tolist(), style.inks_on(colours), strict=True
    ):
        if pen.is_legible(size):
            pen.text(style.number(q_value, decimals), at, size, ink, bold=pair in chosen)
        elif pair in chosen:
            pen.disc(at, 0.07, ink)
    for centre in centres.tolist():
        pen.box(centre, 1 + 1 / pen.unit, 1 + 1 / pen.unit, style.WALL, outline=1 / pen.unit)
    return scale


def _corners(move: tuple[int, int], half_angle: float) -> Floats:
    """The part of the square from -1 to 1 that lies within an angle of a move's direction."""
    angles = math.atan2(*move) + np.array([-half_angle, 0, half_angle])
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.vstack([(0, 0), rays / np.abs(rays).max(axis=1, keepdims=True)])
