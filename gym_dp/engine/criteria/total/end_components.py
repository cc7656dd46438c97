"""End components ("loops"): states and actions among which the agent can stay for ever."""

from __future__ import annotations

import numpy as np

from gym_dp.engine.components import OUTSIDE, Components, components_of, downstream_first, graph_of
from gym_dp.engine.graph import Predecessors, predecessors
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows
from gym_dp.numerics.arrays import Flags, Indices, frozen
from gym_dp.numerics.jit import helper, kernel


@helper
def _moves(rows: Rows, state: int, pair: int) -> bool:
    moves = False
    for outcome in range(rows.first_outcome[pair], rows.first_outcome[pair + 1]):
        moves |= rows.successor[outcome] != state
    return moves


@kernel
def _forbid_entering(
    rows: Rows, states: Indices, lists: Predecessors, allowed: Flags, ways_out: Indices, queue: Indices
) -> None:
    for state in states:
        for pair in range(rows.first_pair[state], rows.first_pair[state + 1]):
            ways_out[state] += allowed[pair] and _moves(rows, state, pair)
    size = 0
    for closed in range(len(ways_out)):
        queue[size] = closed
        size += (ways_out[closed] == 0) & (lists.head[closed] != 0)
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


def prune(problem: Problem, allowed: Flags) -> None:
    """Forbid the pairs that enter a state with no way out, and so on, in time linear in the model."""
    lists = predecessors(problem, allowed, by_outcome=True)
    ways_out, queue = np.zeros(problem.n_states, np.uint32), np.empty(problem.n_states + 1, np.uint32)
    _forbid_entering(problem.rows, problem.states, lists, allowed, ways_out, queue)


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
    is_split = False
    while True:
        kept, forbidden = _forbid_leaving(rows, states, label, inside)
        if kept and (forbidden or not is_split):
            prune(problem.with_states(states := states[:kept]), inside)
            kept, forbidden = _forbid_leaving(rows, states, label, inside)[0], 1
        if not (kept and forbidden):
            return inside, np.where(
                label[:-1] == OUTSIDE, np.arange(problem.n_states, dtype=np.uint32), label[:-1]
            )
        successor = np.where(
            np.repeat(inside, np.diff(rows.first_outcome)), rows.successor, np.uint32(problem.n_states)
        )
        remaining, states = graph._replace(successor=frozen(successor, np.uint32)), states[:kept]
        label, is_split = components_of(problem.with_states(states), remaining, states).label, True
