"""A learner's latest move and its update, written down for whoever watches every step."""

from __future__ import annotations

import math

import numpy as np

from gym_dp.engine.driver.listeners import Move
from gym_dp.numerics.arrays import Floats
from gym_dp.numerics.jit import helper

FROM, ACTION, COLUMN, REWARD, TO, TERMINATED, BEFORE, ALPHA, TARGET = range(9)


def new_latest(is_watched: bool) -> Floats:
    return np.zeros(TARGET + 1 if is_watched else 0)


@helper
def note_move(
    latest: Floats, table: Floats, state: int, action: int, reward: float, next_state: int, terminated: bool
) -> None:
    column = action if table.shape[1] > 1 else 0
    latest[FROM], latest[ACTION], latest[COLUMN] = state, action, column
    latest[REWARD], latest[TO], latest[TERMINATED] = reward, next_state, 1.0 if terminated else 0.0
    latest[BEFORE], latest[ALPHA], latest[TARGET] = table[state, column], math.nan, math.nan


@helper
def note_update(latest: Floats, state: int, column: int, before: float, alpha: float, target: float) -> None:
    """Only the first update of the move's own entry is kept: planning may update it again."""
    if latest[FROM] == state and latest[COLUMN] == column and math.isnan(latest[ALPHA]):
        latest[BEFORE], latest[ALPHA], latest[TARGET] = before, alpha, target


def as_move(latest: Floats) -> Move:
    return Move(
        state=int(latest[FROM]),
        action=int(latest[ACTION]),
        reward=float(latest[REWARD]),
        next_state=int(latest[TO]),
        terminated=bool(latest[TERMINATED]),
        before=float(latest[BEFORE]),
        alpha=float(latest[ALPHA]),
        target=float(latest[TARGET]),
    )
