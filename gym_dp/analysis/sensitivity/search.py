"""Following the set of actions that have been optimal all along, until no policy is left in it.

A tie only narrows that set, so it is never taken for a switch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gym_dp.analysis.choices import by_state
from gym_dp.analysis.sensitivity.family import Family, Sample
from gym_dp.numerics.arrays import Flags

PATIENCE = 4


class Stretch(NamedTuple):
    """Values over which one policy stays optimal."""

    samples: list[Sample]
    held: Flags
    """The pairs that are optimal in all of them."""
    end: float


def stretches(family: Family, samples: Sequence[Sample], resolution: float) -> Iterator[Stretch]:
    """It solves at further values between the samples, until each end is known to within `resolution`."""
    passed, held, ahead = [samples[0]], samples[0].optimal, list(samples[:0:-1])
    widths = [np.inf] * PATIENCE
    while ahead:
        good, other = passed[-1], ahead[-1]
        if family.has_policy(held, other):
            held = held & other.optimal
            passed.append(ahead.pop())
            continue
        width, guess = other.at - good.at, _crossing(family, held, good, other)
        if width <= resolution:
            yield Stretch(passed, held, guess)
            passed, held, widths = [ahead.pop()], other.optimal, [np.inf] * PATIENCE
            continue
        if width > widths[-PATIENCE] / 2:  # The guesses are making no headway.
            guess = good.at + width / 2
        elif len(passed) > 1:
            guess = foreseen if (foreseen := _foreseen(passed[-2], good)) < other.at else guess
        widths.append(width)
        margin = min(0.9 * resolution, width / 2)
        ahead.append(family.solve(min(max(guess, good.at + margin), other.at - margin), good))
    yield Stretch(passed, held, passed[-1].at)


def _foreseen(earlier: Sample, good: Sample) -> float:
    """Where another action first catches up, if it goes on gaining at the same rate."""
    with np.errstate(invalid="ignore"):
        gained = earlier.shortfall - good.shortfall
    gaining = np.isfinite(gained) & (gained > good.tie)
    steps = float((good.shortfall[gaining] / gained[gaining]).min(initial=np.inf))
    return good.at + steps * (good.at - earlier.at)


def _crossing(family: Family, held: Flags, good: Sample, bad: Sample) -> float:
    """Where a held action is first overtaken, if the Q-values are linear between the samples."""

    def least(shortfall: np.ndarray, among: Flags) -> np.ndarray:
        return by_state(np.minimum, family.first, np.where(among, shortfall, np.inf), 0.0)

    behind, ahead = least(bad.shortfall, held), least(good.shortfall, bad.optimal)
    lost = (behind > bad.tie) & np.isfinite(behind) & np.isfinite(ahead)
    share = float((ahead[lost] / (ahead[lost] + behind[lost])).min()) if lost.any() else 0.5
    return good.at + share * (bad.at - good.at)


def explore(family: Family, points: Sequence[float], resolution: float) -> list[Sample]:
    """The samples at these points, each solved from the one before, and those on both sides of a switch."""
    samples = [family.solve(points[0], None)]
    for at in points[1:]:
        samples.append(family.solve(at, samples[-1]))
    return [
        sample
        for passed, _, _ in stretches(family, samples, resolution)
        for sample in passed
        if sample.at in (*points, passed[0].at, passed[-1].at)
    ]
