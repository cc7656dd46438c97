"""How one cell of a grid is written."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gym_dp.formats.maps.lines import Document, Line, parse_number, shown
from gym_dp.model.errors import ModelError
from gym_dp.model.layout import Cell

Legend: TypeAlias = Mapping[str, str | float]
"""For each new symbol, the cell that it stands for, or the reward of a move that ends on it."""

LETTERS = {
    ".": Cell.FLOOR,
    "#": Cell.WALL,
    "S": Cell.START,
    "T": Cell.TERMINAL,
    "P": Cell.PENALTY,
    "C": Cell.CLIFF,
}
USUAL_REWARDS = {Cell.PENALTY: -10.0, Cell.CLIFF: -100.0}
_LETTER_OF = {kind: letter for letter, kind in LETTERS.items()}


class Meaning(NamedTuple):
    kind: Cell
    reward: float = math.nan
    target: tuple[int, int] | None = None
    """The row and column to which a jump leads."""


def read_cell(word: str) -> Meaning:
    """The meaning of a word such as `#`, `P-3`, `+1` or `J4:1+10`. The error continues a sentence."""
    if word in LETTERS:
        return Meaning(LETTERS[word], USUAL_REWARDS.get(LETTERS[word], math.nan))
    if paying := re.fullmatch(r"([TPC])([-+−].+)", word):
        return Meaning(LETTERS[paying[1]], parse_number(paying[2]))
    if jump := re.fullmatch(r"J(\d{1,9}):(\d{1,9})([-+−].+)?", word):
        return Meaning(
            Cell.JUMP, parse_number(jump[3]) if jump[3] else math.nan, (int(jump[1]), int(jump[2]))
        )
    if not word:
        raise ValueError('a blank; write "." for floor')
    if word == "0":
        raise ValueError('which could be floor or an exit; write "." or "+0", or explain it with legend=')
    if re.match(r"[-+−]\.?\d|\d", word):
        return Meaning(Cell.EXIT, parse_number(word))
    raise ValueError(
        "an unknown symbol. The symbols are . floor, # wall, S start, T terminal, P penalty, C cliff and, "
        "with spaces between the cells, exits such as +1; legend= adds others"
    )


def write_cell(meaning: Meaning) -> str:
    kind, reward, target = meaning
    usual = math.isnan(reward) or reward == USUAL_REWARDS.get(kind)
    number = "" if usual else f"{reward:+}".removesuffix(".0")
    return ("J{}:{}".format(*target) if target else _LETTER_OF.get(kind, "")) + number


def read_legend(legend: Legend | None) -> dict[str, Meaning]:
    if legend is None:
        return {}
    if not isinstance(legend, Mapping):
        raise ModelError(f'legend is {legend!r:.80}, but must be a dict such as {{"G": "T", "~": -3}}')
    meanings = {}
    for symbol, entry in legend.items():
        try:
            meanings[str(symbol)] = read_cell(f"P{float(entry):+}" if isinstance(entry, Real) else str(entry))
        except ValueError as error:
            raise ModelError(
                f"legend: {shown(str(symbol))} stands for {shown(str(entry))}, {error}"
            ) from None
    return meanings


def grid_fields(
    document: Document, rows: Sequence[Line], meanings: Sequence[Meaning], held: NDArray[np.uint32]
) -> dict[str, Any]:
    """The cells, rewards and jumps of a map, given which of the meanings each cell holds."""
    cells = np.array([meaning.kind for meaning in meanings], np.uint8)[held]
    rewards = np.array([meaning.reward for meaning in meanings])
    height, width = held.shape
    jumps = []
    for state in np.flatnonzero(cells == Cell.JUMP).tolist():
        row, column = meanings[held.item(state)].target or (0, 0)
        if row >= height or column >= width or cells[row, column] == Cell.WALL:
            jumping = held == held.flat[state]
            document.refuse_cell(rows, jumping, f"jumps to {row}:{column}, which is a wall or off the map")
        jumps.append((state, row * width + column))
    return {
        "cells": cells,
        "rewards": None if np.isnan(rewards).all() else rewards[held],
        "jumps": tuple(jumps),
    }
