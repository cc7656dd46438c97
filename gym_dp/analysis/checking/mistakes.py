"""The first state in which an answer is wrong."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp.analysis.backup import backup_of
from gym_dp.analysis.explain import arithmetic, figure
from gym_dp.analysis.own.answers import Answer
from gym_dp.analysis.own.measured import Measured
from gym_dp.analysis.regret import difference
from gym_dp.engine import Solution
from gym_dp.engine.options import objectives_in
from gym_dp.model.labels import printable
from gym_dp.numerics.arrays import Flags, Floats


class Mistake(NamedTuple):
    part: Literal["values", "q_values", "policy"]
    state: int
    label: Hashable
    sentence: str
    arithmetic: str
    """The state's backup on the right values."""


def other_objective(solution: Solution) -> str:
    """The option by which it asks for something that is not marked, such as `horizon=3`; or else ""."""
    names = ["horizon"] * (solution.horizon is not None) + objectives_in(solution.objective)
    return ", ".join(f"{name}={solution.objective[name]!r}" for name in names)


def first_mistake(exact: Measured, answer: Answer, tol: float, judged: Flags | None = None) -> Mistake | None:
    """Values come first, since a wrong policy usually follows from them."""
    mdp, truth = exact.mdp, exact.truth
    judged = np.ones(mdp.n_states, bool) if judged is None else judged

    def mistake(part: Literal["values", "q_values", "policy"], state: int, sentence: str) -> Mistake:
        worked = "The state is terminal, so it is worth 0."
        if not mdp.terminal[state]:
            worked = "With the right values for the next states, and p × (r + gamma × V) for each outcome:\n"
            worked += arithmetic(mdp, backup_of(mdp, state, truth.values, exact.evaluated))
        label = mdp.state_names.label(state)
        return Mistake(part, state, label, f"state {printable(label)} {sentence}", worked)

    def action(number: int) -> str:
        return printable(mdp.action_names.label(number))

    if (values := answer.values) is not None:
        wrong = (exact.errors(values) > tol) & judged
        if wrong.any():
            state = int(wrong.argmax())
            sentence = f"has the value {figure(values[state])}, but should have {figure(truth.values[state])}"
            return mistake("values", state, sentence)
    judged = judged & ~exact.never_left
    if (table := answer.q_values) is not None:
        errors = np.abs(difference(table.ravel(), truth.q_values.ravel())).reshape(table.shape)
        for state, at in np.argwhere((errors > tol) & judged[:, None])[:1].tolist():
            found, right = figure(table[state, at]), figure(truth.q_values[state, at])
            return mistake(
                "q_values", state, f"has Q = {found} for action {action(at)}, but should have {right}"
            )
    if answer.policy is None or exact.is_evaluation:
        return None
    judged &= ~mdp.terminal
    losses = difference(truth.values, (earned := exact.exact(answer.policy)).values)
    if not (losing := judged & (losses > 2 * tol)).any():
        return None
    gaps, worst = _gaps(truth.values, truth.q_values, answer.policy)
    for least in 2 * tol, 100 * truth.error_bound:
        for state in np.flatnonzero(losing & (gaps > least))[:1].tolist():
            best = " or ".join(map(action, truth.tied_actions(state)[:4]))
            sentence = (
                f"takes action {action(worst[state])}, which is {figure(gaps[state])} worse than {best}"
            )
            return mistake("policy", state, sentence)
    state = int(losing.argmax())
    sentence = (
        f"earns {figure(earned.values[state])} under this policy, and not {figure(truth.values[state])}: "
        "its actions tie with the best, but go round in a loop that never ends"
    )
    return mistake("policy", state, sentence)


def _gaps(values: Floats, q_values: Floats, policy: NDArray[np.generic]) -> tuple[Floats, list[int]]:
    """The worst action that the policy may take in each state, and how far it is behind the best."""
    taken = policy if policy.ndim == 1 else np.where(policy.astype(bool), q_values, np.inf).argmin(axis=1)
    actions = taken.astype(np.int64)
    return difference(values, q_values[np.arange(len(values)), actions]), actions.tolist()
