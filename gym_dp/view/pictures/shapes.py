"""The signs that every picture of a map uses, as polygons."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np

Point: TypeAlias = tuple[float, float]
Shape: TypeAlias = tuple[tuple[Point, ...], ...]
"""Polygons around the origin, within one unit of it."""

STAR: Shape = (
    tuple(
        (math.sin(k * math.pi / 5) * reach, 0.08 - math.cos(k * math.pi / 5) * reach)
        for k, reach in enumerate((1.0, 0.42) * 5)
    ),
)
CROSS: Shape = tuple(
    ((-0.8 * side, -0.56), (-0.56 * side, -0.8), (0.8 * side, 0.56), (0.56 * side, 0.8)) for side in (1, -1)
)
DISC: Shape = (tuple((math.sin(k * math.pi / 32), math.cos(k * math.pi / 32)) for k in range(64)),)
RING: Shape = ((*DISC[0], DISC[0][0], *((x * 0.93, y * 0.93) for x, y in (*DISC[0], DISC[0][0]))),)


def arrow_shape(direction: Point, begin: float, end: float, head: float, shaft: float) -> tuple[Point, ...]:
    """An arrow along a direction, from `begin` to `end` units away from the origin."""
    x, y = np.divide(direction, math.hypot(*direction)).tolist()
    neck, wing = end - head, head * 0.62
    half = (begin, shaft / 2), (neck, shaft / 2), (neck, wing)
    outline = *half, (end, 0.0), *((along, -across) for along, across in reversed(half))
    return tuple((along * x - across * y, along * y + across * x) for along, across in outline)


@lru_cache(maxsize=1024)
def arrows(moves: tuple[tuple[int, int], ...], chosen: int, around_number: bool) -> Shape:
    """An arrow for each move whose bit is set in `chosen`."""
    aims = [(right, down) for action, (down, right) in enumerate(moves) if chosen >> action & 1]
    aims = [aim for aim in aims if aim != (0, 0)]
    if around_number:
        # A bare triangle on a diagonal could point three ways, so it gets a shaft.
        sizes = {False: (0.66, 0.92, 0.26, 0.0), True: (0.7, 1.16, 0.26, 0.09)}
        return tuple(arrow_shape(aim, *sizes[all(aim)]) for aim in aims)
    if len(aims) == 1:
        return (arrow_shape(aims[0], -0.62, 0.68, 0.62, 0.2),)
    return tuple(arrow_shape(aim, -0.07, 0.84, 0.44, 0.15) for aim in aims)
