"""How each legal action compares with the best, in each state and at each time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.greedy import pair_values
from gym_dp.engine.solution import Solution
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Flags, Floats, Integers, owners


def by_state(combine: np.ufunc, mdp: Outline, by_pair: NDArray[Any], empty: Any) -> NDArray[Any]:
    """Combine the pairs of each state, along the last axis."""
    acts = np.diff(mdp.first_pair) > 0
    result = np.full((*by_pair.shape[:-1], mdp.n_states), empty, by_pair.dtype)
    if acts.any():
        result[..., acts] = combine.reduceat(by_pair, mdp.first_pair[:-1][acts].astype(np.int64), axis=-1)
    return result


def best_of(mdp: Outline, q_values: Floats) -> Floats:
    """For each pair, the highest of these numbers in its state."""
    return by_state(np.fmax, mdp, q_values, -np.inf)[..., owners(mdp.first_pair)]


def first_pair_of(mdp: Outline, wanted: Flags) -> Integers:
    """In each state, the first of the wanted pairs, or -1."""
    count = wanted.shape[-1]
    first = by_state(np.minimum, mdp, np.where(wanted, np.arange(count), count), count)
    return np.where(first < count, first, -1)


def taken_by(mdp: Outline, policy: NDArray[Any]) -> Flags:
    """The pairs that a policy of actions takes."""
    return np.asarray(mdp.pair_action == policy[..., owners(mdp.first_pair)])


def has_choice(solution: Solution) -> Flags:
    """The states in which the policy says something."""
    return ~(solution.mdp.terminal | solution.unadvised)


def steps_back(mdp: MDP, policies: NDArray[Any], payments: Floats | None) -> Iterator[tuple[Floats, Floats]]:
    """The states' values and the pairs' Q-values under `policies`, as rewards, by steps left."""
    final = np.zeros(mdp.n_states) if payments is None else mdp.signed(payments)
    values, waiting = final, final * mdp.terminal
    for policy in policies:
        q_values = pair_values(mdp, np.append(values, waiting))
        waiting = mdp.gamma * waiting
        own = by_state(np.maximum, mdp, np.where(taken_by(mdp, policy), q_values, -np.inf), 0.0)
        values = np.where(mdp.terminal, waiting, own)
        yield values, q_values


def steps_of(solution: Solution) -> Iterator[tuple[Floats, Floats]]:
    """`steps_back` for a solution with a horizon."""
    assert solution.policies is not None
    mdp = solution.mdp.known().replace(gamma=solution.gamma)
    return steps_back(mdp, solution.policies, solution.final_payments)


def q_values_by_time(solution: Solution) -> Iterator[Floats]:
    """The pairs' Q-values as rewards: once, or under a horizon for 1, 2... steps left."""
    if solution.policies is None:
        yield solution.mdp.signed(solution.q_by_pair)
        return
    for _, q_values in steps_of(solution):
        yield q_values


def runners_up(solution: Solution) -> tuple[Integers, Floats]:
    """In each state, the best action other than the policy's, and how much worse it is; else -1 and NaN."""
    mdp, policy = solution.mdp, solution.policy
    if solution.known_q_values is not None and not len(mdp.pair_action):
        # A learner without a model has only its table to say what is legal.
        table, states = mdp.signed(solution.known_q_values).copy(), np.arange(mdp.n_states)
        policy = policy if policy.ndim == 1 else policy.argmax(axis=1)
        own, table[states, policy] = table[states, policy], -np.inf
        second, other = np.where(table.max(axis=1) > -np.inf, table.argmax(axis=1), -1), table.max(axis=1)
    else:
        q_values = mdp.signed(solution.q_by_pair)
        taken = taken_by(mdp, policy if policy.ndim == 1 else policy.argmax(axis=1))
        rest = np.where(taken, -np.inf, q_values)
        own, other = (
            by_state(np.maximum, mdp, q, -np.inf) for q in (np.where(taken, q_values, -np.inf), rest)
        )
        pair = first_pair_of(mdp, ~taken & (rest == best_of(mdp, rest)))
        second = np.append(mdp.pair_action.astype(np.int64), -1)[pair]
    second = np.where(has_choice(solution), second, -1)
    margin = np.subtract(own, other, out=np.zeros(len(own)), where=own != other)
    margin[np.abs(margin) <= solution.tol + 1e-14 * np.abs(np.nan_to_num(own, neginf=0.0))] = 0.0
    return second, np.where(second < 0, np.nan, margin)


def ways_out(mdp: MDP, allowed: Flags, resting: Flags) -> Integers:
    """In each state, an allowed pair that may lead nearer to an ending or a resting state; else -1.

    Without a discount, going round a loop can tie with the best action and yet earn nothing. Tied actions
    earn the values if every state that is not itself resting has such a way out.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    rows, n_states, pairs = mdp.rows.unshared(), mdp.n_states, np.flatnonzero(allowed)
    pair = owners(rows.first_outcome).astype(np.int64)
    used = allowed[pair] & (rows.probability > 0)
    root, successor = n_states + len(allowed), rows.successor[used].astype(np.int64)
    arrives = np.append(resting, np.ones(n_states, bool))[successor]
    # The search runs backwards: from a state to the pairs that lead there, and from those to their states.
    begins = np.append(np.where(arrives, root, successor), n_states + pairs)
    ends = np.append(n_states + pair[used], owners(mdp.first_pair)[pairs])
    graph = csr_array((np.ones(len(begins)), (begins, ends)), shape=(root + 1, root + 1))
    found_from = breadth_first_order(graph, root)[1][:n_states].astype(np.int64)
    return np.where(found_from < 0, -1, found_from - n_states)
