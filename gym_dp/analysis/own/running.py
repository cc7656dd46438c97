"""From a user's answers, through the driver, to a `Solution`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from gym_dp.analysis.own.answers import Answer
from gym_dp.analysis.own.measured import Claim, Measured
from gym_dp.analysis.regret import difference
from gym_dp.engine import Solution, drive
from gym_dp.engine.driver.settings import Settings
from gym_dp.engine.steps import Proof

PATIENCE = 1000
"""After so many steps without progress, or two for each state, a generator is taken to be endless."""


class OwnSettings(Settings):
    """The function decides when it is done, so the driver has no stall to mend or to warn of."""

    def accepts(self, proof: Proof) -> bool:
        return True


def solution_of(settings: OwnSettings, criterion: Measured, claims: Iterable[Claim]) -> Solution:
    """The last claim as it is, with a bound that covers its policy too if it came with one."""
    latest: list[Claim] = []

    def noted() -> Iterator[Claim]:
        for claim in claims:
            latest[:] = [claim]
            yield claim

    solution = drive(settings, criterion, noted())
    answer, values = latest[0].answer, latest[0].values
    solution.known_q_values = None if answer.q_values is None else criterion.mdp.signed(answer.q_values)
    if criterion.has_model and answer.policy is not None and not criterion.is_evaluation:
        of_policy = criterion.policy_error(values, answer.policy)
        solution.error_bound = max(solution.error_bound, of_policy)
    solution.converged = solution.error_bound <= settings.tol
    if settings.theta is not None and solution.error_bound < np.inf:
        # With theta, an error is the residual added up over an episode. More than that is a mistake.
        most = 2 * settings.theta * criterion.longest_episode
        solution.converged = solution.error_bound <= max(most, settings.tol) and (
            criterion.residual(values) <= max(settings.theta, settings.tol)
        )
    return solution


def first_claim(criterion: Measured) -> Claim:
    zeros = np.zeros(criterion.mdp.n_states)
    return Claim(zeros, change=np.inf, phase="start", answer=Answer(zeros))


def next_claim(criterion: Measured, before: Claim, answer: Answer, phase: str = "sweep") -> Claim:
    values = criterion.values_in(answer)
    change = float(np.abs(difference(values, before.values)).max())
    only_policy = answer.values is None and answer.q_values is None
    if phase == "sweep" and (only_policy or (change == 0 and not _same(answer.policy, before.answer.policy))):
        return Claim(values, change=change, phase="improvement", improvements=1, answer=answer)
    claim = Claim(values, change=change, phase=phase, answer=answer)
    return replace(claim, sweeps=1, states=criterion.states) if phase == "sweep" else claim


def _same(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    return one is None or other is None or np.array_equal(one, other)


def until_endless(
    name: str, criterion: Measured, claims: Iterable[Claim], tol: float, experience: Callable[[], int]
) -> Iterator[Claim]:
    """All the claims of a generator that ends. One that loops for ever is left once it gets nowhere."""
    lowest, steps_before = np.full(2, np.inf), 0
    idle: list[Claim] = []
    since_progress, patience = 0, max(PATIENCE, 2 * len(criterion.states))
    for claim in claims:
        errors = criterion.errors(claim.values) if criterion.has_model else np.full(1, np.inf)
        now = np.array([claim.change, errors[errors < np.inf].sum()])
        progress = (now < lowest * (1 - 1e-9)).any() or experience() > steps_before
        lowest, steps_before = np.minimum(lowest, now), experience()
        since_progress = 0 if progress else since_progress + 1
        if since_progress >= patience:
            if errors.max() > tol:
                message = f"{name} was stopped, since its last {patience:,} steps brought it no nearer an end"
                warnings.warn(message, stacklevel=2)
            return
        if not progress and claim.phase == "sweep" and claim.change <= 1e-14 * np.abs(claim.values).max():
            idle.append(claim)  # Nobody wants to watch these, unless something comes after them.
            continue
        yield from idle
        idle.clear()
        yield claim
    yield from idle
