"""The agent's place, as text."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.layout import Cell, GridLayout, TrackLayout
from gym_dp.model.outline import Outline
from gym_dp.view.pictures.names import name_of, state_name
from gym_dp.view.pictures.style import costly_ends_as_holes

MOST_ROWS, MOST_COLUMNS = 40, 50
SYMBOLS = {
    Cell.FLOOR: ".",
    Cell.WALL: "#",
    Cell.START: "S",
    Cell.TERMINAL: "T",
    Cell.PENALTY: "P",
    Cell.EXIT: "T",
    Cell.CLIFF: "C",
    Cell.HOLE: "X",
    Cell.JUMP: "J",
    Cell.OPENING: ":",
    Cell.CLOSING: ":",
}


def as_text(mdp: Outline, state: int | None, last_action: int | None) -> str:
    """The map with `@` for the agent, cut down to its surroundings if it is large; then a line in words."""
    layout, lines = mdp.layout, []
    if isinstance(layout, GridLayout):
        layout = layout.holding(mdp.n_states)
        place = (-1, -1) if state is None else divmod(state, layout.cells.shape[1])
        lines = _map(costly_ends_as_holes(layout.cells, layout.rewards), *place)
    elif isinstance(layout, TrackLayout):
        lines = _map(layout.cells, *((-1, -1) if state is None else layout.cars[state, 1::-1].tolist()))
    words = "not started" if state is None else f"state {state_name(mdp, state)}"
    if last_action is not None:
        words += f", after {name_of(mdp.action_names, last_action)}"
    return "\n".join([*lines, words, ""])


def _map(cells: NDArray[Any], row: int, column: int) -> list[str]:
    top = max(0, min(row - MOST_ROWS // 2, cells.shape[0] - MOST_ROWS))
    left = max(0, min(column - MOST_COLUMNS // 2, cells.shape[1] - MOST_COLUMNS))
    letters = np.array([SYMBOLS[kind] for kind in Cell])[
        cells[top : top + MOST_ROWS, left : left + MOST_COLUMNS]
    ]
    if column >= 0:
        letters[row - top, column - left] = "@"
    return [" ".join(line) for line in letters.tolist()]
