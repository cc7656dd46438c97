"""Real-valued observations as the numbers of bins."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_dp.adapters.wrappers import known_change, layers, library_name
from gym_dp.model.numbering import Numbering
from gym_dp.model.rows import MAX_STATES

NO_BOUND = float(np.finfo(np.float32).max)
"""What many environments write in place of infinity."""
COMPONENTS = {
    "CartPoleEnv": ("cart position", "cart velocity", "pole angle", "pole angular velocity"),
    "MountainCarEnv": ("position", "velocity"),
    "Continuous_MountainCarEnv": ("position", "velocity"),
    "PendulumEnv": ("cos angle", "sin angle", "angular velocity"),
    "AcrobotEnv": ("cos 1", "sin 1", "cos 2", "sin 2", "angular velocity 1", "angular velocity 2"),
}
"""What Gymnasium's own environments observe, which their spaces do not say."""


class Bins(gym.spaces.Discrete):
    """A `Discrete` space that remembers which real values its elements stand for."""

    def __init__(self, numbering: Numbering, names: Sequence[str] = ()) -> None:
        super().__init__(numbering.count)
        self.numbering, self.names = numbering, tuple(names)


class Discretize(gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Cuts each component of a `Box` observation into equal bins between `low` and `high`.

    Each argument is one number, or one for each component. The bounds default to the space's own; a value
    beyond them falls into the outermost bin, and one bin ignores its component. Whatever is learned or
    planned through this wrapper acts on the raw observations too.

    `edges` instead lists, for each component, where its bins meet, as `np.digitize` takes them: n edges make
    n + 1 bins, and a value on an edge belongs to the bin above. `names` are the components' names in plots
    and tables; those of Gymnasium's classic control problems are known.

    >>> env = Discretize(gym.make("MountainCar-v0"), bins=(20, 10))
    >>> int(env.observation_space.n), env.observation([-1.2, 0.07])
    (200, 9)
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        bins: ArrayLike | None = None,
        *,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        edges: Sequence[ArrayLike] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, bins=bins, low=low, high=high, edges=edges, names=names
        )
        gym.ObservationWrapper.__init__(self, env)
        space = env.observation_space
        if not isinstance(space, gym.spaces.Box):
            raise TypeError(f"Discretize needs observations in a Box, not {space!s:.120}")
        if (bins is None) == (edges is None) or (edges is not None and (low is not None or high is not None)):
            raise TypeError("Discretize needs either bins=, perhaps with low= and high=, or edges= alone")
        self.numbering = _equal_bins(space, bins, low, high) if edges is None else _given_bins(space, edges)
        self.observation_space = Bins(self.numbering, _names(env, names, space.low.size))

    def observation(self, observation: Any) -> int:
        return self.numbering.number(observation)


def _names(env: gym.Env[Any, Any], given: Sequence[str] | None, components: int) -> Sequence[str]:
    if given is None:
        altered = any(known_change(layer) == "observations" for layer in layers(env))
        known = COMPONENTS.get(library_name(type(env.unwrapped)) or "", ())
        return () if altered or len(known) != components else known
    if isinstance(given, str) or not len(given) == len(set(map(str, given))) == components:
        raise ValueError(f"names is {given!r:.80}, but must list {components} names that differ")
    return list(map(str, given))


def _equal_bins(space: gym.spaces.Box, bins: Any, low: ArrayLike | None, high: ArrayLike | None) -> Numbering:
    sizes = _by_component("bins", bins, space.low.size)
    if not (np.isfinite(sizes) & (sizes >= 1) & (sizes == sizes.round())).all():
        raise ValueError(f"bins is {bins!r}, but must be whole numbers, at least 1")
    _check_count(sizes.prod())
    least = np.where(sizes == 1, 0.0, _by_component("low", space.low if low is None else low, len(sizes)))
    most = np.where(sizes == 1, 1.0, _by_component("high", space.high if high is None else high, len(sizes)))
    bounded = (least > -NO_BOUND) & (least < most) & (most < NO_BOUND)
    if not bounded.all():
        at = bounded.argmin()
        raise ValueError(
            f"component {at} runs from {least[at]:g} to {most[at]:g}, which cannot be cut into bins; "
            "pass finite bounds as low= and high="
        )
    return Numbering("bins", tuple(map(int, sizes)), tuple(least.tolist()), tuple(most.tolist()))


def _given_bins(space: gym.spaces.Box, edges: Sequence[ArrayLike]) -> Numbering:
    cuts = [np.asarray(part, np.float64) for part in edges] if np.iterable(edges) else []
    if len(cuts) != space.low.size or any(part.ndim != 1 for part in cuts):
        raise ValueError(
            f"edges is {edges!r:.80}, but must have a list for each of the {space.low.size} components of an "
            "observation, such as [-1, 0, 1], or [] to ignore it"
        )
    for at, part in enumerate(cuts):
        if not np.isfinite(part).all() or (np.diff(part) <= 0).any():
            raise ValueError(
                f"the edges of component {at} are {part.tolist()!r:.80}, but must be finite and rising. "
                "The outermost bins have no end, so leave out any infinity"
            )
    _check_count(math.prod(len(part) + 1.0 for part in cuts))
    low, high = zip(*map(_outer_ends, cuts), strict=True)
    sizes, inner = tuple(len(part) + 1 for part in cuts), tuple(tuple(part.tolist()) for part in cuts)
    return Numbering("bins", sizes, low, high, edges=inner)


def _outer_ends(cuts: NDArray[np.float64]) -> tuple[float, float]:
    """The outermost bins need a centre to stand for them, so each counts as wide as its neighbour."""
    if not len(cuts):
        return 0.0, 1.0
    widths = np.diff(cuts) if len(cuts) > 1 else np.maximum(np.abs(cuts), 1)
    return float(cuts[0] - widths[0]), float(cuts[-1] + widths[-1])


def _check_count(states: float) -> None:
    if states > MAX_STATES:
        raise ValueError(f"these bins make {states:.3g} states, but the most is {MAX_STATES:,}")


def _by_component(name: str, given: ArrayLike, components: int) -> NDArray[np.float64]:
    numbers = np.asarray(given, np.float64)
    if numbers.ndim and numbers.size != components:
        raise ValueError(f"{name} has {numbers.size} entries, but an observation has {components}")
    return np.full(components, numbers.ravel())
