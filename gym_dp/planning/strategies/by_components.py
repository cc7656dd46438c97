"""For models with few cycles, or whose policies have few: one strongly connected component at a time."""

from __future__ import annotations

import numpy as np

from gym_dp.engine import Candidate, Task
from gym_dp.engine.bands import from_end_to_end
from gym_dp.engine.bellman import largest
from gym_dp.engine.components import (
    Components,
    components_of,
    downstream_first,
    graph_of,
    search,
    shape_of,
)
from gym_dp.engine.improvement import HOPELESS_STEPS
from gym_dp.engine.proofs.enclosure import remainder
from gym_dp.engine.proofs.margins import find_margins, prove_by_margins
from gym_dp.engine.proofs.residual import SAFETY
from gym_dp.engine.settling import Settler
from gym_dp.engine.steps import Method, Steps, Tally, Update
from gym_dp.numerics.arrays import ROUNDING
from gym_dp.planning.strategies import Attempt

NARROW_ROWS = 2.0
"""With at most this many outcomes to a pair on average, a policy's graph is nearly a forest."""
FEW_CUTS = 64
PESSIMISM = 1000
"""The values start at the cost of this many usual steps."""
HEADROOM = 1e4
"""By this factor the changes are to be below `tol`. Too little costs a correction, never the proof."""


def by_components_if_promising(task: Task) -> Attempt:
    """Not on a grid, or where moves have many outcomes, unless the components are small."""
    problem, graph = task.problem, graph_of(task.problem)
    shape = shape_of(problem, graph)
    if shape.is_reversible and shape.is_chain:
        return (yield from along_bands(task))
    if not shape.is_reversible and problem.n_transitions <= NARROW_ROWS * len(problem.rows.reward):
        return (yield from by_components(task))
    parts = task.reduction.known_components or search(
        problem, graph, downstream_first(problem, graph), FEW_CUTS
    )
    return (
        parts is not None and parts.most_cuts <= FEW_CUTS and (yield from _settle(task, parts, as_band=False))
    )


def by_components(task: Task) -> Attempt:
    """It gives up on a component whose policies cost too much to evaluate exactly."""
    return _settle(task, _components(task), as_band=False)


def along_bands(task: Task) -> Attempt:
    """It gives up on a component that is not long and narrow."""
    if (yield from _settle(task, parts := _components(task), as_band=True)):
        return True
    # The depth-first order suits chains and trees, but may wander up and down a wider band.
    narrow = from_end_to_end(graph_of(task.problem), parts)
    return narrow is not None and (yield from _settle(task, narrow, as_band=True))


def _components(task: Task) -> Components:
    return task.reduction.known_components or components_of(task.problem, graph_of(task.problem))


def _settle(task: Task, parts: Components, *, as_band: bool) -> Attempt:
    problem, order, settler = task.problem, parts.order, Settler(task.problem, parts, as_band=as_band)
    found, counts = np.zeros(len(order) + 1), np.zeros(problem.n_states, np.int64)
    if not task.starts_from_zero:
        found[:-1] = task.values[order]
    elif len(order) and not as_band:  # From low values, the first policy heads for the end.
        usual = np.sort(problem.rows.reward[:: len(problem.rows.reward) // 64 + 1])
        cost = min(max(usual[len(usual) // 2], problem.floor_reward), 0.0)
        found[:-1] = cost * min(PESSIMISM, problem.most_steps)
    goal = min(task.wanted_residual(0.0), task.tol / HEADROOM) / 8
    for _ in settler.settle(found, goal):
        yield Update(task.values, fraction=settler.done / len(found))
    # Where a policy hardly ever ends, rounding hides which action is better.
    if (
        settler.done < len(order)
        or not max(found.max(), -found.min()) <= HOPELESS_STEPS * problem.largest_reward
    ):
        return False
    yield Method("elimination along chains" if as_band else "components in order")
    settler.write_back(found, task.values, counts)
    tally = Tally(int(counts.sum()), counts)
    yield Update(task.values, change=goal, phase="sweep", sweeps=-(-tally.backups // len(found)), tally=tally)
    has_quick_proof = task.theta is not None or task.bounds.horizon(0.0) < np.inf
    if has_quick_proof and task.accepts(proof := task.bounds.prove(task.values, task.workers)):
        yield Candidate(task.values, proof=proof)
    if (margins := find_margins(problem, task.values, settler, found, goal)) is None:
        return True
    if (proven := prove_by_margins(problem, task.values, margins, task.workers)) and task.accepts(proven):
        del settler, found, margins  # The solution's arrays can then have their memory.
        yield Candidate(task.values, proof=proven)
    else:
        yield from _correct(task, settler, goal, largest(margins))
    return True


def _correct(task: Task, settler: Settler, goal: float, margin: float) -> Steps:
    """For episodes so long that the last digits add up: solve for the error of the values, and prove that."""
    rest = remainder(task.problem, task.values, task.workers)
    goal = (goal + ROUNDING * largest(task.values)) * min(task.tol / (margin or 1.0), 1.0) / 100
    found, correction = np.zeros(len(settler.order) + 1), rest.zero_values()
    settler.set_rewards(rest.rows.reward)
    for _ in settler.settle(found, goal):
        yield Update(task.values)
    settler.write_back(found, correction)
    # It is proven apart from the values, since adding it to them rounds much of it away.
    margins = find_margins(rest, correction, settler, found, goal)
    if margins is not None and (proof := prove_by_margins(rest, correction, margins, task.workers)):
        task.values += correction
        lost = 2 * ROUNDING * largest(task.values)
        proof = proof._replace(bound=(proof.bound + lost) * SAFETY, residual=proof.residual + 2 * lost)
        yield Candidate(task.values, change=largest(correction), phase="refinement", proof=proof)
