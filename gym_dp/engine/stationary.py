"""Where a policy spends its time in the long run."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gym_dp.engine.chain import expected_visits, reached_chain, without
from gym_dp.engine.components import components_of, graph_of
from gym_dp.engine.criteria import kind_of_problem
from gym_dp.engine.problem import Problem
from gym_dp.model.mdp import MDP
from gym_dp.numerics.arrays import Floats, owners

NEARLY_UNDISCOUNTED = 1 - 1e-7


def endless_shares(mdp: MDP, weights: Floats) -> Floats:
    """The long-run share of steps in each state of the loops that the policy enters and never leaves.

    A loop gets the probability of entering it. Within it, the shares are those of the visits between two
    returns to one state, which holds for a periodic loop too.
    """
    reached, n_states = reached_chain(mdp, weights), mdp.n_states
    chain = kind_of_problem(1.0)(reached.rows, 1.0, reached.states, roundings=reached.roundings)
    if not (recurrent := chain.recurrent_states()).any():
        return np.zeros(n_states)
    states, loops = np.flatnonzero(recurrent), chain.with_states(chain.states[recurrent[chain.states]])
    loop = np.unique(components_of(loops, graph_of(loops)).label[states], return_inverse=True)[1]
    arrivals = mdp.start + _after_a_step(chain, expected_visits(without(chain, recurrent), mdp.start))
    entered = np.bincount(loop, arrivals[states])

    # Returns to a rare state could be too far apart for float64, so each loop goes by its commonest.
    order = np.lexsort((-_roughly(loops, recurrent / len(states))[states], loop))
    anchors = np.zeros(n_states, bool)
    anchors[states[order[np.unique(loop[order], return_index=True)[1]]]] = True
    departures = _after_a_step(chain, anchors.astype(np.float64)) * ~anchors
    visits = (expected_visits(loops.ending_at(anchors), departures) + anchors)[states]
    shares = np.zeros(n_states)
    shares[states] = visits * (entered / np.bincount(loop, visits))[loop]
    return shares


def _after_a_step(chain: Problem, amounts: Floats) -> Floats:
    rows = chain.rows
    moved = amounts[chain.pair_state[owners(rows.first_outcome)]] * rows.probability
    return np.asarray(np.bincount(rows.successor, moved, len(amounts))[: len(amounts)], np.float64)


def _roughly(loops: Problem, start: Floats) -> Floats:
    fading = kind_of_problem(NEARLY_UNDISCOUNTED)(loops.rows, NEARLY_UNDISCOUNTED, loops.states)
    return expected_visits(replace(fading, roundings=loops.roundings), start)
