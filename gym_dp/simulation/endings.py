"""How far an episode has to be played for its return to be known."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Flags, Floats, items_of, owners

NEGLIGIBLE_DISCOUNT = 1e-9


def steps_that_count(gamma: float) -> float:
    """After how many steps the discount leaves nothing of the rewards."""
    if gamma in (0, 1):
        return math.inf if gamma else 1
    return math.ceil(math.log(NEGLIGIBLE_DISCOUNT) / math.log(gamma))


class Fates(NamedTuple):
    """What a policy has ahead of it, in each state."""

    idle: Flags
    """It never ends, and earns nothing more."""
    endless: Flags
    """It never ends, and never stops earning or paying."""


def fates(mdp: MDP, weights: Floats) -> Fates:
    rows, n_states = mdp.rows, mdp.n_states
    taken, state_of_pair = weights > 0, owners(rows.first_pair)
    first, outcomes = items_of(rows.first_outcome, rows.rows_of(np.flatnonzero(taken)))
    state, successor = state_of_pair[taken][owners(first)], rows.successor[outcomes]
    goes_on = successor < n_states
    backwards = successor[goes_on], state[goes_on]
    can_end = reachable(n_states, *backwards, state[~goes_on])
    idle = ~can_end & ~reachable(n_states, *backwards, state_of_pair[taken & (rows.reward != 0)])
    return Fates(idle, ~can_end & ~reachable(n_states, *backwards, np.flatnonzero(idle)))


def reachable(n_states: int, states: NDArray[Any], next_states: NDArray[Any], starts: NDArray[Any]) -> Flags:
    """The states to which these moves can lead from a start."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    edges = states.astype(np.int32), next_states.astype(np.int32)
    graph = csr_array((np.ones(len(states)), edges), shape=(n_states, n_states))
    distances = dijkstra(graph, indices=np.unique(starts), unweighted=True, min_only=True)
    return np.asarray(np.isfinite(distances))
