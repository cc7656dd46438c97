"""Marking a function, by running it on small models."""

from __future__ import annotations

import copy
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_dp import planning
from gym_dp.analysis.checking.cases import CANCELLING, COSTS, GAINS, TOL, Case, cases
from gym_dp.analysis.checking.diagnosis import CHANGES_CANCEL, Attempt, likely_slip
from gym_dp.analysis.checking.mistakes import first_mistake, other_objective
from gym_dp.analysis.checking.report import Report
from gym_dp.analysis.checking.spare_results import broken_policy, described
from gym_dp.analysis.checking.time_limit import EndlessError, call_within
from gym_dp.analysis.own.answers import Answer, Spare, read_results
from gym_dp.analysis.own.calling import Call, own_line
from gym_dp.analysis.own.containers import UnreadableError
from gym_dp.analysis.own.environment import ModelEnv, Recorded
from gym_dp.analysis.own.measured import Measured
from gym_dp.analysis.own.policy_forms import POLICY_FORMS, line_reached
from gym_dp.engine import Solution
from gym_dp.engine.options import check_one_of
from gym_dp.model.mdp import MDP


class Failure(NamedTuple):
    """A run that gave no answer."""

    sentence: str
    slip: str | None = None
    line: int = 0
    """Where it raised an exception, if it did."""


def check_planner(function: Callable[..., Any], like: str | None = None, *, seconds: float = 5.0) -> Report:
    """Run a function or generator `f(env, gamma)` on small models that expose the usual slips.

    The report is true if every answer is right, and prints the first mistake if not. The function may give V,
    Q, a policy or several of them. With `like="evaluate_policy"` it is `f(env, policy, gamma)`, and must give
    that policy's values; this is the default for a function that needs a `policy`. With a planner's name,
    such as `"policy_iteration"`, it must find the optimum. It is stopped after `seconds` on one model.

    >>> report = check_planner(lambda env, gamma: [0.0] * len(env.P))
    >>> bool(report), report.state
    (False, 0)
    """
    if not callable(function):
        raise TypeError(f"check_planner takes the function itself, not its result {function!r:.60}")
    check_request(like := getattr(like, "__name__", like), seconds)
    report = _marked(function, like, seconds)
    if not report and like is None and Call(function).may_evaluate:
        return _marked(function, "evaluate_policy", seconds) or report
    return report


def _marked(function: Callable[..., Any], like: str | None, seconds: float) -> Report:
    takes_policy = like == "evaluate_policy" or Call(function).names_a_policy
    evaluates = takes_policy and like in (None, "evaluate_policy")
    examiner, models = _Examiner(Call(function, takes_policy), evaluates, seconds), cases()
    attempts: list[Attempt] = []
    for case in models:
        result = examiner.first_attempt(case) if takes_policy and not attempts else examiner.attempt(case)
        if isinstance(result, Attempt):
            attempts.append(result)
            if result.mistake:
                # The other models now only tell one slip from another, which is worth no wait.
                examiner.seconds = seconds / 5
        elif any(attempt.mistake for attempt in attempts):
            break
        else:
            summary = f"{examiner.call.name} is wrong: it {result.sentence}"
            return Report(False, summary, examiner.described(case), slip=result.slip)
    if any(attempt.values is None for attempt in attempts):
        attempts = list(map(_as_policy, attempts))
    tried = list(zip(models, attempts, strict=False))
    one_sided = len({not attempt.mistake for case, attempt in tried if case.title in (GAINS, COSTS)}) == 2
    for case, attempt in tried:
        if mistake := attempt.mistake:
            return Report(
                False,
                f"{examiner.call.name} is wrong: on {case.title}, {mistake.sentence}.",
                f"{examiner.described(case)}\n\n{mistake.arithmetic}",
                mistake.label,
                CHANGES_CANCEL
                if case.title == CANCELLING
                else likely_slip(attempt, [other for other in attempts if other is not attempt], one_sided),
            )
    if broken := broken_policy(attempts):
        summary = (
            f"{examiner.call.name} is wrong: on {models[0].title}, its {described(broken[0])} is no policy."
        )
        return Report(False, summary, examiner.described(models[0]), slip=broken[1])
    parts = zip(("values", "Q-values", "policy"), attempts[0].answer, strict=True)
    marked = " and ".join(name for name, part in parts if part is not None)
    marked += " for the policy that it is given" * evaluates
    summary = f"{examiner.call.name} is right: it gives the right {marked} on all {len(models)} models."
    if spare := attempts[0].spare:
        summary += f" Not marked: {', '.join(map(described, spare))}."
    return Report(True, summary)


def check_request(like: str | None, seconds: float) -> None:
    if like is not None:
        check_one_of("like", like, ["evaluate_policy", *planning.PLANNERS])
    if not isinstance(seconds, Real) or not 0 < seconds <= 1e6:
        raise ValueError(f"seconds is {seconds!r}, but must be a positive number")


def _as_policy(attempt: Attempt) -> Attempt:
    """Nothing but zeros is taken for values, until other answers show that it is a policy."""
    if attempt.values is None or any(attempt.values):
        return attempt
    answer = Answer(policy=np.zeros(len(attempt.values), np.int64))
    return replace(attempt, answer=answer, mistake=first_mistake(attempt.exact, answer, TOL))


