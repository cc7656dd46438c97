"""For models with few cycles, or whose policies have few: one strongly connected component at a time."""

from __future__ import annotations

import numpy as np

from gym_dp.engine import Candidate, Task
from gym_dp.engine.components import (
    Components,
    components_of,
    downstream_first,
    graph_of,
    is_reversible,
    search,
)
from gym_dp.engine.improvement import HOPELESS_STEPS
from gym_dp.engine.proofs.enclosure import LIKELY_STEPS
from gym_dp.engine.proofs.margins import prove_by_margins
from gym_dp.engine.settling import Settler
from gym_dp.engine.steps import Method, Tally, Update
from gym_dp.planning.strategies import Attempt

NARROW_ROWS = 2.0
"""With at most this many outcomes to a pair on average, a policy's graph is nearly a forest."""
FEW_CUTS = 64


def by_components_if_promising(task: Task) -> Attempt:
    """Not where moves can be undone, as on a grid, or have many outcomes, unless the components are small."""
    problem, parts = task.problem, task.reduction.known_components
    graph = graph_of(problem)
    is_thin = problem.n_transitions <= NARROW_ROWS * len(problem.rows.reward) and not is_reversible(
        problem, graph
    )
    if not is_thin:
        parts = search(problem, graph, downstream_first(problem, graph), FEW_CUTS)
        if parts is None:
            return False
    return (yield from _settle(task, parts or components_of(problem, graph)))


def by_components(task: Task) -> Attempt:
    """It gives up on a component whose policies cost too much to evaluate exactly."""
    return (
        yield from _settle(
            task, task.reduction.known_components or components_of(task.problem, graph_of(task.problem))
        )
    )


def _settle(task: Task, parts: Components) -> Attempt:
    problem, order, settler = task.problem, parts.order, Settler(task.problem, parts)
    values, counts = np.zeros(len(order) + 1), np.zeros(problem.n_states, np.int64)
    if not task.starts_from_zero:
        values[:-1] = task.values[order]
    goal = min(task.wanted_residual(0.0), task.tol / LIKELY_STEPS) / 8
    for attempt in range(2):
        for _ in settler.settle(settler.rows, values, goal):
            yield Update(task.values, fraction=settler.done / len(values))
        if not max(values.max(), -values.min()) <= HOPELESS_STEPS * problem.largest_reward:
            return False  # Rounding hides which action is better where a policy hardly ever ends.
        if not attempt and 2 * settler.done >= len(order):
            yield Method("components in order")
        before = int(counts.sum())
        settler.write_back(values, task.values, counts)
        tally = Tally(int(counts.sum()), counts)
        sweeps = -((before - tally.backups) // max(len(order), 1))
        yield Update(task.values, change=goal, phase="sweep", sweeps=sweeps, tally=tally)
        if settler.done < len(order):
            return False
        has_quick_proof = task.theta is not None or task.bounds.horizon(0.0) < np.inf
        if has_quick_proof and task.accepts(proof := task.bounds.prove(task.values, task.workers)):
            yield Candidate(task.values, proof=proof)
        if (found := prove_by_margins(problem, task.values, settler, goal, task.workers)) is None:
            break
        if task.accepts(found):
            yield Candidate(task.values, proof=found)
        goal *= task.tol / found.bound / 8
    return True
