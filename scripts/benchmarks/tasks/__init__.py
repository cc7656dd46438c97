"""What a worker can time. Each task imports its own libraries, as no one environment holds them all."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

TOLERANCE = 1e-6


class Work(NamedTuple):
    build: Callable[[], Any]
    """Makes a fresh model before every run. It is timed separately."""
    run: Callable[[Any], Any]
    read: Callable[[Any], dict[str, Any]] = lambda _: {}
    """Turns the last run's result into fields of a `Timing`. It is not timed."""


def save_model(path: Path, T: Any, R: Any, gamma: float) -> None:
    # Bare arrays, because the peers have their own version of SciPy.
    path.write_bytes(pickle.dumps(((T.data, T.indices, T.indptr), R, gamma), protocol=5))


def load_model(path: str) -> Any:
    from scipy import sparse

    from ..families import Model

    with Path(path).open("rb") as file:
        parts, R, gamma = pickle.load(file)
    return Model(sparse.csr_array(parts, shape=(R.size, len(R))), R, gamma)
