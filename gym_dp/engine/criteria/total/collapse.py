"""Zero-reward loops, each merged into one state, and the way back to a policy for the real model."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gym_dp.engine.bellman import ending_chance, q_value
from gym_dp.engine.graph import steer
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import Rows, make_rows
from gym_dp.numerics.arrays import Flags, Floats, Indices, Integers, distinct, items_of
from gym_dp.numerics.jit import kernel

LAST, ALONE = 2**32 - 2, 2**32 - 1
"""In place of the next member of a loop: after its last, and for a state on none."""


class Collapse(NamedTuple):
    """Within a zero-reward loop the agent moves for free, so all its states have one value.

    The states keep their numbers. One of each loop, its leader, takes over the pairs that leave the loop,
    and gains a last one, "stay for ever", which ends for 0. The others only hand on to the leader.
    """

    inner: Flags
    """The original pairs that make up the loops."""
    members: Indices
    leader: Indices
    """By state. A state outside the loops leads itself."""
    origin: np.ndarray
    """The original of each pair of the collapsed problem; -1 for those that were added."""

    @property
    def leaders(self) -> Indices:
        return np.asarray(self.members[self.leader[self.members] == self.members])

    def expand(self, original: Problem, choice: Indices, values: Floats | None = None) -> Indices:
        """A choice for the original problem that earns the same: walk to the chosen exit and take it."""
        source = self.origin.take(choice, mode="clip")
        expanded = source.astype(np.uint32)
        inner = np.flatnonzero(self.inner)[::-1]
        expanded[original.states_of(inner)] = inner
        exits = source[self.members]
        exits = exits[exits >= 0]
        if values is not None:
            exits = np.concatenate([self._equal_endings(original, source, values), exits])
        expanded[doors := original.states_of(exits)] = exits
        steer(original.with_states(self.members), expanded, self.members, self.inner, distinct(doors))
        return expanded

    def _equal_endings(self, original: Problem, source: np.ndarray, values: Floats) -> np.ndarray:
        """Exits exactly as good as the chosen one that may end at once, so that nobody walks past a goal."""
        _, pairs = items_of(original.rows.first_pair, self.members)
        rival = source[self.leader[original.states_of(pairs)]]
        usable = (rival >= 0) & (original.rows.reward[pairs] > -np.inf)
        pairs, both = pairs[usable], np.concatenate([pairs[usable], rival[usable]])
        q_values, risks = np.empty((2, len(both)))
        _describe(original.rows, both, values, q_values, risks)
        (own_q, rival_q), (risk, rival_risk) = q_values.reshape(2, -1), risks.reshape(2, -1)
        return np.asarray(pairs[(risk > 0) & (risk >= rival_risk) & (own_q == rival_q)])


@kernel
def _describe(rows: Rows, pairs: Integers, values: Floats, q_values: Floats, ending: Floats) -> None:
    for at in range(len(pairs)):
        q_values[at], ending[at] = q_value(rows, 1.0, pairs[at], values), ending_chance(rows, pairs[at])


@kernel
def _merge(rows: Rows, loops: Collapse, following: Indices, out: Rows) -> tuple[int, int]:
    """Fill in the collapsed rows and `loops.origin`. `following` chains each loop's members, leader first."""
    n_states, pair, at = np.uint32(len(loops.leader)), np.uint32(0), np.uint32(0)
    for state in range(n_states):
        out.first_pair[state], member = (
            pair,
            np.uint32(state) if loops.leader[state] == state else np.uint32(LAST),
        )
        while member < LAST:
            for old in range(rows.first_pair[member], rows.first_pair[member + 1]):
                if not loops.inner[old]:
                    loops.origin[pair], out.first_outcome[pair], out.reward[pair] = old, at, rows.reward[old]
                    pair = np.uint32(pair + 1)
                    for outcome in range(rows.first_outcome[old], rows.first_outcome[old + 1]):
                        target = rows.successor[outcome]
                        out.successor[at] = loops.leader[target] if target < n_states else target
                        out.probability[at], at = rows.probability[outcome], np.uint32(at + 1)
            member = following[member]
        if following[state] != ALONE:
            loops.origin[pair], out.first_outcome[pair], out.reward[pair] = -1, at, 0.0
            out.successor[at] = (
                np.uint32(state + n_states) if loops.leader[state] == state else loops.leader[state]
            )
            out.probability[at], pair, at = 1.0, np.uint32(pair + 1), np.uint32(at + 1)
    out.first_pair[n_states], out.first_outcome[pair] = pair, at
    return int(pair), int(at)


def collapse(problem: Problem, inner: Flags, members: Indices, label: np.ndarray) -> tuple[Problem, Collapse]:
    """Merge the members that share a label, dropping their inner pairs."""
    rows, n_states = problem.rows, problem.n_states
    grouped = members[np.argsort(label[members], kind="stable")]
    begins = np.append(True, np.diff(label[grouped]) != 0)
    leader, following = np.arange(n_states, dtype=np.uint32), np.full(n_states, ALONE, np.uint32)
    leader[grouped] = grouped[begins][np.cumsum(begins) - 1]
    following[grouped] = np.where(np.roll(begins, -1), LAST, np.roll(grouped, -1))

    pairs, outcomes = len(rows.reward) + len(members), len(rows.successor) + len(members)
    indices = (np.empty(size, np.uint32) for size in (n_states + 1, pairs + 1, outcomes))
    out = Rows._make((*indices, np.empty(outcomes), np.empty(pairs), None))
    loops = Collapse(inner, members, leader, np.empty(pairs, np.int64))
    pairs, outcomes = _merge(rows, loops, following, out)
    by_outcome, origin = (out.successor[:outcomes], out.probability[:outcomes]), loops.origin[:pairs]
    merged = make_rows(out.first_pair, out.first_outcome[: pairs + 1], *by_outcome, out.reward[:pairs])
    if isinstance(error := problem.reward_error, np.ndarray):
        error = np.append(error, 0.0)[origin]
    return replace(problem, rows=merged, reward_error=error), loops._replace(origin=origin)
