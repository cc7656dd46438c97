"""A user's seed."""

from __future__ import annotations

import numpy as np

from gym_dp.model.limits import checked_count


def checked_seed(seed: object) -> int | None:
    """As a Python int, since Gymnasium refuses NumPy's."""
    return None if seed is None else checked_count("seed", seed, least=0)


def generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(checked_seed(seed))
