"""The forms in which a user's function may expect the policy that it evaluates."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp import planning
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import Outline
from gym_dp.model.policies import uniform_probabilities


class PolicyForm(NamedTuple):
    made_of: Callable[[NDArray[Any]], Any]
    """From (S, A) probabilities, or from (S,) actions."""
    is_random: bool


POLICY_FORMS = {
    "an array of probabilities, policy[state][action]": PolicyForm(np.array, True),
    "an array of actions, policy[state]": PolicyForm(np.array, False),
    "a dict of dicts, policy[state][action]": PolicyForm(
        lambda table: {state: dict(enumerate(row)) for state, row in enumerate(table.tolist())}, True
    ),
    "a function that gives the action, policy(state)": PolicyForm(
        lambda table: table.tolist().__getitem__, False
    ),
    "a function that gives probabilities, policy(state)[action]": PolicyForm(
        lambda table: table.copy().__getitem__, True
    ),
    "a function that gives a probability, policy(state, action)": PolicyForm(
        lambda table: lambda state, action: table.item(state, action), True
    ),
}
"""A function is given the first of these that it can read."""


def in_each_form(mdp: Outline, policy: NDArray[Any] | None) -> Iterator[tuple[NDArray[Any], Any]]:
    """The policy to evaluate, and the same as a function may expect it. The form that was given is first."""
    table = uniform_probabilities(mdp) if policy is None else policy
    for form in sorted(POLICY_FORMS.values(), key=lambda form: form.is_random != (table.ndim == 2)):
        if form.is_random == (table.ndim == 2):
            yield table, form.made_of(table)
        elif form.is_random:
            yield table, form.made_of((table[:, None] == np.arange(mdp.n_actions)).astype(np.float64))
        elif policy is None and isinstance(mdp, MDP):
            best = planning.solve(mdp, progress=False).policy
            yield best, form.made_of(best)


def line_reached(error: BaseException) -> int:
    """If a function fails with every form, the one with which it got furthest was the one expected."""
    return max((frame.lineno or 1 for frame in traceback.extract_tb(error.__traceback__)[-1:]), default=1)
