"""Choosing a reader or a writer by the end of a file's name."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP
from gym_dp.model.start import Start

_READERS: dict[str, Callable[..., MDP]] = {}


def register_reader(suffix: str, reader: Callable[..., MDP]) -> None:
    """Have `load` call `reader(path, **options)` for names that end in `suffix`, such as ".map".

    `path` is a `Path`. `load` applies `gamma` and `start` itself, so the reader gets only the other options.
    """
    _READERS[suffix.lower()] = reader


def load(
    path: str | PathLike[str], *, gamma: float | None = None, start: Start | None = None, **options: Any
) -> Any:
    """Read a model from a file."""
    file = Path(path)
    if file.suffix.lower() not in _READERS:
        raise ModelError(f"{file}: the name must end in one of {', '.join(_READERS)}")
    return _READERS[file.suffix.lower()](file, **options).replace(gamma=gamma, start=start)
