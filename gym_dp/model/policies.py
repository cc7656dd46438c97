"""Reading a policy, in any form, as an array over a model's states."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.model.agents import (
    METHODS,
    Agent,
    action_number,
    asking,
    is_asked,
    is_object,
    no_agent,
    refuse_random_agent,
)
from gym_dp.model.errors import ModelError
from gym_dp.model.matching import is_solution, matching_actions, matching_states, same_numbers, same_pairs
from gym_dp.model.mdp import MDP
from gym_dp.model.observations import observation_of
from gym_dp.model.outline import Outline
from gym_dp.model.per_state import Entries, is_blank, is_labelled, number_of, read_entries
from gym_dp.model.start import SUM_TOLERANCE, without_rounding_below_zero
from gym_dp.numerics.arrays import Floats, Integers, owners

# Each state is asked at least twice, and a small model more often, to notice an agent that acts at random.
FEWEST_QUESTIONS = 200


class _Choices(NamedTuple):
    """The actions that a policy takes, one entry each."""

    states: Integers
    actions: Integers
    chances: Floats | None = None
    """None for a deterministic policy."""


def read_policy(mdp: Outline, policy: Agent, source: object = None) -> NDArray[Any]:
    """(S,) legal actions, or (S, A) probabilities of them.

    `source` is where `mdp` came from. If it is an environment, a function sees observations and not labels.
    An object with `act` or `predict` always does.
    """
    if getattr(policy, "__name__", None) in METHODS:
        policy = getattr(policy, "__self__", policy)
    if is_solution(policy):
        if policy.policies is not None:
            raise ValueError(
                "this policy depends on the steps left; score it with dp.outcomes or dp.simulate"
            )
        return _from_solution(mdp, policy.mdp, policy.policy)
    if is_asked(policy):
        return _as_array(mdp, _by_asking(mdp, policy, source))
    found = read_entries(policy, mdp.state_names, mdp.terminal, "action")
    return _as_array(mdp, _by_number(mdp, policy) if found is None else _legal(mdp, _by_label(mdp, found)))


def read_schedule(mdp: Outline, solution: Any) -> NDArray[Any]:
    """A horizon solution's `policies`, in the numbers of `mdp`."""
    if solution.by_period and not _is_legal(mdp, solution):
        raise ValueError(
            "this plan is for a model that changes by period, and takes actions that this one lacks"
        )
    if same_pairs(solution.mdp, mdp):
        return np.asarray(solution.policies)
    return np.array([_from_solution(mdp, solution.mdp, policy) for policy in solution.policies])


def _is_legal(mdp: Outline, solution: Any) -> bool:
    if not same_numbers(solution.mdp, mdp):
        return True  # Reading it by label will tell.
    plan = solution.policies
    if plan.ndim == 3:
        return not plan[:, ~(mdp.legal | mdp.terminal[:, None])].any()
    return bool((mdp.legal[np.arange(mdp.n_states), plan] | mdp.terminal).all())


def _by_number(mdp: Outline, policy: Any) -> _Choices:
    shapes = (mdp.n_states,), (mdp.n_states, mdp.n_actions)
    if (array := np.asarray(policy)).ndim == 0:
        raise no_agent(policy)
    if array.shape not in shapes or array.dtype.kind not in "biuf":
        raise ValueError(
            f"the policy has shape {array.shape} and type {array.dtype}, but must be {shapes[0]} action "
            f"numbers, {shapes[1]} probabilities, or a dict from states to actions"
        )
    if array.ndim == 2:
        states, actions = np.nonzero(array)
        return _Choices(states, actions, array[states, actions].astype(np.float64))
    if not (valid := (array >= 0) & (array < mdp.n_actions) & (array == np.round(array))).all():
        state = int(np.argmin(valid))
        raise ValueError(
            f"the policy takes action {array[state]} in state {mdp.state_names.show(state)}, "
            f"but the actions are 0 to {mdp.n_actions - 1}"
        )
    return _Choices(np.arange(mdp.n_states), array.astype(np.int64))


def _by_label(mdp: Outline, found: Entries) -> _Choices:
    """An entry is an action, {action: probability}, or a list of probabilities."""
    states, actions, chances, at_random = [], [], [], False
    for state, entry in zip(found.states.tolist(), found.entries, strict=True):
        if is_labelled(entry):
            at_random, options = True, list(entry.items())
        elif not isinstance(entry, Hashable) and np.shape(entry) == (mdp.n_actions,):
            at_random, options = True, [(mdp.action_names.label(at), p) for at, p in enumerate(entry)]
        else:
            options = [] if is_blank(entry) and not mdp.action_names.has(entry) else [(entry, 1.0)]
        for action, chance in options:
            try:
                number = number_of(mdp.action_names, action)
                if not isinstance(chance, Real) and not is_blank(chance):
                    raise ModelError(f"the probability of an action is {chance!r:.80}, not a number")
            except ModelError as error:
                if mdp.terminal[state]:
                    continue
                raise ModelError(f"the policy in state {mdp.state_names.show(state)}: {error}") from None
            if not is_blank(chance) and chance != 0:
                states.append(state)
                actions.append(number)
                chances.append(float(chance))
    return _Choices(np.array(states, int), np.array(actions, int), np.array(chances) if at_random else None)


