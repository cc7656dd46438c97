"""Which slip would have given these answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gym_dp.analysis.checking.mistakes import Mistake
from gym_dp.analysis.checking.slips import SHORT_SIGHTED, Slip, slips
from gym_dp.analysis.own.answers import Answer, Spare
from gym_dp.analysis.own.measured import Measured
from gym_dp.model.mdp import Outcome
from gym_dp.model.outline import counted

RIGHT = Slip("")
MOST_SWEEPS = 100
_STOP = "Go on until the largest abs(new - old) over all states is below a small theta"
CHANGES_CANCEL = f"the test for stopping may add up the changes before abs, so that they cancel. {_STOP}."


@dataclass
class Attempt:
    """One model, and the answer that was given for it."""

    P: Mapping[int, Mapping[int, Sequence[Outcome]]]
    exact: Measured
    answer: Answer
    mistake: Mistake | None
    tol: float
    spare: Sequence[Spare] = ()

    @cached_property
    def values(self) -> list[float] | None:
        """None if the answer is only a policy."""
        has_values = self.answer.values is not None or self.answer.q_values is not None
        return self.exact.values_in(self.answer).tolist() if has_values else None

    @cached_property
    def states(self) -> list[int]:
        return list(self.exact.states[~self.exact.never_left[self.exact.states]].tolist())

    def lookaheads(self, slip: Slip, values: list[float], state: int) -> list[float]:
        row = self.P[state]
        return [slip.lookahead(row[at], values, self.exact.mdp.gamma, state) for at in range(len(row))]

    def _backup(self, slip: Slip, values: list[float], state: int) -> float:
        q_values, policy = self.lookaheads(slip, values, state), self.exact.evaluated
        if policy is None:
            return slip.combine(q_values, None)
        chances = policy[state] if policy.ndim == 2 else np.arange(len(q_values)) == policy[state]
        return slip.combine(q_values, chances.tolist())

    def residual(self, slip: Slip) -> float:
        """How far the values are from being what this slip would settle on."""
        values = self.values or []
        return max((abs(self._backup(slip, values, at) - values[at]) for at in self.states), default=0.0)

    def sweeps(self, slip: Slip, in_place: bool = True) -> Iterator[list[float]]:
        values = [0.0] * len(self.P)
        for _ in range(MOST_SWEEPS):
            old, values = values, values.copy()
            for state in self.exact.states.tolist():
                values[state] = self._backup(slip, values if in_place else old, state)
            yield values
            if distance(values, old) < self.tol / 100:
                return

    def q_values_fit(self, slip: Slip) -> bool:
        """Whether this slip would make the given Q of the given values."""
        table, values = self.answer.q_values, self.values or []
        return table is None or all(
            distance(self.lookaheads(slip, values, state), table[state]) <= self.tol for state in self.states
        )

    def policy_fits(self, slip: Slip) -> bool:
        """Whether this slip would choose the policy, from the given values or else from its own."""
        policy = self.answer.policy
        assert policy is not None
        *_, values = [self.values] if self.values else self.sweeps(slip)
        actions = policy if policy.ndim == 1 else policy.argmax(axis=1)
        for state in self.states:
            q_values = self.lookaheads(slip, values, state)
            best = slip.combine(q_values, None)
            finds_none = best == 0 > max(q_values)  # A max that starts at 0 may then keep any action.
            if not finds_none and not abs(q_values[actions[state]] - best) <= 2 * self.tol:
                return False
        return True


def distance(values: Sequence[float], others: Sequence[float]) -> float:
    return max(abs(one - other) for one, other in zip(values, others, strict=True))


def likely_slip(wrong: Attempt, others: Sequence[Attempt] = (), depends_on_sign: bool = False) -> str | None:
    """`others` are the same function's other answers. A slip that explains them too is likelier."""
    assert wrong.mistake is not None
    attempts, candidates = [wrong, *others], list(slips(wrong.exact.is_evaluation))
    signed = f"the test for stopping uses a signed change, without abs. {_STOP}."
    if wrong.mistake.part == "policy":
        if wrong.values:  # To look no further than the reward is to go by the first V, which was 0.
            candidates.remove(SHORT_SIGHTED)
        with_policy = [one for one in attempts if one.answer.policy is not None]
        if found := next(
            (slip for slip in candidates if all(a.policy_fits(slip) for a in with_policy)), None
        ):
            return ("where the policy is worked out, " if wrong.values else "") + found.advice
        if wrong.values:
            return "the values are right, but the policy is stale. Work it out from the final values."
        return signed if depends_on_sign else "it may stop too soon. Return V as well, for a closer look."

    if wrong.mistake.part == "q_values" and wrong.exact.errors(np.array(wrong.values)).max() <= wrong.tol:
        if found := next((slip for slip in candidates if all(a.q_values_fit(slip) for a in attempts)), None):
            return f"where Q is worked out, {found.advice}"
        return "the values are right, but Q does not follow from them. Work it out from the final values."

    limit = min(wrong.tol, wrong.residual(RIGHT) / 4)
    fitting = [slip for slip in candidates if wrong.residual(slip) < limit]
    with_values = [one for one in others if one.values]
    for slip in fitting:
        if all(one.residual(slip) <= one.tol for one in with_values):
            return slip.advice
    is_earned = _policy_residual(wrong) < limit and all(_policy_residual(a) <= a.tol for a in with_values)
    if is_earned and not wrong.exact.is_evaluation:
        return (
            "these are the values of a policy that can still be improved. Repeat evaluation and improvement "
            "until no state's action changes."
        )
    if (sweeps := _sweeps_made(wrong)) and (depends_on_sign or sweeps > 1):
        return signed if depends_on_sign else f"it stops after {counted(sweeps, 'sweep')}, too soon. {_STOP}."
    if sweeps:
        return f"it stops after 1 sweep. {_STOP}. Mind that `old = V` makes no copy."
    if fitting:
        return fitting[0].advice
    if wrong.residual(RIGHT) < 1 and all(value % 1 == 0 for one in attempts for value in one.values or ()):
        return "the values are cut to whole numbers. Keep them as floats, as np.zeros(n) does."
    if depends_on_sign:
        return signed
    if wrong.residual(RIGHT) < 0.01 * np.abs(wrong.exact.truth.values).max():
        return f"the values are close, so it may only stop too soon. {_STOP}."
    return None


def _sweeps_made(attempt: Attempt) -> int | None:
    """After how many right sweeps from zero the values would be these."""
    for in_place in True, False:
        for count, values in enumerate(attempt.sweeps(RIGHT, in_place), 1):
            if distance(values, attempt.values or values) < attempt.tol / 100:
                return count
    return None


def _policy_residual(attempt: Attempt) -> float:
    """How far the values are from being those of some deterministic policy."""
    values = attempt.values or []
    by_state = ((attempt.lookaheads(RIGHT, values, state), values[state]) for state in attempt.states)
    return max(min(abs(q_value - value) for q_value in q_values) for q_values, value in by_state)
