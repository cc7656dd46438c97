"""Strongly connected components: the largest sets of states that can all reach each other."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.problem import Problem
from gym_dp.numerics.arrays import Flags, Indices
from gym_dp.numerics.jit import helper, kernel

FINISHED = 2**31
"""A state's rank is 0 until it is found, then its turn, and at last this plus its component's place."""
OUTSIDE = 2**32 - 1
ON_PATH, CUT = 1, 2
NO_LIMIT = 2**62


class Graph(NamedTuple):
    """Each state's edges are a span of `successor`. Those to the end of the episode are ignored."""

    successor: Indices
    begin: Indices
    end: Indices


class Components(NamedTuple):
    order: Indices
    """Each component after all that it leads to. Within one, only edges into cut states point forwards."""
    cycles: Indices
    """Where each component of two or more states begins and ends in `order`: two entries for each."""
    label: Indices
    """By state, and last for the end of the episode. It is the same within a component."""
    mark: NDArray[np.uint8]
    """By state: `CUT` for some that together cut every cycle."""

    @property
    def most_cuts(self) -> int:
        """In one component."""
        return int(np.unique(self.label[self.mark == CUT], return_counts=True)[1].max(initial=0))


class Stacks(NamedTuple):
    path: Indices
    cursor: Indices
    low: Indices
    waiting: Indices
    """The states that the search has left, whose component is not yet complete."""


@helper
def search_from(
    graph: Graph, roots: Indices, stacks: Stacks, out: Components, most_cuts: int
) -> tuple[int, int]:
    """Tarjan's algorithm in Pearce's form. Returns the lengths of `order` and `cycles`; -1 if it gave up."""
    rank, mark, outside = out.label, out.mark, np.uint32(len(out.label) - 1)
    turn = done = cycles = waiting = cuts = 0
    for root in roots:
        if rank[root]:
            continue
        state, depth, turn = root, 0, turn + 1
        rank[state], mark[state] = turn, ON_PATH
        cursor, end, low = graph.begin[state], graph.end[state], rank[state]
        while True:
            if cursor < end:
                target = min(graph.successor[cursor], outside)
                cursor = np.uint32(cursor + 1)
                there = rank[target]
                if there >= FINISHED or target == state:
                    continue
                if there:
                    low = min(low, there)
                    if mark[target] == ON_PATH:
                        mark[target], cuts = ON_PATH | CUT, cuts + 1
                        if cuts > most_cuts:
                            return -1, 0
                    continue
                stacks.path[depth], stacks.cursor[depth], stacks.low[depth] = state, cursor, low
                state, depth, turn = target, depth + 1, turn + 1
                rank[state], mark[state] = turn, ON_PATH
                cursor, end, low = graph.begin[state], graph.end[state], rank[state]
                continue
            mark[state] &= CUT
            if low < rank[state]:
                rank[state], stacks.waiting[waiting] = low, state
                waiting += 1
            else:
                label, first = FINISHED + done, waiting
                while first and rank[stacks.waiting[first - 1]] >= low:
                    first -= 1
                if first < waiting:
                    out.cycles[cycles], out.cycles[cycles + 1] = done, done + waiting - first + 1
                    for at in range(first, waiting):
                        out.order[done], rank[stacks.waiting[at]] = stacks.waiting[at], label
                        done += 1
                    cycles, waiting, cuts = cycles + 2, first, 0
                out.order[done], rank[state] = state, label
                done += 1
            if not depth:
                break
            depth -= 1
            state, cursor, low = stacks.path[depth], stacks.cursor[depth], min(low, stacks.low[depth])
            end = graph.end[state]
    return done, cycles


@kernel
def _search(graph: Graph, roots: Indices, stacks: Stacks, out: Components, most_cuts: int) -> tuple[int, int]:
    return search_from(graph, roots, stacks, out, most_cuts)


def room_for_search(n_states: int, most_found: int) -> tuple[Stacks, Components]:
    """The search enters only the states whose label has been set to 0."""
    stacks = Stacks._make(np.empty(most_found, np.uint32) for _ in Stacks._fields)
    by_state = np.full(n_states + 1, OUTSIDE, np.uint32), np.zeros(n_states + 1, np.uint8)
    return stacks, Components(np.empty(most_found, np.uint32), np.empty(most_found, np.uint32), *by_state)


