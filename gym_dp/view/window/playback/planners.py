"""A planner with its options: what it is called, and which of them the keys can change."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias

import gym_dp.learning
import gym_dp.planning
from gym_dp.analysis import as_planner
from gym_dp.analysis.own.planner import OwnPlanner
from gym_dp.engine import uniform_policy
from gym_dp.engine.options import objectives_in
from gym_dp.engine.solution import Solution
from gym_dp.learning import Decay
from gym_dp.model.labels import suggestion
from gym_dp.model.signatures import signature_of
from gym_dp.view.pictures.style import number

Planner: TypeAlias = Callable[..., Solution]

TOUR = (
    "value_iteration",
    "policy_iteration",
    "evaluate_policy",
    "async_value_iteration",
    "prioritized_sweeping",
    "rtdp",
)
"""The planners that one key goes through."""

SPELLINGS = {
    "<lambda>": "your planner",
    "async_": "asynchronous_",
    "dyna_q": "Dyna-Q",
    "evaluate_policy": "policy evaluation",
    "evaluate_uniform_policy": "evaluating the uniform policy",
    "mc_": "Monte Carlo_",
    "q_learning": "Q-learning",
    "rtdp": "RTDP",
    "sarsa": "SARSA",
    "td_": "TD_",
}
"""The parts of our functions' names that do not read well as they are."""

SYMBOLS = {"alpha": "α", "epsilon": "ε", "lam": "λ", "theta": "θ"}
RATES = {
    "alpha": (0.01, 0.05, 0.1, 0.2, 0.5, 0.8, 1.0),
    "epsilon": (0.0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0),
}
SWEEP_METHODS = "in-place", "two-array"
NO_VARIANT = "gamma", "seed", "every", "threads", "record", "progress", "episodes", "steps"


def evaluate_uniform_policy(
    source: Any, method: Literal["two-array", "in-place"] = "two-array", **options: Any
) -> Solution:
    """Figure 4.1 of the book."""
    return gym_dp.planning.evaluate_policy(source, uniform_policy(source), method=method, **options)


def planner_named(planner: str | Callable[..., Any]) -> Planner:
    if isinstance(planner, partial) and planner.func is gym_dp.planning.evaluate_policy:
        return (
            planner if "policy" in planner.keywords else partial(evaluate_uniform_policy, **planner.keywords)
        )
    if planner is gym_dp.planning.evaluate_policy:
        return evaluate_uniform_policy
    if callable(planner):
        return as_planner(planner)
    known: dict[str, Planner] = {**gym_dp.planning.PLANNERS, **gym_dp.learning.LEARNERS}
    known["evaluate_policy"] = evaluate_uniform_policy
    if not isinstance(planner, str):
        raise TypeError(f"planner is {planner!r:.80}, but must be a function or a name; do not call it")
    if (name := planner.replace("-", "_")) not in known:
        hint = suggestion(name, list(known)) or f"; try {', '.join(known)}"
        raise ValueError(f"there is no planner {planner!r}{hint}")
    return known[name]


@dataclass(frozen=True)
class Variant:
    """Everything here is read off the function, so a new planner or learner needs no entry."""

    function: Planner
    options: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(planner: Planner) -> Variant:
        if isinstance(planner, partial) and not planner.args:
            return Variant(planner.func, planner.keywords)
        return Variant(planner)

    def with_option(self, name: str, value: Any) -> Variant:
        return Variant(self.function, self.options | {name: value})

    def setting(self, name: str) -> Any:
        """The option as it was given, or else its default, if the signature has one."""
        parameter = signature_of(self.function).parameters.get(name)
        default = None if parameter is None or parameter.default is parameter.empty else parameter.default
        return self.options.get(name, default)

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", "<lambda>"))

    @property
    def is_own(self) -> bool:
        return isinstance(self.function, OwnPlanner)

    @property
    def learns(self) -> bool:
        return self.function in gym_dp.learning.LEARNERS.values()

    @property
    def wants_environment(self) -> bool:
        """A user's own algorithm may read what a model does not keep, such as a lake's `desc`."""
        return self.learns or (isinstance(self.function, OwnPlanner) and not self.function.only_wraps)

    @property
    def evaluates(self) -> bool:
        if isinstance(self.function, OwnPlanner):
            return self.function.evaluates
        ours = gym_dp.planning.evaluate_policy, evaluate_uniform_policy
        return self.function in ours or self.name.endswith("_prediction")

    @property
    def rates(self) -> list[str]:
        """Those of α and ε that it takes."""
        named = signature_of(self.function).parameters
        if self.learns:
            return [name for name in RATES if name == "alpha" or name in named]
        # In a planner, an epsilon is a threshold.
        return [name for name in RATES if name in named] if "alpha" in named else []

    def rate_text(self, name: str) -> str:
        rate = self.setting(name)
        if isinstance(rate, Decay):
            return f"{number(rate.first)} → {number(rate.last)}"
        return _text(rate) or ("shrinking" if rate is None else "scheduled")

    @property
    def other_method(self) -> str | None:
        """Of in place and two arrays, the one that is not in use, if it offers both."""
        parameter = signature_of(self.function).parameters.get("method")
        if objectives_in(self.options):  # Those have sweeps of one kind only.
            return None
        if parameter is None or not all(method in str(parameter.annotation) for method in SWEEP_METHODS):
            return None
        return SWEEP_METHODS[self.setting("method") == SWEEP_METHODS[0]]

    @property
    def title(self) -> str:
        name = self.name
        if not self.is_own or name == "<lambda>":
            for part, spelling in SPELLINGS.items():
                name = name.replace(part, spelling)
            name = name[0].upper() + name[1:].replace("_", " ")
        method = self.options.get("method") if objectives_in(self.options) else self.setting("method")
        details = [method] if isinstance(method, str) and method != "auto" else []
        details += [_detail(rate, self.rate_text(rate)) for rate in self.rates]
        details += [
            _detail(option, _text(value))
            for option, value in self.options.items()
            if _text(value) and option not in (*NO_VARIANT, "method", *self.rates)
        ]
        return f"{name} ({', '.join(details)})" if details else name


def _detail(option: str, text: str) -> str:
    return f"{SYMBOLS.get(option, option)} {'' if text.isalpha() else '= '}{text}"


def _text(value: Any) -> str:
    """Nothing for what is too long for a heading."""
    if isinstance(value, str | bool):
        return str(value)
    return number(float(value)) if isinstance(value, Real) else ""