class _Examiner:
    def __init__(self, call: Call, evaluates: bool, seconds: float) -> None:
        self.call, self.evaluates, self.seconds = call, evaluates, seconds
        self.form = next(iter(POLICY_FORMS))

    def first_attempt(self, case: Case) -> Attempt | Failure:
        """Settle the form of the policy."""
        failures = {}
        for self.form in POLICY_FORMS:
            if not isinstance(result := self.attempt(case), Failure) or not result.line:
                return result
            failures[self.form] = result
        self.form = max(failures, key=lambda form: failures[form].line)
        return failures[self.form]

    def attempt(self, case: Case) -> Attempt | Failure:
        mdp = _model(case)
        evaluated = self._policy(mdp)
        policy = POLICY_FORMS[self.form].made_of(evaluated)
        exact = Measured(mdp, evaluated if self.evaluates else None)
        env = Recorded(ModelEnv(mdp, copy.deepcopy(case.P)))
        env.reset(seed=0)

        # To a planner, epsilon is one more name for theta.
        options = (
            {"epsilon": 1e-8} if "epsilon" in self.call.options and not self.call.default("epsilon") else {}
        )

        def run() -> tuple[Answer, list[Spare]]:
            return _answer(mdp, self.call({"env": env, "gamma": case.gamma, "policy": policy}, options))

        try:
            answer, spare = call_within(self.seconds, run)
        except EndlessError as error:
            return Failure(
                f"does not end. After {self.seconds:g} s it was still at {own_line(error.frames)}",
                "its test for stopping is missing, or never holds. Does V hold floats, and is delta "
                "reset to 0 before each sweep?",
            )
        except UnreadableError as error:
            return Failure(f"gives no answer that can be read: {error}.")
        except (Exception, SystemExit) as error:
            return _failure(error, self.call)
        if self.evaluates and answer.values is None and answer.q_values is None:
            return Failure("gives a policy, and should give that policy's values.")
        return Attempt(case.P, exact, answer, first_mistake(exact, answer, TOL), TOL, spare)

    def _policy(self, mdp: MDP) -> NDArray[Any]:
        return _chances(mdp) if POLICY_FORMS[self.form].is_random else _chances(mdp).argmax(axis=1)

    def described(self, case: Case) -> str:
        lines = [
            f"The model has gamma = {case.gamma}, and these (probability, next_state, reward, terminated):"
        ]
        lines += [f"P[{state}][{at}] = {to}" for state, row in case.P.items() for at, to in row.items()]
        if "policy" in self.call.roles.values():
            lines += [
                f"The policy is {self.form}, with these numbers:",
                str(self._policy(_model(case)).tolist()),
            ]
        return "\n".join(lines)


def _model(case: Case) -> MDP:
    """An episode starts in any state but those that only end one."""
    ends = {
        to for row in case.P.values() for outcomes in row.values() for _, to, _, ended in outcomes if ended
    }
    starts = [state for state in case.P if state not in ends]
    return MDP.from_P(case.P, gamma=case.gamma, start=dict.fromkeys(starts, 1 / len(starts)))


def _chances(mdp: MDP) -> NDArray[Any]:
    """A policy that takes every action, unequally, and differently from one state to the next."""
    row = (0.25, 0.75) if mdp.n_actions == 2 else (0.125, 0.625, 0.25)
    return np.array([np.roll(row, state // 2 + (state == 1)) for state in range(mdp.n_states)])


def _answer(mdp: MDP, result: Any) -> tuple[Answer, list[Spare]]:
    """The last thing yielded, under whatever is returned."""
    yielded: deque[Any] = deque(maxlen=1)
    if isinstance(result, Iterator):
        returned: list[Any] = []
        yielded.extend(_keeping_result(result, returned))
        result = returned[0]
    if isinstance(result, Solution):
        if other := other_objective(result):
            raise UnreadableError(f"it plans with {other}, and only the plain discounted sum is marked")
        return Answer(result.values, None, None if result.is_evaluation else result.policy), []
    if not (parts := [part for part in (*yielded, result) if part is not None]):
        raise UnreadableError("it returns None, and should return or yield V, Q, a policy or (V, policy)")
    *before, (last, spare) = (read_results(mdp, part, lambda numbers: bool(numbers.any())) for part in parts)
    only_policy = last.values is None and last.q_values is None
    return before[0][0]._replace(policy=last.policy) if before and only_policy else last, spare


def _keeping_result(steps: Any, returned: list[Any]) -> Generator[Any, None, None]:
    returned.append((yield from steps))


def _failure(error: BaseException, call: Call) -> Failure:
    place, slip = own_line(traceback.extract_tb(error.__traceback__)), None
    if not place and isinstance(error, TypeError):
        wanted = "env, policy, gamma" if "policy" in call.roles.values() else "env, gamma"
        slip = f"it is called as {call.name}({wanted}), so its other parameters need defaults."
    elif isinstance(error, IndexError | KeyError) or "cannot reshape" in str(error):
        slip = "a size may be fixed. There are len(env.P) states and len(env.P[state]) actions."
    sentence = f"raises {type(error).__name__}: {error}" + f", at {place}" * bool(place)
    return Failure(sentence, slip, line_reached(error))
