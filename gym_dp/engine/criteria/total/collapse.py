"""Zero-reward loops, each merged into one state, and the way back to a policy for the real model."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gym_dp.engine.bellman import fill_q_values
from gym_dp.engine.graph import steer
from gym_dp.engine.problem import Problem
from gym_dp.model.rows import make_rows
from gym_dp.numerics.arrays import Flags, Floats, Indices, items_of, offsets


@dataclass(frozen=True, eq=False)
class Collapse:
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
        return np.unique(self.leader[self.members])

    def expand(self, original: Problem, choice: Indices, values: Floats | None = None) -> Indices:
        """A choice for the original problem that earns the same: walk to the chosen exit and take it."""
        source = self.origin.take(choice, mode="clip")
        expanded = original.first_choice()
        inner = np.flatnonzero(self.inner)[::-1]
        expanded[original.pair_state[inner]] = inner
        chosen = source[original.states]
        chosen = chosen[chosen >= 0]
        if values is not None:
            chosen = np.concatenate([self._equal_endings(original, source, values), chosen])
        expanded[original.pair_state[chosen]] = chosen
        doors = np.intersect1d(original.pair_state[chosen], self.members)
        steer(original, expanded, self.members, self.inner, doors)
        return expanded

    def _equal_endings(self, original: Problem, source: np.ndarray, values: Floats) -> np.ndarray:
        """Exits exactly as good as the chosen one that may end at once, so that nobody walks past a goal."""
        q_values = np.empty(len(self.inner))
        fill_q_values(original.rows, 1.0, values, q_values)
        pairs = np.flatnonzero((original.ending_probability > 0) & original.permitted)
        pairs = pairs[np.isin(original.pair_state[pairs], self.members)]
        rival = source[self.leader[original.pair_state[pairs]]]
        same_risk = original.ending_probability[pairs] >= original.ending_probability[rival]
        return np.asarray(pairs[(rival >= 0) & same_risk & (q_values[pairs] == q_values[rival])])


def collapse(problem: Problem, inner: Flags, members: Indices, label: np.ndarray) -> tuple[Problem, Collapse]:
    """Merge the members that share a label, dropping their inner pairs."""
    rows, n_states = problem.rows, problem.n_states
    _, first_member, component = np.unique(label[members], return_index=True, return_inverse=True)
    renamed = np.arange(2 * n_states, dtype=np.uint32)
    renamed[members] = members[first_member][component]
    leader = renamed[:n_states]

    n_pairs, added = len(rows.reward), len(members)
    added_successor = np.where(leader[members] == members, members + n_states, leader[members])
    pairs = np.concatenate([np.flatnonzero(~inner), n_pairs + np.arange(added)])
    owner = np.concatenate([leader[problem.pair_state[~inner]], members])
    pairs = pairs[np.argsort(owner, kind="stable")]
    first = np.append(rows.first_outcome, len(rows.successor) + np.arange(1, added + 1, dtype=np.uint32))
    first_outcome, outcomes = items_of(first, pairs)
    merged = make_rows(
        offsets(np.bincount(owner, minlength=n_states)),
        first_outcome,
        np.append(renamed[rows.successor], added_successor)[outcomes],
        np.append(rows.probability, np.ones(added))[outcomes],
        np.append(rows.reward, np.zeros(added))[pairs],
    )
    if isinstance(error := problem.reward_error, np.ndarray):
        error = np.append(error, np.zeros(added))[pairs]
    origin = np.where(pairs < n_pairs, pairs, -1)
    return replace(problem, rows=merged, reward_error=error), Collapse(inner, members, leader, origin)
