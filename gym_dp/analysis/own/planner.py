"""A user's function or generator, with the signature of our planners."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from inspect import Parameter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_dp import planning
from gym_dp.analysis.own.answers import Answer, read_answer
from gym_dp.analysis.own.calling import THRESHOLDS, Call, is_ours, names_in
from gym_dp.analysis.own.containers import UnreadableError
from gym_dp.analysis.own.environment import Recorded, environment_for, model_or_outline
from gym_dp.analysis.own.measured import Claim, Measured
from gym_dp.analysis.own.policy_forms import in_each_form, line_reached
from gym_dp.analysis.own.running import OwnSettings, first_claim, next_claim, solution_of, until_endless
from gym_dp.engine import Solution
from gym_dp.learning import LEARNERS
from gym_dp.model.labels import suggestion
from gym_dp.model.outline import Outline
from gym_dp.model.policies import read_policy

_DRIVER_OPTIONS = ("gamma", "tol", "max_sweeps", "seed", "record", "callback", "every", "progress")


def as_planner(function: Callable[..., Any]) -> Callable[..., Solution]:
    """A planner `(source, **options) -> Solution`, from a function or generator `f(env, gamma)`.

    One of ours comes back as it is, and a function that returns a `Solution` behaves as it did.

    >>> def halving(env, gamma):
    ...     yield [1.0]
    ...     yield [1.5]
    >>> solution = as_planner(halving)({0: {0: [(1.0, 0, 1.0, False)]}}, gamma=0.5)
    >>> solution.values, solution.sweeps, round(solution.error_bound, 6), solution.converged
    (array([1.5]), 2, 0.5, False)
    """
    if not callable(function):
        raise TypeError(f"expected a function such as f(env, gamma), not {function!r:.80}; do not call it")
    if isinstance(function, partial) and not function.args:
        inner = as_planner(function.func)
        return function if inner is function.func else partial(inner, **function.keywords)
    return function if is_ours(function) or isinstance(function, OwnPlanner) else OwnPlanner(function)


class OwnPlanner:
    """A function that must be given a policy evaluates it.

    With no `policy=` that is the uniform one, or the optimal one if the function reads one action a state.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, names = function, set(names_in(function))
        self.evaluates = Call(function, evaluates=True).names_a_policy
        self.call = Call(function, self.evaluates)
        self.__name__, self.__doc__ = self.call.name, function.__doc__
        self.only_wraps = (
            not inspect.isgeneratorfunction(function)
            and not names.isdisjoint({*planning.PLANNERS, *LEARNERS, "evaluate_policy"})
            and names.isdisjoint({"P", "step", "nS", "nA", "observation_space", "action_space"})
        )
        """Whether it leaves the work to our planners, which need the source itself and no stand-in for it."""

    @property
    def __signature__(self) -> inspect.Signature:
        ours = ["gamma"] * ("gamma" in self.call.roles.values()) if self.only_wraps else _DRIVER_OPTIONS
        names = dict.fromkeys([*["policy"] * self.evaluates, *self.call.options, *ours])
        parameters = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=self.call.default(name)) for name in names
        ]
        rest = [Parameter("options", Parameter.VAR_KEYWORD)] * self.call.takes_any
        return inspect.Signature([Parameter("__source", Parameter.POSITIONAL_ONLY), *parameters, *rest])

    def __repr__(self) -> str:
        return f"<planner {self.__name__}>"

    def __call__(self, source: Any, /, **options: Any) -> Solution:
        call, started = self.call, time.perf_counter()
        options |= {role: options.pop(name) for name, role in call.roles.items() if name in options}
        known = [*call.options, *_DRIVER_OPTIONS, "threads", *["policy"] * self.evaluates]
        for name in () if call.takes_any else sorted(options.keys() - set(known)):
            raise TypeError(f"{call.name} has no option {name!r}{suggestion(name, known)}")
        gamma, given = options.get("gamma"), {"env": source}
        if self.only_wraps and not self.evaluates:
            if gamma is not None or call.needs("gamma"):
                given["gamma"] = model_or_outline(source, gamma)[0].gamma
            if isinstance(result := call(given, options), Solution):
                return result
            gamma = call.default("gamma") if gamma is None else gamma

        settings = self._settings(source, options)
        env, mdp = environment_for(source, gamma, settings.seed)
        evaluated, given = None, {"env": env, "gamma": mdp.gamma}
        if self.evaluates:
            policy = None if options.get("policy") is None else read_policy(mdp, options["policy"], source)
            evaluated, result, started = self._evaluation(mdp, policy, given, options)
        elif not self.only_wraps:
            started = time.perf_counter()
            result = call(given, options)
        if isinstance(result, Solution):
            return result
        run = _Run(call.name, Measured(mdp, evaluated), env, time.perf_counter() - started)
        return run.finish(settings, result)

    def _evaluation(
        self, mdp: Outline, policy: NDArray[Any] | None, given: dict[str, Any], options: dict[str, Any]
    ) -> tuple[NDArray[Any], Any, float]:
        """Call it with the first form of policy that it reads. Gives the policy, the result and the start."""
        errors = []
        for table, in_form in in_each_form(mdp, policy):
            started = time.perf_counter()
            try:
                return table, _begun(self.call(given | {"policy": in_form}, options)), started
            except (TypeError, ValueError, LookupError, AttributeError) as error:
                errors.append(error)
        raise max(errors, key=line_reached)

    def _settings(self, source: Any, options: dict[str, Any]) -> OwnSettings:
        ours: Any = {name: options[name] for name in _DRIVER_OPTIONS if name in options}
        if "tol" in self.call.options:  # The function's own `tol` is the book's theta.
            ours.pop("tol", None)
        named = (
            options.get(name, self.call.default(name)) for name in THRESHOLDS if name in self.call.options
        )
        theta = next((value for value in named if isinstance(value, float) and value >= 0), None)
        return OwnSettings(self.__name__, source, ours if "tol" in ours else ours | {"theta": theta})


