"""A greedy policy that also ends.

Without a discount, an action that goes round in a circle can look as good as one that gets somewhere, and
a policy that takes it earns none of the value that was learned.
"""

from __future__ import annotations

import numpy as np

from gym_dp.learning.loop.evidence import ENDED, MOVES, Evidence
from gym_dp.numerics.arrays import Floats, Integers

# Lengths that only break ties. SciPy would take a length of 0 for no edge.
NEXT_TO_NOTHING, LEAST_DEPARTURE = 1e-200, 1e-100


def proper_policy(q_values: Floats, evidence: Evidence) -> Integers:
    """The best action tried, or where that was never seen to lead to an end, the least worse that was."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    n_states, n_actions = q_values.shape
    moves = evidence.moves[: evidence.counts[MOVES]]
    # A later mask may have ruled out an action that was tried.
    state, action, successor = moves[np.isfinite(q_values[moves[:, 0], moves[:, 1]])].T
    tried = np.where(evidence.seen != 0, q_values, -np.inf)
    best, greedy = tried.max(axis=1), tried.argmax(axis=1)
    pairs, pair_of_move = np.unique(state * n_actions + action, return_inverse=True)
    owner, choice = np.divmod(pairs, n_actions)
    gap = np.subtract(
        best[owner], tried[owner, choice], where=choice != greedy[owner], out=np.zeros(len(pairs))
    )

    # Search backwards, through a graph whose nodes are the states, then the end, then the pairs.
    end, first_pair = n_states, n_states + 1
    tails = np.append(np.where(successor == ENDED, end, successor), first_pair + np.arange(len(pairs)))
    heads = np.append(first_pair + pair_of_move, owner)
    lengths = np.append(np.zeros(len(state)), gap + LEAST_DEPARTURE * (choice != greedy[owner]))
    size, edges = first_pair + len(pairs), (tails.astype(np.int32), heads.astype(np.int32))
    graph = csr_array((lengths + NEXT_TO_NOTHING, edges), shape=(size, size))
    # Where nothing more is to be gained or lost, going on for ever is as good as ending.
    settled = best == 0
    ends = np.append(np.flatnonzero(settled), end)
    via = dijkstra(graph, indices=ends, min_only=True, return_predecessors=True)[1][:n_states]

    policy = np.where(settled, greedy, q_values.argmax(axis=1))
    policy[via >= 0] = choice[via[via >= 0] - first_pair]
    return np.asarray(policy)
