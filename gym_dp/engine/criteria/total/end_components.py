"""End components ("loops"): states and actions among which the agent can stay for ever."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.components import OUTSIDE, Components, components_of, downstream_first, graph_of
from gym_dp.engine.graph import Predecessors, predecessors
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Flags, Indices, frozen, owners, run_sums
from gym_dp.numerics.jit import kernel

QUICK_PROGRESS = 0.93
"""Plain passes go on while each leaves less than this share of the states."""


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


@kernel
def _forbid_leaving(rows: Rows, states: Indices, label: Indices, inside: Flags) -> tuple[int, int]:
    """Forbid the pairs that can leave their component, and take out of it each state that can then not move.

    Returns how many states are left, which it moves to the front, and how many pairs it forbade.
    """
    outside, kept, forbidden = np.uint32(len(label) - 1), 0, 0
    for state in states:
        moves = False
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            if inside[pair]:
                leaves = goes = False
                for outcome in range(rows.first_outcome[pair], rows.first_outcome[pair + 1]):
                    leaves |= label[min(rows.successor[outcome], outside)] != label[state]
                    goes |= rows.successor[outcome] != state
                inside[pair], moves, forbidden = not leaves, moves | (goes & (not leaves)), forbidden + leaves
        states[kept], label[state] = state, label[state] if moves else OUTSIDE
        kept += moves
    return kept, forbidden


def end_components(
    problem: Problem, candidates: Flags, parts: Components | None = None
) -> tuple[Flags, np.ndarray]:
    """The maximal end components among the candidate pairs: their pairs, and a label by state.

    `parts` are the problem's components, if those are known.
    """
    rows, inside, graph = problem.rows, candidates.copy(), graph_of(problem)
    label, states = (
        (parts or components_of(problem, graph)).label.copy(),
        downstream_first(problem, graph).copy(),
    )
    pruner = None
    while True:
        kept, forbidden = _forbid_leaving(rows, states, label, inside)
        if not kept or (pruner is not None and not forbidden):
            return inside, np.where(label[:-1] == OUTSIDE, np.arange(problem.n_states), label[:-1])
        is_quick, states = pruner is None and kept < QUICK_PROGRESS * len(states), states[:kept]
        if not is_quick:
            pruner = pruner or Pruner(problem)
            pruner.prune(inside)
            successor = np.where(inside[pruner.outcome_pair], rows.successor, np.uint32(problem.n_states))
            remaining = graph._replace(successor=frozen(successor, np.uint32))
            label = components_of(problem.with_states(states), remaining, states).label
