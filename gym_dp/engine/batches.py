"""Telling a vector environment's batch of observations from a single observation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_dp.model.outline import Outline


def unstacked(mdp: Outline, observation: Any) -> list[Any] | None:
    """The observations in a batch; None for a single one. A batch of tuples is a tuple of arrays."""
    if not isinstance(observation, tuple | Mapping):
        return list(observation) if _is_batch(mdp, observation) else None
    parts, numbering = _leaves(observation), mdp.observation_numbering
    components = len(parts) if numbering is None else len(numbering.sizes)
    if not all(np.ndim(part) for part in parts) or len({len(part) for part in parts}) > 1:
        return None
    rows = np.hstack([np.reshape(part, (len(part), -1)) for part in parts])
    return list(map(tuple, rows.tolist())) if rows.shape[1] == components else None


def _is_batch(mdp: Outline, observation: Any) -> bool:
    if not isinstance(observation, np.ndarray | list) or np.ndim(observation) == 0:
        return False
    numbering, array = mdp.observation_numbering, np.asarray(observation)
    if numbering is None or numbering.form == "number":
        return True
    if numbering.form == "bins" and array.dtype.kind in "iu":  # The numbers of bins, not raw values.
        return True
    return array.size != len(numbering.sizes) or (array.ndim > 1 and len(array) == 1)


def _leaves(observation: Any) -> list[Any]:
    if isinstance(observation, Mapping):
        observation = tuple(observation[key] for key in sorted(observation))
    if not isinstance(observation, tuple):
        return [observation]
    return [leaf for part in observation for leaf in _leaves(part)]
