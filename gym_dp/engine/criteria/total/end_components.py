"""End components ("loops"): states and actions among which the agent can stay for ever."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.graph import Predecessors, predecessors
from gym_dp.engine.problem import Problem
from gym_dp.numerics.arrays import Flags, Indices, owners, run_sums
from gym_dp.numerics.jit import kernel


@kernel
def _forbid_entering(
    lists: Predecessors, allowed: Flags, ways_out: np.ndarray, queue: Indices, size: int
) -> None:
    while size:
        size -= 1
        state = queue[size]
        link = lists.head[state]
        while link:
            pair, source = lists.pair[link], lists.source[link]
            if allowed[pair] and source != state:
                allowed[pair] = False
                ways_out[source] -= 1
                if ways_out[source] == 0:
                    queue[size] = source
                    size += 1
            link = lists.following[link]


class Pruner:
    """Forbids the pairs that enter a state with no way out, and so on, in time linear in the model."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.lists = predecessors(problem, by_outcome=True)
        self.outcome_pair = owners(problem.rows.first_outcome)
        self.outcome_state = problem.pair_state[self.outcome_pair]
        self.moves = run_sums(problem.rows.first_outcome, problem.rows.successor != self.outcome_state) > 0

    def prune(self, allowed: Flags) -> None:
        ways_out = run_sums(self.problem.rows.first_pair, allowed & self.moves).astype(np.int64)
        closed = np.flatnonzero(ways_out == 0)
        queue = np.empty(self.problem.n_states, np.uint32)
        queue[: len(closed)] = closed
        _forbid_entering(self.lists, allowed, ways_out, queue, len(closed))


def end_components(problem: Problem, candidates: Flags) -> tuple[Flags, np.ndarray]:
    """The maximal end components among candidate pairs that cannot end: their pairs, and a label by state."""
    rows, inside = problem.rows, candidates.copy()
    pruner = Pruner(problem)
    while True:
        pruner.prune(inside)
        edges = np.flatnonzero((inside & pruner.moves)[pruner.outcome_pair])
        if not len(edges):
            return inside, np.arange(problem.n_states)
        sources, targets = pruner.outcome_state[edges], rows.successor[edges]
        label = _strong_components(problem.n_states, sources, targets)
        crossing = edges[label[sources] != label[targets]]
        if not len(crossing):
            return inside, label
        inside[pruner.outcome_pair[crossing]] = False


def _strong_components(n_states: int, sources: Indices, targets: Indices) -> np.ndarray:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    edges = sources.astype(np.int32), targets.astype(np.int32)
    graph = csr_array((np.ones(len(sources)), edges), shape=(n_states, n_states))
    return np.asarray(connected_components(graph, connection="strong")[1])
