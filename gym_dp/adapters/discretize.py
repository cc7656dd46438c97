"""Real-valued observations as the numbers of bins."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.model.numbering import Numbering
from gym_dp.model.rows import MAX_STATES


class Bins(gym.spaces.Discrete):
    """A `Discrete` space that remembers which real values its elements stand for."""

    def __init__(self, numbering: Numbering) -> None:
        super().__init__(numbering.count)
        self.numbering = numbering


class Discretize(gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Cuts each component of a `Box` observation into equal bins between `low` and `high`.

    Each argument is one number, or one for each component. The bounds default to the space's own; a value
    beyond them falls into the outermost bin, and one bin ignores its component. Whatever is learned or
    planned through this wrapper acts on the raw observations too.

    >>> env = Discretize(gym.make("MountainCar-v0"), bins=(20, 10))
    >>> int(env.observation_space.n), env.observation([-1.2, 0.07])
    (200, 9)
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        bins: ArrayLike,
        *,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, bins=bins, low=low, high=high)
        gym.ObservationWrapper.__init__(self, env)
        space = env.observation_space
        if not isinstance(space, gym.spaces.Box):
            raise TypeError(f"Discretize needs observations in a Box, not {space!s:.120}")
        sizes = _by_component("bins", bins, space.low.size)
        if not (np.isfinite(sizes) & (sizes >= 1) & (sizes == sizes.round())).all():
            raise ValueError(f"bins is {bins!r}, but must be whole numbers, at least 1")
        if sizes.prod() > MAX_STATES:
            raise ValueError(f"these bins make {sizes.prod():.3g} states, but the most is {MAX_STATES:,}")
        least = np.where(sizes == 1, 0.0, _by_component("low", space.low if low is None else low, len(sizes)))
        most = np.where(
            sizes == 1, 1.0, _by_component("high", space.high if high is None else high, len(sizes))
        )
        # Many environments write "no bound" as the largest float32.
        bounded = (least > -np.finfo(np.float32).max) & (least < most) & (most < np.finfo(np.float32).max)
        if not bounded.all():
            at = bounded.argmin()
            raise ValueError(
                f"component {at} runs from {least[at]:g} to {most[at]:g}, which cannot be cut into bins; "
                "pass finite bounds as low= and high="
            )
        self.numbering = Numbering(
            "bins", tuple(map(int, sizes)), tuple(least.tolist()), tuple(most.tolist())
        )
        self.observation_space = Bins(self.numbering)

    def observation(self, observation: Any) -> int:
        return self.numbering.number(observation)


def _by_component(name: str, given: ArrayLike, components: int) -> NDArray[np.float64]:
    numbers = np.asarray(given, np.float64)
    if numbers.ndim and numbers.size != components:
        raise ValueError(f"{name} has {numbers.size} entries, but an observation has {components}")
    return np.full(components, numbers.ravel())
