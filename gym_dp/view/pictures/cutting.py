"""The scene of a solution along chosen axes, of which time is one under a horizon."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from gym_dp.analysis.choices import steps_of
from gym_dp.engine.solution import Solution
from gym_dp.model.coordinates import STEPS_LEFT, coordinates_of, spaced
from gym_dp.model.labels import Names
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Floats
from gym_dp.view.pictures.pages import WHOLE, Cut, Pages, position_of
from gym_dp.view.pictures.scene import Scene, objective_in, policy_to_draw

MOST_DECISIONS = 4_000_000
MOST_TIMES = 1000


def along(scene: Scene, cut: Cut) -> Scene:
    """The scene as a table along the axes that the cut chooses, if it chooses any."""
    if cut[:2] == (None, None) and not cut.at:
        return scene
    pages = Pages(scene.mdp, cut)
    return replace(scene, table=pages.table(pages.first))


def scene_of(solution: Solution, cut: Cut = WHOLE, *, spreads_time: bool = True) -> Scene:
    """Time is fixed at the first step, unless the cut names it or leaves at most one other axis open."""
    if not solution.horizon:
        return along(Scene.of(solution), cut)
    found = coordinates_of(solution.mdp)
    timed = replace(found, places=found.places[:0]).over_time(range(1, solution.horizon + 1))
    time = len(found.axes)
    at = {timed.find(axis): value for axis, value in (cut.at or {}).items()}
    x, y = (None if axis is None else timed.find(axis) for axis in cut[:2])
    spread = time in (x, y) or (spreads_time and time - len(at.keys() - {time}) <= 1 and solution.horizon > 1)
    when = at.pop(time, None)
    if isinstance(when, list | range | np.ndarray):
        times = [1 + position_of(timed.axes[time], one) for one in when]
        return _unrolled(solution, sorted(set(times)), Cut(x, y, at | {time: times}))
    if when is None and spread:
        most = max(2, min(MOST_TIMES, MOST_DECISIONS // solution.mdp.n_states))
        stride = -(-solution.horizon // most)
        cut = Cut(time, y, at) if x is None and y != time else Cut(x, y, at)
        return _unrolled(solution, list(range(solution.horizon, 0, -stride))[::-1], cut)
    if time in (x, y):
        raise ValueError(f"{spaced(STEPS_LEFT)} is both drawn and fixed by at=; leave one out")
    steps_left = solution.horizon if when is None else 1 + position_of(timed.axes[time], when)
    return along(at_time(solution, steps_left), Cut(x, y, at))


def at_time(solution: Solution, steps_left: int) -> Scene:
    scene = Scene.of(solution)
    if steps_left == solution.horizon:
        return scene
    assert solution.policies is not None
    values, q_values = next(islice(values_by_time(solution), steps_left - 1, None))
    scene = replace(
        scene, values=values, policy=policy_to_draw(solution.policies[steps_left - 1], scene.objective)
    )
    if q_values is None:
        return replace(scene, pair_q_values=None, tie=None, objective=scene.objective or "periods")
    return replace(scene, pair_q_values=q_values)


def values_by_time(solution: Solution) -> Iterator[tuple[Floats, Floats | None]]:
    """The values and the pairs' Q-values with 1, 2... steps left. Only a plain horizon has the latter."""
    if solution.stage_values is not None:
        return ((values, None) for values in solution.stage_values[1:])
    signed = solution.mdp.signed
    return ((signed(values), signed(q_values)) for values, q_values in steps_of(solution))


def _unrolled(solution: Solution, times: list[int], cut: Cut) -> Scene:
    """A scene with a copy of the states for each of these numbers of steps left."""
    assert solution.policies is not None
    mdp, count = solution.mdp, solution.mdp.n_states * len(times)
    copies = Outline(
        first_pair=np.zeros(count + 1, np.uint32),
        pair_action=np.empty(0, np.uint32),
        terminal=np.tile(mdp.terminal, len(times)),
        start=np.tile(mdp.start / len(times), len(times)),
        state_names=Names("state", count),
        action_names=mdp.action_names,
        layout=mdp.layout,
        minimize=mdp.minimize,
    )
    pages = Pages(copies, cut, coordinates_of(mdp).over_time(times))
    policy = policy_to_draw(solution.policies[np.array(times) - 1], objective_in(solution.objective)).ravel()
    wanted = set(times)
    values = np.concatenate(
        [row for left, (row, _) in enumerate(values_by_time(solution), 1) if left in wanted]
    )
    return Scene(copies, values, policy, table=pages.table(pages.first))
