"""How to call a user's own function, going by the names of its parameters."""

from __future__ import annotations

import inspect
import linecache
import re
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from inspect import Parameter
from itertools import dropwhile
from pathlib import Path
from traceback import FrameSummary
from types import CodeType, FunctionType
from typing import Any

from gym_dp.model.signatures import signature_of

ROLES = {
    **dict.fromkeys(("env", "environment"), "env"),
    **dict.fromkeys(("gamma", "γ", "g", "discount", "discount_factor", "discount_rate"), "gamma"),
    **dict.fromkeys(("policy", "pi", "π"), "policy"),
    **dict.fromkeys(("nS", "n_states", "num_states"), "nS"),
    **dict.fromkeys(("nA", "n_actions", "num_actions"), "nA"),
    "P": "P",
}
"""What a parameter of each name is given."""

_PACKAGE = Path(__file__).parents[2]
THRESHOLDS = ("theta", "θ", "tol", "tolerance", "threshold", "eps")
"""The names of the book's theta."""
_MOST_SWEEPS = ("max_iterations", "max_iter", "max_iters")
_IF_NO_DEFAULT = {"seed": 0, **dict.fromkeys(THRESHOLDS, 1e-8), **dict.fromkeys(_MOST_SWEEPS, 1000)}
_OPTION_NAMES = (*_IF_NO_DEFAULT, "episodes", "steps", "alpha", "epsilon", "callback")
_OTHER_GAMMAS = ("beta", "β", "lam", "lamb", "lmbda", "lambda_", "λ", "disc", "df")
"""Economists and Puterman write the discount so. To a learner, these are something else."""


class Call:
    """A function whose parameters are the model, the discount, perhaps a policy, and options of its own."""

    def __init__(self, function: Callable[..., Any], evaluates: bool = False) -> None:
        self.function, self.name = function, name_of(function)
        parameters = list(signature_of(function).parameters.values())
        self.takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters)
        self.parameters = [one for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
        self.roles = {one.name: ROLES[one.name] for one in self.parameters if one.name in ROLES}
        if not evaluates:  # A planner's policy is where it starts: one of its options.
            self.roles = {name: role for name, role in self.roles.items() if role != "policy"}
        taken = {"env" if role == "P" else role for role in self.roles.values()}
        wanted = [role for role in ("env", *["policy"] * evaluates, "gamma") if role not in taken]
        unnamed = [
            one.name
            for one in self.parameters
            if one.default is one.empty and one.name not in (*ROLES, *_OPTION_NAMES)
        ]
        self.roles |= dict(zip(unnamed, wanted, strict=False))
        if "gamma" not in self.roles.values():
            self.roles |= dict.fromkeys(self._likely_discounts()[:1], "gamma")
        self._model_goes_first = not {"env", "P"} & set(self.roles.values())
        self.options = {one.name: one for one in self.parameters if one.name not in self.roles}

    def _likely_discounts(self) -> list[str]:
        """The parameters whose default looks like one, if the function plans and has no other gamma."""
        names = {*names_in(self.function), *self.roles.values()}
        if "P" not in names or names & {"gamma", "step"}:
            return []
        free = [one for one in self.parameters if one.name not in (*self.roles, *ROLES, *_OPTION_NAMES)]
        return [one.name for one in free if one.name in _OTHER_GAMMAS] + [
            one.name for one in free if isinstance(one.default, float) and 0.5 <= one.default <= 1
        ]

    def __call__(self, given: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
        """`given` has `env`, and those of `gamma` and `policy` that are to be passed."""
        named = {name: value for name, value in options.items() if self.takes_any or name in self.options}
        needed = [name for name, one in self.options.items() if one.default is one.empty]
        named = {name: _IF_NO_DEFAULT[name] for name in needed if name in _IF_NO_DEFAULT} | named
        for name, role in self.roles.items():
            named.pop(role, None)
            if role in given:
                named[name] = given[role]
            elif role in ("P", "nS", "nA"):
                named[name] = getattr(given["env"], role)
        in_order = [given["env"]] if self._model_goes_first else []
        in_order += [
            named.pop(one.name) for one in self.parameters if _by_position(one) and one.name in named
        ]
        return self.function(*in_order, **named)

    def default(self, name: str) -> Any:
        """Of the option or the role with this name; None if it has none."""
        found = (one.default for one in self.parameters if self.roles.get(one.name, one.name) == name)
        return next((default for default in found if default is not Parameter.empty), None)

    @property
    def names_a_policy(self) -> bool:
        """Whether it cannot be called without one, or takes one and is called an evaluation."""
        defaults = [one.default for one in self.parameters if ROLES.get(one.name) == "policy"]
        is_evaluation = re.search("eval|predict", self.name, re.IGNORECASE) is not None
        return any(is_evaluation or default is Parameter.empty for default in defaults)

    @property
    def may_evaluate(self) -> bool:
        """Whether its optional policy could be one to evaluate, and not only where a search starts."""
        is_planner = re.search("iter|improv|optim|solve|plan|^[pv]i$", self.name, re.IGNORECASE) is not None
        return not is_planner and any(ROLES.get(name) == "policy" for name in self.options)

    def needs(self, role: str) -> bool:
        return any(self.roles.get(one.name) == role and one.default is one.empty for one in self.parameters)


def _by_position(parameter: Parameter) -> bool:
    return parameter.kind is parameter.POSITIONAL_ONLY


def name_of(function: Any) -> str:
    inner = getattr(function, "func", None)
    return name_of(inner) if inner else str(getattr(function, "__name__", type(function).__name__))


def names_in(function: Any, seen: set[Any] | None = None) -> Iterator[str]:
    """The global names and attributes that a function uses, with those of the user's functions it calls."""
    function, seen = inspect.unwrap(getattr(function, "func", function)), set() if seen is None else seen
    if not isinstance(function, FunctionType) or function in seen:
        return
    seen.add(function)
    if is_ours(function):
        yield function.__name__
        return
    codes, held = [function.__code__], list(inspect.getclosurevars(function).nonlocals.values())
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        for name in code.co_names:
            if isinstance(found := function.__globals__.get(name), FunctionType):
                held.append(found)
            else:
                yield name
    for other in held:
        yield from names_in(other, seen)


def is_ours(function: Any) -> bool:
    code = getattr(function, "__code__", None)
    return code is not None and Path(code.co_filename).is_relative_to(_PACKAGE)


def own_line(frames: Sequence[FrameSummary]) -> str:
    """The innermost place in the user's code, once we have called it; or "" if there is none."""
    inside = list(dropwhile(lambda frame: not Path(frame.filename).is_relative_to(_PACKAGE), frames))
    libraries = _PACKAGE, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))
    for frame in reversed(inside):
        path = Path(frame.filename)
        is_python = path.suffix in ("", ".py") and not path.name.startswith("<frozen")
        if is_python and "site-packages" not in path.parts and not any(map(path.is_relative_to, libraries)):
            return _place(frame)
    return ""


def with_source(message: str, function: Any) -> str:
    """A function that was sent to another process lost the name of its file there. This puts it back."""
    code = getattr(function, "__code__", None)
    if code is None or not (found := re.search(r"<dynamic-code>, line (\d+), in (\S+)$", message)):
        return message
    line, name = int(found[1]), found[2]
    if name.startswith("<") or f"def {name}(" in "".join(linecache.getlines(code.co_filename)[:line]):
        return message[: found.start()] + _place(FrameSummary(code.co_filename, line, name))
    return message


def _place(frame: FrameSummary) -> str:
    place = f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}"
    return f"{place}: {frame.line}" if frame.line else place
