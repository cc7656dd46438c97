"""Checking a policy against a model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.mdp import MDP
from gym_dp.model.rows import Floats, owners
from gym_dp.model.start import SUM_TOLERANCE


def policy_array(mdp: MDP, policy: Any) -> NDArray[Any]:
    """A checked copy of a policy, as (S,) action numbers or (S, A) probabilities. Illegal actions pass.

    A policy is one of those arrays, a `Solution`, or a dict from state labels to action labels.
    """
    if isinstance(policy, Mapping):
        return _from_labels(mdp, policy)
    if getattr(policy, "policies", None) is not None:
        raise ValueError("this policy depends on the steps left; score it with dp.outcomes")
    array = np.array(getattr(policy, "policy", policy))
    shapes = (mdp.n_states,), (mdp.n_states, mdp.n_actions)
    if array.shape not in shapes or array.dtype.kind not in "biuf":
        raise ValueError(
            f"the policy has shape {array.shape} and type {array.dtype}, but must be {shapes[0]} action "
            f"numbers or {shapes[1]} probabilities"
        )
    if array.ndim == 1:
        valid = (array >= 0) & (array < mdp.n_actions) & (array == np.round(array))
        if not valid.all():
            state = int(np.argmin(valid))
            raise ValueError(
                f"the policy takes action {array[state]} in state {mdp.state_names.show(state)}, "
                f"but the actions are 0 to {mdp.n_actions - 1}"
            )
        return array.astype(np.int64)
    array = array.astype(np.float64)
    blank = mdp.terminal & ~array.any(axis=1)
    array[blank] = uniform_probabilities(mdp)[blank]
    total = array.sum(axis=1)
    valid = (array >= 0).all(axis=1) & (np.abs(total - 1) <= SUM_TOLERANCE)
    if not valid.all():
        state = int(np.argmin(valid))
        raise ValueError(
            f"the policy's probabilities in state {mdp.state_names.show(state)} are {array[state]}, "
            "but none may be negative and they must sum to 1"
        )
    return np.asarray(array / total[:, None])


def _from_labels(mdp: MDP, policy: Mapping[Any, Any]) -> NDArray[Any]:
    actions = np.where(mdp.terminal, mdp.legal.argmax(axis=1), -1)
    for state, action in policy.items():
        actions[mdp.state_names.number(state)] = mdp.action_names.number(action)
    if actions.min() < 0:
        raise ValueError(f"the policy has no action for state {mdp.state_names.show(int(actions.argmin()))}")
    return actions


def uniform_probabilities(mdp: MDP) -> Floats:
    return np.asarray(mdp.legal / mdp.legal.sum(axis=1, keepdims=True))


def pair_weights(mdp: MDP, policy: NDArray[Any]) -> Floats:
    """The probability with which a `policy_array` takes each pair. It refuses illegal actions."""
    if policy.ndim == 1:
        illegal = ~mdp.legal[np.arange(mdp.n_states), policy]
    else:
        illegal = ((policy > 0) & ~mdp.legal).any(axis=1)
    if (illegal := illegal & ~mdp.terminal).any():
        state = int(np.argmax(illegal))
        action = policy[state] if policy.ndim == 1 else np.argmax((policy[state] > 0) & ~mdp.legal[state])
        allowed = ", ".join(map(mdp.action_names.show, mdp.legal_actions(state)[:12]))
        raise ValueError(
            f"the policy takes action {mdp.action_names.show(int(action))} in state "
            f"{mdp.state_names.show(state)}, where it is illegal; that state allows {allowed}"
        )
    owner = owners(mdp.rows.first_pair)
    taken = policy[owner] == mdp.pair_action if policy.ndim == 1 else policy[owner, mdp.pair_action]
    return np.asarray(taken, np.float64)