def _begun(result: Any) -> Any:
    """The same result. A generator has run to its first step, so it has shown that it reads its arguments."""
    if not isinstance(result, Iterator):
        return result
    try:
        first = next(result)
    except StopIteration as end:
        return end.value

    def steps() -> Generator[Any, None, Any]:
        yield first
        return (yield from result)

    return steps()


class _Run:
    """Follows one call of the function. Only the time spent in there counts."""

    def __init__(self, name: str, criterion: Measured, env: Recorded, seconds: float) -> None:
        self.name, self.criterion, self.env, self.seconds = name, criterion, env, seconds
        self._shown_episodes = 0

    def finish(self, settings: OwnSettings, result: Any) -> Solution:
        env = self.env
        claims = until_endless(
            self.name, self.criterion, self._claims(result), settings.tol, lambda: env.episode_count
        )
        solution = solution_of(settings, self.criterion, claims)
        solution.seconds = self.seconds
        if env.episode_count:
            solution.learning_curve = np.array(env.return_queue, np.float64)
            solution.episode_lengths = np.array(env.length_queue, np.int64)
            solution.sweeps, solution.backups = 0, solution.steps
        return solution

    def _claims(self, result: Any) -> Iterator[Claim]:
        yield (start := first_claim(self.criterion))
        claim = start
        while isinstance(steps := result, Iterator):
            resumed = time.perf_counter()
            try:
                given = next(steps)
            except StopIteration as end:
                if end.value is None and claim is not start:
                    return
                result = end.value
                break
            finally:
                self.seconds += time.perf_counter() - resumed
            answer = self._read(given, "yielded")
            if claim is start and not self.env.episode_count and not any(np.any(part) for part in answer):
                claim = first_claim(self.criterion)  # It shows its own start, which is ours too.
            else:
                yield (claim := self._next(claim, answer, "sweep"))
        answer = self._read(result, "returned")
        if claim is not start and answer.values is None and answer.q_values is None:
            answer = claim.answer._replace(policy=answer.policy)
        yield self._next(claim, answer, "result")

    def _next(self, before: Claim, answer: Answer, phase: str) -> Claim:
        if not (episodes := self.env.episode_count):
            return next_claim(self.criterion, before, answer, phase)
        claim = next_claim(self.criterion, before, answer, "episode")
        claim.sweeps, self._shown_episodes = episodes - self._shown_episodes, episodes
        return claim

    def _read(self, given: Any, verb: str) -> Answer:
        if given is None:
            raise ValueError(
                f"{self.name} {verb} None; it must return or yield V, Q, a policy or (V, policy)"
            )
        try:
            return read_answer(self.criterion.mdp, given, self.criterion.looks_like_policy)
        except UnreadableError as error:
            raise UnreadableError(f"what {self.name} {verb} cannot be read: {error}") from None
