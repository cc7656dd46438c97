"""Laying a solution over a model that may list the same states and actions in another order."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.engine.solution import Solution
from gym_dp.model.errors import ModelError
from gym_dp.model.labels import Names
from gym_dp.model.outline import Outline
from gym_dp.numerics.arrays import Integers


def in_order_of(mdp: Outline, solution: Solution) -> Solution:
    """The solution itself if its numbers mean what the model's do, and otherwise a copy matched by label."""
    own = solution.mdp
    if (own.n_states, own.n_actions) != (mdp.n_states, mdp.n_actions):
        raise ValueError(
            f"the solution is for {own.n_states:,} states and {own.n_actions:,} actions, "
            f"but this model has {mdp.n_states:,} and {mdp.n_actions:,}"
        )
    new_state, new_action = (
        _numbers(own.state_names, mdp.state_names),
        _numbers(own.action_names, mdp.action_names),
    )
    if (np.diff(new_state) > 0).all() and (np.diff(new_action) > 0).all():
        return solution
    states, actions = np.argsort(new_state), np.argsort(new_action)

    def table(by_state_and_action: NDArray[Any]) -> NDArray[Any]:
        return by_state_and_action[np.ix_(states, actions)]

    def reordered(policy: NDArray[Any]) -> NDArray[Any]:
        return new_action[policy[states]] if policy.ndim == 1 else table(policy)

    policy, policies, q_values = solution.policy, solution.policies, solution.known_q_values
    return replace(
        solution,
        mdp=mdp,
        values=solution.values[states],
        policy=reordered(policy),
        policies=None if policies is None else np.array(list(map(reordered, policies))),
        known_q_values=None if q_values is None else table(q_values),
        pair_q_values=None,
        stage_values=None if solution.stage_values is None else solution.stage_values[:, states],
        final_payments=None if solution.final_payments is None else solution.final_payments[states],
        backup_counts=solution.backup_counts[states],
        covered=np.zeros(mdp.n_states, bool),  # Its proof was for another model.
        history=[],
    )


def _numbers(theirs: Names, ours: Names) -> Integers:
    """Our number for each of theirs. Where only one side has names, numbers are all there is to go by."""
    if theirs.labels == ours.labels:
        return np.arange(ours.count)
    numbers = range(ours.count)
    their_labels, our_labels = theirs.labels or numbers, ours.labels or numbers
    if None in (theirs.labels, ours.labels) and set(their_labels) != set(our_labels):
        return np.arange(ours.count)
    try:
        return np.array([ours.number(label) for label in their_labels])
    except ModelError as error:
        raise ValueError(f"the solution is for another model: in this one, {error}") from None
