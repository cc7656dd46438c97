"""`sensitivity`: the search, spread over processes, and the price of each switch."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from gym_dp.adapters.from_env import Source
from gym_dp.analysis.regret import difference
from gym_dp.analysis.sensitivity.family import Family, Sample, one_model
from gym_dp.analysis.sensitivity.result import Change, Sensitivity, Switch
from gym_dp.analysis.sensitivity.search import Stretch, explore, stretches
from gym_dp.model.limits import checked_count
from gym_dp.model.mdp import MDP
from gym_dp.model.signatures import signature_of
from gym_dp.numerics.arrays import Integers

POINTS_A_JOB = 4
RESOLUTION = 1e-6


def sensitivity(
    make: Callable[[float], Source] | Source,
    low: float,
    high: float,
    *,
    name: str | None = None,
    points: int = 33,
    resolution: float | None = None,
    gamma: float | None = None,
    horizon: int | None = None,
    criterion: str | None = None,
    n_jobs: int | None = None,
) -> Sensitivity:
    """The values of a parameter, from `low` to `high`, at which the optimal policy changes.

    `make(value)` gives the model or environment for a value. Given a model itself, the parameter is gamma.
    It solves at `points` even steps, each from its neighbour, and then narrows each switch down to
    `resolution`, a millionth of the range by default. A policy is kept for as long as it is optimal, so a tie
    is no switch. `gamma`, `horizon` and `criterion` are as in `solve`, and `n_jobs` as in `compare`.

    >>> import gymnasium as gym
    >>> study = sensitivity(gym.make("RecyclingRobot-v0"), 0, 0.99, n_jobs=1)
    >>> study.to_frame()[["switch", "state", "before", "after"]].round(4)
       switch state before     after
    0  0.5263   low   wait  recharge
    """
    import joblib

    low, high, resolution = _checked_range(low, high, resolution)
    grid = np.linspace(low, high, checked_count("points", points, 2)).tolist()
    if not callable(make):
        if gamma is not None:
            raise TypeError("given a model, sensitivity varies gamma, so gamma= cannot be fixed as well")
        if criterion == "average":
            raise TypeError(
                'given a model, sensitivity varies gamma, which criterion="average" does not have'
            )
        make, name = partial(_at_gamma, one_model(make)), name or "gamma"
    name = name or next(iter(signature_of(make).parameters), "parameter")
    one_model(make(high))  # A mistake at the far end shows before the work is done.
    given = {"gamma": gamma, "horizon": horizon, "criterion": criterion}
    options = {option: value for option, value in given.items() if value is not None}
    family = Family(make, name, options, one_model(make(low)))
    if n_jobs is None:
        n_jobs = joblib.parallel.get_active_backend()[1] or -1

    def each(job: Callable[..., Any], arguments: Iterable[tuple[Any, ...]]) -> list[Any]:
        return list(joblib.Parallel(n_jobs)(joblib.delayed(job)(family, *given) for given in arguments))

    parts = [grid[at : at + POINTS_A_JOB + 1] for at in range(0, len(grid) - 1, POINTS_A_JOB)]
    explored = each(explore, ((part, resolution) for part in parts))
    samples = {sample.at: sample for part in explored for sample in part}
    found = list(stretches(family, [samples[at] for at in sorted(samples)], resolution))
    pairs: list[Integers] = []
    for stretch in found:
        pairs.append(family.policy(stretch.held, stretch.samples[-1], pairs[-1] if pairs else None))
    policies = [np.append(family.first.pair_action.astype(np.int64), 0)[taken] for taken in pairs]

    shown = [_landmarks(stretch, grid) for stretch in found]
    nearby = [[other for other in (at - 1, at + 1) if 0 <= other < len(found)] for at in range(len(found))]
    priced = each(
        _losses, (([policies[at] for at in near], one) for near, one in zip(nearby, shown, strict=True))
    )
    first = np.cumsum([0, *map(len, shown)])
    losses = np.full((len(found), first[-1]), np.nan)
    for at, (near, table) in enumerate(zip(nearby, priced, strict=True)):
        losses[at, first[at] : first[at + 1]] = 0.0
        losses[near, first[at] : first[at + 1]] = table[0]
    switches = [
        Switch(found[at].end, _changes(family, *both), *priced[at + 1][:, 0, -1].tolist())
        for at, both in enumerate(pairwise(policies))
    ]
    return Sensitivity(
        *(name, low, high, resolution, grid[1] - grid[0], tuple(switches)),
        policies=tuple(policy[0] if horizon is None else policy for policy in policies),
        points=np.array([sample.at for part in shown for sample in part]),
        start_values=np.array([sample.start_value for part in shown for sample in part]),
        losses=losses,
        mdp=family.first,
        criterion=criterion or "total",
    )


def _at_gamma(mdp: MDP, gamma: float) -> MDP:
    return mdp.replace(gamma=gamma)


def _checked_range(low: Any, high: Any, resolution: Any) -> tuple[float, float, float]:
    if not (isinstance(low, Real) and isinstance(high, Real) and -np.inf < float(low) < float(high) < np.inf):
        raise ValueError(f"the range is {low!r} to {high!r}, but must be two finite numbers, the lower first")
    ends = float(low), float(high)
    finest = 1e-13 * max(map(abs, ends))
    if resolution is None:
        return *ends, max(RESOLUTION * (ends[1] - ends[0]), finest)
    if not (isinstance(resolution, Real) and finest <= float(resolution) < np.inf):
        raise ValueError(f"resolution is {resolution!r}, but must be a number from {finest:.2g} up")
    return *ends, float(resolution)


def _landmarks(stretch: Stretch, grid: list[float]) -> list[Sample]:
    wanted = {*grid, stretch.samples[0].at, stretch.samples[-1].at}
    return [sample for sample in stretch.samples if sample.at in wanted]


def _losses(family: Family, policies: list[Integers], samples: list[Sample]) -> Any:
    """(2, policies, samples): what each policy loses from the start, and from the worst state."""
    losses = np.zeros((2, len(policies), len(samples)))
    for column, sample in enumerate(samples if policies else ()):
        mdp = family.model(sample.at)
        for row, policy in enumerate(policies):
            lost = difference(mdp.signed(sample.values), family.values_of(policy, mdp))
            lost[lost <= sample.tie] = 0.0
            losses[:, row, column] = mdp.start[mdp.start > 0] @ lost[mdp.start > 0], lost.max()
    return losses


def _changes(family: Family, before: Integers, after: Integers) -> tuple[Change, ...]:
    mdp, timed = family.first, "horizon" in family.options
    action = mdp.action_names.label
    return tuple(
        Change(
            mdp.state_names.label(state),
            action(before[row, state]),
            action(after[row, state]),
            row + 1 if timed else None,
        )
        for row, state in np.argwhere(before != after).tolist()
    )