def search(problem: Problem, graph: Graph, roots: Indices, most_cuts: int) -> Components | None:
    """The components of the live states that the roots lead to; None once one needs over `most_cuts` cuts."""
    stacks, found = room_for_search(problem.n_states, len(problem.states))
    found.label[problem.states] = 0
    done, cycles = _search(graph, roots, stacks, found, most_cuts)
    return None if done < 0 else found._replace(order=found.order[:done], cycles=found.cycles[:cycles])


def graph_of(problem: Problem) -> Graph:
    """Every outcome of every pair."""
    successor, first = problem.outcomes_by_state
    return Graph(successor, first[:-1], first[1:])


def graph_of_choice(problem: Problem, choice: Indices) -> Graph:
    first, rows = problem.rows.first_outcome, problem.rows.rows_of(choice)
    return Graph(problem.rows.successor, first.take(rows, mode="clip"), first.take(rows + 1, mode="clip"))


def components_of(problem: Problem, graph: Graph, roots: Indices | None = None) -> Components:
    found = search(problem, graph, downstream_first(problem, graph) if roots is None else roots, NO_LIMIT)
    assert found is not None
    return found


def downstream_first(problem: Problem, graph: Graph) -> Indices:
    """The live states, from the end that most edges point to. The search then stays in the cache."""
    sample = _sample_of(problem)
    points_up = graph.successor.take(graph.begin[sample], mode="clip") > sample
    return problem.states[::-1].copy() if 2 * np.count_nonzero(points_up) > len(sample) else problem.states


def reached_by(problem: Problem, choice: Indices, roots: Indices) -> Indices:
    """The live states that a choice can visit from the roots."""
    return components_of(problem, graph_of_choice(problem, choice), roots).order


@kernel
def _mark_sealed(graph: Graph, found: Components, sealed: Flags) -> None:
    outside, position = np.uint32(len(found.label) - 1), 0
    while position < len(found.order):
        first, label, leaves = position, found.label[found.order[position]], False
        while position < len(found.order) and found.label[found.order[position]] == label:
            state = found.order[position]
            edge = graph.begin[state]
            while not leaves and edge < graph.end[state]:
                leaves = found.label[min(graph.successor[edge], outside)] != label
                edge = np.uint32(edge + 1)
            position += 1
        if not leaves:
            for at in range(first, position):
                sealed[found.order[at]] = True


def sealed_states(graph: Graph, found: Components) -> Flags:
    """Those of the components that no edge leaves."""
    sealed = np.zeros(len(found.label) - 1, bool)
    _mark_sealed(graph, found, sealed)
    return sealed


class Shape(NamedTuple):
    """What most states are like, judged from a sample."""

    is_reversible: bool
    """They have a move that the next can undo."""
    is_chain: bool
    """They lead to two other states at most."""


@kernel
def _count_shapes(graph: Graph, states: Indices) -> tuple[int, int]:
    reversible = in_chain = 0
    for state in states:
        returns, neighbours, one, other = False, 0, state, state
        for edge in range(graph.begin[state], min(graph.end[state], np.uint32(graph.begin[state] + 64))):
            there = graph.successor[edge]
            if there < len(graph.begin) and there != state and there != one and there != other:
                neighbours, one, other = neighbours + 1, there, one
                for back in range(
                    graph.begin[there], min(graph.end[there], np.uint32(graph.begin[there] + 64))
                ):
                    returns |= graph.successor[back] == state
                if neighbours > 4:
                    break
        reversible, in_chain = reversible + returns, in_chain + (neighbours <= 2)
    return reversible, in_chain


def shape_of(problem: Problem, graph: Graph) -> Shape:
    reversible, in_chain = _count_shapes(graph, sample := _sample_of(problem))
    return Shape(2 * reversible > len(sample), in_chain > 0.9 * len(sample))


def _sample_of(problem: Problem) -> Indices:
    return problem.states[:: len(problem.states) // 64 + 1].copy()
