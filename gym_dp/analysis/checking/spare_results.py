"""Results that are neither V, Q nor a policy: a count of sweeps, or else a policy gone wrong."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym_dp.analysis.checking.diagnosis import Attempt
from gym_dp.analysis.own.answers import Spare

_ARGMAX = "A policy has one action for each state, as np.argmax(Q, axis=1) does."


def broken_policy(attempts: Sequence[Attempt]) -> tuple[Spare, str] | None:
    """A result, and the slip that it shows on every model. On one alone, that might be chance."""
    if any(one.answer.policy is not None or one.exact.is_evaluation for one in attempts):
        return None
    for spare in attempts[0].spare:
        found = [
            {slip for other in one.spare if other.place == spare.place for slip in _slips(one, other.given)}
            for one in attempts
        ]
        if common := set.intersection(*found):
            return spare, f"{min(common)} {_ARGMAX}"
    return None


def _slips(attempt: Attempt, given: Any) -> list[str]:
    try:
        numbers = np.array(list(given.values()) if isinstance(given, Mapping) else given, np.float64)
    except (TypeError, ValueError):
        return []
    truth, near = attempt.exact.truth, 2 * attempt.tol
    (n_states, n_actions), q_values = truth.q_values.shape, truth.q_values.ravel()

    def are_below(count: int) -> bool:
        return numbers.size > 0 and bool(np.isin(numbers, range(count)).all())

    signs = {
        "it holds each state's best value, from max, and not the action that has it.": (
            numbers.shape == (n_states,) and attempt.exact.errors(numbers).max() <= near
        ),
        "argmax is taken over the whole of Q, which gives one number.": (
            numbers.ndim == 0 and are_below(len(q_values)) and q_values[int(numbers)] >= q_values.max() - near
        ),
        "argmax is taken over the states, and not over the actions.": (
            numbers.shape == (n_actions,) and are_below(n_states)
        ),
        "it holds actions, but not one for each state.": numbers.ndim == 1 and are_below(n_actions),
    }
    return [slip for slip, shows in signs.items() if shows]


def described(spare: Spare) -> str:
    shown = " ".join(str(spare.given).split())
    return f"result {spare.place} ({shown[:40]}{'...' * (len(shown) > 40)})"