def _by_asking(mdp: Outline, agent: Agent, source: object) -> _Choices:
    on_env = is_object(agent) or not isinstance(source, Outline | Mapping | Sequence | None)
    ask = asking(agent)
    shown = partial(observation_of, mdp, source=source) if on_env or mdp.observation_numbering else None

    def ask_all() -> _Choices:
        found = read_entries(ask, mdp.state_names, mdp.terminal, "action", shown)
        assert found is not None
        if on_env or mdp.action_numbering:
            numbers = [action_number(mdp, *entry) for entry in zip(*found, strict=True)]
            return _Choices(found.states, np.array(numbers, np.int64))
        choices = _by_label(mdp, found)
        numbered = all(isinstance(one, Integral) and not mdp.action_names.has(one) for one in found.entries)
        return choices if numbered else _legal(mdp, choices)

    first = ask_all()
    for _ in range(max(1, FEWEST_QUESTIONS // max(len(first.states), 1) - 1)):
        again = ask_all()
        if not np.array_equal(again.actions, first.actions):
            differs = np.resize(again.actions, len(first.actions)) != first.actions
            refuse_random_agent(mdp, int(first.states[differs.argmax()]))
    return first


def _from_solution(mdp: Outline, theirs: Outline, policy: NDArray[Any]) -> NDArray[Any]:
    if same_pairs(theirs, mdp):
        return _as_array(mdp, _by_number(mdp, policy))
    if same_numbers(theirs, mdp):
        choices = _by_number(mdp, policy)
    else:
        live = np.flatnonzero(~mdp.terminal)
        rows = policy[matching_states(theirs, mdp, live)]
        at, actions = np.nonzero(rows) if rows.ndim == 2 else (np.arange(len(rows)), rows.astype(np.int64))
        chances = rows[at, actions] if rows.ndim == 2 else None
        choices = _Choices(live[at], matching_actions(theirs, mdp, actions), chances)
    # A learner without a model cannot know what is legal in a state that it never saw.
    by_label = mdp.action_labels and isinstance(theirs, MDP)
    return _as_array(mdp, _legal(mdp, choices) if by_label else choices)


def _legal(mdp: Outline, choices: _Choices) -> _Choices:
    """The same choices, unless one is illegal."""
    states, actions, _ = choices
    if (illegal := (mdp.nearest_legal(states, actions) != actions) & ~mdp.terminal[states]).any():
        state, action = int(states[illegal][0]), int(actions[illegal][0])
        allowed = ", ".join(map(mdp.action_names.show, mdp.legal_actions(state)[:12]))
        raise ValueError(
            f"the policy takes action {mdp.action_names.show(action)} in state "
            f"{mdp.state_names.show(state)}, where it is illegal; that state allows {allowed}"
        )
    return choices


def _as_array(mdp: Outline, choices: _Choices) -> NDArray[Any]:
    """An illegal action becomes the one that `step` takes for it. A terminal state may be left out."""
    states, actions, chances = choices
    missing = np.bincount(states, minlength=mdp.n_states) == 0
    if (needed := missing & ~mdp.terminal).any():
        raise ValueError(f"the policy has no action for state {mdp.state_names.show(int(needed.argmax()))}")
    states = np.append(states, np.flatnonzero(missing))
    actions = mdp.nearest_legal(states, np.append(actions, np.zeros(missing.sum(), np.int64)))
    if chances is None:
        policy = np.empty(mdp.n_states, np.int64)
        policy[states] = actions
        return policy
    chances = np.append(without_rounding_below_zero(chances), np.ones(missing.sum()))
    total = np.bincount(states, chances, mdp.n_states)
    valid = (np.bincount(states, chances < 0, mdp.n_states) == 0) & (np.abs(total - 1) <= SUM_TOLERANCE)
    if not valid.all():
        state = int(np.argmin(valid))
        raise ValueError(
            f"the policy's probabilities in state {mdp.state_names.show(state)} are "
            f"{chances[states == state]}, but none may be negative and they must sum to 1"
        )
    table = mdp.empty_table(np.float64)
    np.add.at(table, (states, actions), chances / total[states])
    return table


def uniform_weights(mdp: Outline) -> Floats:
    """The probability with which the uniform policy takes each pair."""
    counts = np.diff(mdp.first_pair)
    return np.repeat(1 / np.maximum(counts, 1), counts)


def uniform_probabilities(mdp: Outline) -> Floats:
    return mdp.by_state_and_action(uniform_weights(mdp), 0.0, 1 / mdp.n_actions)


def pair_weights(mdp: Outline, policy: NDArray[Any]) -> Floats:
    """The probability with which a result of `read_policy` takes each pair."""
    owner = owners(mdp.first_pair)
    taken = policy[owner] == mdp.pair_action if policy.ndim == 1 else policy[owner, mdp.pair_action]
    return np.asarray(taken, np.float64)
